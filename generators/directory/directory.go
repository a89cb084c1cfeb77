// Package directory reads plain manifests and .jsonnet files, as Argo CD's
// directory source does.
package directory

import (
	"bytes"
	"cmp"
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

// Generator reads the app's directory. Its fields are those of Argo CD's
// spec.source.directory.
type Generator struct {
	Recurse                bool
	Include                string
	Exclude                string
	DisableExtensionFilter bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	in.Step("read " + in.Dir)
	detected := in.Detected()
	if detected && in.File == "" {
		warnOfMisnamedMarkers(in)
	}
	names, err := g.files(in)
	if err != nil {
		return nil, err
	}
	return generators.Collect(names, func(name string) ([]manifest.Object, error) {
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if in.NoJsonnet && path.Ext(name) == ".jsonnet" {
			return nil, nil
		}
		if detected && path.Ext(name) != ".jsonnet" && hasYttComment(data) {
			return nil, ytt.refuse(name)
		}
		if path.Ext(name) == ".jsonnet" && !generators.Skipped(data) {
			return generators.Peer[*jsonnet.Generator](in).Evaluate(ctx, in, name)
		}
		if in.FirstDocumentDecides {
			return byFirstDocument(in, name, data)
		}
		return Decrypted(in, name, data)
	})
}

// Decrypted is Input.Found for a file that may be encrypted. SOPS leaves keys in
// the clear, so a file of other data is skipped without being decrypted.
func Decrypted(in *generators.Input, name string, data []byte) ([]manifest.Object, error) {
	objects, err := in.Found(name, data)
	format, encrypted := sops.Detect(name, data)
	if !encrypted || err == nil && len(objects) == 0 && (format != sops.Binary || generators.Skipped(data)) {
		return objects, err
	}
	plain, err := in.DecryptVerbatim(name, data)
	if errors.Is(err, sops.ErrOtherKeys) && in.Filtered && len(objects) > 0 {
		return objects, nil // The check refuses any that the filter leaves encrypted.
	}
	if err != nil {
		return nil, err
	}
	return in.Found(name, plain)
}

func (g Generator) files(in *generators.Input) ([]string, error) {
	if in.File != "" {
		return []string{in.File}, nil
	}
	included, excluded, err := g.matchers()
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
		case !generators.IsManifestName(name) && !g.DisableExtensionFilter:
			if included(rel) {
				WarnIfMisnamed(in.Report, in.Repo, name)
			}
			return nil
		case !included(rel):
			return nil
		case kind == repo.Link:
			target, err := in.Repo.Kind(name)
			if err == nil && target != repo.File {
				in.Warnf("%s: skipped: the symlink does not lead to a file", name)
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

func (g Generator) matchers() (included, excluded func(string) bool, err error) {
	included, includeErr := matcher("directory.include", g.Include, true)
	excluded, err = matcher("directory.exclude", g.Exclude, false)
	return included, excluded, cmp.Or(includeErr, err)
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

// WarnIfMisnamed warns of a manifest that is skipped for a mistake in its extension.
func WarnIfMisnamed(report *generators.Report, files *repo.FS, name string) {
	if generators.IsManifestName(name) || generators.IsSettings(name) || !nearMiss.MatchString(name) {
		return
	}
	if data, err := files.ReadFile(name); err == nil && !generators.Skipped(data) && manifest.LooksLikeManifest(manifest.Clean(data)) {
		report.Warnf("%s: looks like a manifest but is skipped; its name must end in .yaml, .yml, .json or .jsonnet, in lower case", name)
	}
}

// byFirstDocument reads a file as Argo CD does, which skips a YAML file
// whose first document is no object, and never a JSON file.
func byFirstDocument(in *generators.Input, name string, data []byte) ([]manifest.Object, error) {
	if generators.Skipped(data) {
		return nil, nil
	}
	text, parser := manifest.Clean(data), in.Parser.Lenient(in.Warn)
	objects, err := parser.Parse(name, text)
	if path.Ext(name) == ".json" {
		if docs, _ := parser.Documents(name, text); err == nil && len(docs) != 1 {
			err = fmt.Errorf("%s: Argo CD takes exactly one object from a JSON file", name)
		}
		return objects, err
	}
	for part := range bytes.SplitSeq(text, []byte("\n---")) {
		docs, problem := parser.Documents(name, part)
		if problem == nil && len(docs) == 0 {
			continue
		}
		if kind := manifest.Text(append(docs, nil)[0], "kind"); kind != "" || hasAllKeys(text) {
			break
		}
		if _, found := in.Parser.ParseFound(name, text); !errors.Is(found, manifest.ErrNotManifests) || errors.Is(found, manifest.ErrMiscased) {
			in.Warnf("%s: Argo CD skips it, as its first document is no object", name)
		}
		return nil, nil
	}
	return objects, err
}

func hasAllKeys(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
}
