// Package directory reads plain manifests and .jsonnet files, as Argo CD's
// directory source does. It is not a public API.
package directory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"

	"github.com/gobwas/glob"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sops"
)

// skipMarker anywhere in a file leaves the file out.
const skipMarker = "+argocd:skip-file-rendering"

// Generator reads the app's directory. Its fields are those of Argo CD's
// spec.source.directory.
type Generator struct {
	Recurse                bool
	Include                string
	Exclude                string
	DisableExtensionFilter bool
	Jsonnet                jsonnet.Generator
	// File, if set, is the only one to read.
	File string
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	in.Step("read " + in.Dir)
	names, err := g.files(in)
	if err != nil {
		return nil, err
	}
	return generators.Collect(names, func(name string) ([]manifest.Object, error) {
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if path.Ext(name) == ".jsonnet" && !Skipped(data) {
			return g.Jsonnet.Evaluate(ctx, in, name)
		}
		if in.Env.Native {
			return nativeObjects(in, name, data)
		}
		return Decrypted(in, name, data)
	})
}

// Decrypted is Objects for a file that may be encrypted. SOPS leaves keys in
// the clear, so a file of other data is passed over without being decrypted.
func Decrypted(in *generators.Input, name string, data []byte) ([]manifest.Object, error) {
	objects, err := Objects(in.Report, name, data)
	format, encrypted := sops.Detect(name, data)
	if !encrypted || err == nil && len(objects) == 0 && (format != sops.Binary || Skipped(data)) {
		return objects, err
	}
	plain, err := in.Decrypt(name, data)
	if errors.Is(err, sops.ErrOtherKeys) && in.Filtered && len(objects) > 0 {
		return objects, nil // The check refuses any that the filter leaves encrypted.
	}
	if err != nil {
		return nil, err
	}
	return Objects(in.Report, name, plain)
}

// Objects returns those of a file that was found in a directory. It has none
// if it holds other data, or asks to be skipped.
func Objects(report *generators.Report, name string, data []byte) ([]manifest.Object, error) {
	if Skipped(data) || generators.IsSettings(name) {
		return nil, nil
	}
	objects, err := manifest.ParseFound(name, data)
	if errors.Is(err, manifest.ErrMiscased) {
		report.Warnf("%v; it is skipped", err)
	}
	if errors.Is(err, manifest.ErrNotManifests) {
		return nil, nil
	}
	return objects, err
}

// Skipped reports whether a file holds Argo CD's skip marker.
func Skipped(data []byte) bool {
	return bytes.Contains(manifest.Clean(data), []byte(skipMarker))
}

// Reads reports whether the generator takes a file of this name.
func Reads(name string) bool {
	return (manifest.HasExtension(name) || path.Ext(name) == ".jsonnet") && !generators.IsSettings(name)
}

func (g Generator) files(in *generators.Input) ([]string, error) {
	if g.File != "" {
		return []string{g.File}, nil
	}
	included, err := matcher("directory.include", g.Include, true)
	if err != nil {
		return nil, err
	}
	excluded, err := matcher("directory.exclude", g.Exclude, false)
	if err != nil {
		return nil, err
	}
	var names []string
	err = in.Repo.Walk(in.Dir, func(name string, kind repo.Kind) error {
		rel := repo.Rel(in.Dir, name)
		switch {
		case kind == repo.Dir && !g.Recurse:
			return fs.SkipDir
		case kind == repo.Dir || excluded(rel) || in.IsNamed(name):
			return nil
		case !Reads(name) && !g.DisableExtensionFilter:
			if included(rel) {
				WarnIfMisnamed(in.Report, in.Repo, name)
			}
			return nil
		case !included(rel):
			return nil
		case kind == repo.Link:
			target, err := in.Repo.Kind(name)
			if err == nil && target != repo.File {
				in.Warnf("%s: is passed over, as it is a link that leads to no file", name)
			}
			if target != repo.File {
				return err
			}
		}
		names = append(names, name)
		return nil
	})
	return names, err
}

// matcher compiles a pattern as Argo CD does: "*" also matches "/".
func matcher(setting, pattern string, unset bool) (func(string) bool, error) {
	if pattern == "" {
		return func(string) bool { return unset }, nil
	}
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %q is not a valid pattern: %w", setting, pattern, err)
	}
	return compiled.Match, nil
}

var nearMiss = regexp.MustCompile(`(?i)\.(ya?ml|ymal|yam|json|jsonnet)(\.txt|\.in|\s+)?$`)

// WarnIfMisnamed warns of a manifest that is passed over for a slip in its extension.
func WarnIfMisnamed(report *generators.Report, files *repo.FS, name string) {
	if Reads(name) || generators.IsSettings(name) || !nearMiss.MatchString(name) {
		return
	}
	if data, err := files.ReadFile(name); err == nil && !Skipped(data) && manifest.LooksLikeManifest(manifest.Clean(data)) {
		report.Warnf("%s: looks like a manifest but is passed over; its name must end in .yaml, .yml, .json or .jsonnet, in lower case", name)
	}
}
