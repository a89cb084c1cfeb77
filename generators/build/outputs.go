package build

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// outputs reads the objects out of a finished build.
type outputs struct {
	in      *generators.Input
	scratch *scratch
	files   *repo.FS
}

// matchOutputs returns the files that a pattern of build.outputs matches.
func matchOutputs(files *repo.FS, dir, pattern string) ([]string, error) {
	matches, err := files.Glob(dir, pattern)
	if err != nil {
		return nil, fmt.Errorf("build.outputs: %w", err)
	}
	var names []string
	for _, m := range matches {
		if m.Kind == repo.File && !generators.IsSettings(m.Name) {
			names = append(names, m.Name)
		}
	}
	return names, nil
}

// removeOutputs deletes committed outputs, so that a stale one cannot pass for new.
func (s *scratch) removeOutputs(in *generators.Input, patterns []string) ([]string, error) {
	var removed []string
	for _, pattern := range patterns {
		names, err := matchOutputs(repo.New(s.tree), in.Dir, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if err := os.Remove(filepath.Join(s.repo, name)); err != nil && !os.IsNotExist(err) {
				return nil, err
			}
		}
		removed = append(removed, names...)
	}
	return removed, nil
}

func (o outputs) listed(patterns, removed []string) ([]manifest.Object, error) {
	for _, name := range removed {
		if !o.files.IsFile(name) {
			return nil, fmt.Errorf("%s: is committed and matches build.outputs, but the build did not write it again; delete it, or narrow the pattern", name)
		}
	}
	var objects []manifest.Object
	seen := map[string]bool{}
	for _, pattern := range patterns {
		names, err := matchOutputs(o.files, o.in.Dir, pattern)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("build.outputs: the build wrote no file that matches %s", o.in.Path(pattern))
		}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			data, err := o.files.ReadFile(name)
			if err != nil {
				return nil, err
			}
			more, err := o.named(name, data)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
	}
	return objects, nil
}

// named parses something that must hold objects.
func (o outputs) named(name string, data []byte) ([]manifest.Object, error) {
	data, err := o.in.DecryptVerbatim(name, o.portable(name, data))
	if err != nil {
		return nil, err
	}
	objects, err := o.in.Parser.Parse(name, data)
	if err == nil && len(objects) == 0 {
		err = o.refuseEmpty(name, data)
	}
	return objects, err
}

// refuseEmpty takes a file with no document for a failure that went unnoticed.
// An empty List says that nothing was meant.
func (o outputs) refuseEmpty(name string, data []byte) error {
	if docs, err := o.in.Parser.Documents(name, data); err != nil || len(docs) > 0 {
		return err
	}
	return fmt.Errorf("%s: the build left it empty; if that is meant, write a List with no items", name)
}

// portable keeps the scratch path, which differs on each run, out of the objects.
func (o outputs) portable(name string, data []byte) []byte {
	if text := string(data); strings.Contains(text, o.scratch.root) {
		o.in.Warnf("%s: holds the path of the build's scratch directory, which is replaced by /build; use relative paths", name)
		return []byte(strings.ReplaceAll(text, o.scratch.root, "/build"))
	}
	return data
}

// found takes the manifests that the build wrote under the app's directory,
// and the untouched ones directly in it.
func (o outputs) found() ([]manifest.Object, error) {
	var objects []manifest.Object
	wrote := false
	err := o.files.Walk(o.in.Dir, func(name string, kind repo.Kind) error {
		if kind == repo.Dir || generators.IsSettings(name) || o.in.IsNamed(name) {
			return nil
		}
		if !manifest.HasExtension(name) {
			if path.Ext(name) != ".in" {
				directory.WarnIfMisnamed(o.in.Report, o.files, name)
			}
			return nil
		}
		more, written, err := o.foundFile(name)
		objects, wrote = append(objects, more...), wrote || written
		return err
	})
	if err != nil {
		return nil, err
	}
	if !wrote {
		o.in.Warnf("the build wrote no YAML or JSON file under %s; see build.outputs and build.stdout", place(o.in.Dir))
	}
	objects, err = manifest.Dedupe(objects, o.in.Env.Get(generators.AppNamespace), o.in.Warn)
	if errors.Is(err, manifest.ErrConflict) {
		err = fmt.Errorf("%w\nIf one is made from the other, name the result in build.outputs", err)
	}
	return objects, err
}

func (o outputs) foundFile(name string) (objects []manifest.Object, written bool, err error) {
	resolved, _, err := o.files.Resolve(name)
	if err != nil {
		return nil, false, err
	}
	data, err := o.files.ReadFile(name)
	if err != nil {
		return nil, false, err
	}
	written = o.scratch.written(resolved, data)
	objects, err = directory.Decrypted(o.in, name, o.portable(name, data))
	switch {
	case !written && path.Dir(name) != o.in.Dir && (err != nil || len(objects) > 0):
		err = fmt.Errorf("%s: the build did not write this manifest, so it could be a source or a result; list the results in build.outputs", name)
	case written && err == nil && len(objects) == 0 && !generators.Skipped(data):
		err = o.refuseEmpty(name, data)
		if err == nil && !strings.Contains(string(data), "items") {
			o.in.Warnf("%s: the build wrote it, but it holds no Kubernetes objects and is skipped; build.outputs can name the results", name)
		}
	}
	return objects, written, err
}
