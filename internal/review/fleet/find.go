package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/source"
)

// rootFile is a file at the top of the tree.
type rootFile struct {
	name    string
	objects []manifest.Object
	// found is true if a search of a directory found the file. Such a file may turn out to be part of an app.
	found bool
	// err says why the file does not parse.
	err error
}

func (f rootFile) hasApp() bool { return f.err != nil || slices.ContainsFunc(f.objects, argocd.IsApp) }

// readRoot returns a root's files, at one revision of the checkout. In a directory,
// only the candidates are searched, unless candidates is nil.
func readRoot(root source.Root, checkout *argocd.Repository, candidates []string) ([]rootFile, error) {
	switch {
	case root.Directory != nil:
		return search(root.Directory, []string{"."})
	case root.Path == "":
		return []rootFile{parseNamed(root.Label, root.Content)}, nil
	}
	if kind, err := checkout.Files.Kind(root.Path); kind == repo.Missing {
		return nil, err
	}
	name, info, err := checkout.Files.Resolve(root.Path)
	switch {
	case err != nil:
		return nil, err
	case info.Kind != repo.Dir:
		data, err := checkout.Files.ReadFile(name)
		return []rootFile{parseNamed(root.Path, data)}, err
	}
	toSearch := []string{name}
	// The candidates' paths do not lead through a link, so a linked directory is searched whole.
	if candidates != nil && name == root.Path {
		toSearch = searchable(checkout.Tree, name, candidates)
	}
	files, err := search(checkout.Tree, toSearch)
	if err != nil || slices.ContainsFunc(files, rootFile.hasApp) {
		return files, err
	}
	charts, err := appCharts(checkout, name)
	return append(files, charts...), err
}

// searchable returns the candidates that a search of dir would reach.
func searchable(tree repo.Tree, dir string, candidates []string) []string {
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		for name := candidate; name != dir; name = path.Dir(name) {
			if name == "." || isSkipped(tree, name) {
				return true
			}
		}
		return false
	})
}

// parseNamed parses a file that the user named, which must hold manifests.
func parseNamed(name string, data []byte) rootFile {
	objects, err := manifest.Parse(name, data)
	return rootFile{name: name, objects: objects, err: err}
}

// isSkipped reports whether a name starts with a dot, or is a chart's templates directory.
func isSkipped(tree repo.Tree, name string) bool {
	if base := path.Base(name); base != "templates" {
		return strings.HasPrefix(base, ".")
	}
	chart, _ := tree.Lstat(path.Join(path.Dir(name), "Chart.yaml"))
	return chart.Kind != repo.Missing
}

// search returns the files with Argo CD's own objects among names, and below them.
func search(tree repo.Tree, names []string) ([]rootFile, error) {
	var files []string
	var visit func(name string, kind repo.Kind) error
	visit = func(name string, kind repo.Kind) error {
		if kind == repo.File && manifest.HasExtension(name) {
			files = append(files, name)
		}
		if kind != repo.Dir {
			return nil
		}
		entries, err := tree.ReadDir(name)
		for _, e := range entries {
			if below := path.Join(name, e.Name); err == nil && !isSkipped(tree, below) {
				err = visit(below, e.Kind)
			}
		}
		return err
	}
	for _, name := range names {
		info, err := tree.Lstat(name)
		if err == nil {
			err = visit(name, info.Kind)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	slices.Sort(files)
	return generators.Collect(slices.Compact(files), func(name string) ([]rootFile, error) {
		data, err := tree.ReadFile(name)
		return parseFound(name, data), err
	})
}

var (
	appHeader    = regexp.MustCompile(`(?m)^kind: *["']?Application(Set)?["']?\s*$`)
	templateMark = regexp.MustCompile(`(?m)^\s*(\{\{|\{%|#@)|: \{\{`)
)

// parseFound parses a file that a search found. It returns nothing unless the file holds apps, projects or clusters.
func parseFound(name string, data []byte) []rootFile {
	text := manifest.WithoutNUL(manifest.Readable(data))
	mentionsApp := bytes.Contains(text, []byte("argoproj.io/v1alpha1")) && bytes.Contains(text, []byte("App"))
	if !mentionsApp && !bytes.Contains(text, []byte("argocd.argoproj.io/secret-type")) {
		return nil
	}
	objects, err := manifest.Parser{}.Lenient(nil).ParseFound(name, data)
	if err != nil {
		// A file with template syntax is some other tool's input.
		if errors.Is(err, manifest.ErrNotManifests) || !appHeader.Match(text) || templateMark.Match(text) {
			return nil
		}
		return []rootFile{{name: name, found: true, err: err}}
	}
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return o.Name() == "" || o.NeedsDecryption() || isPatch(o) })
	isForArgoCD := func(o manifest.Object) bool { return argocd.IsApp(o) || argocd.IsProject(o) || appset.IsCluster(o) }
	if !slices.ContainsFunc(objects, isForArgoCD) {
		return nil
	}
	return []rootFile{{name: name, objects: objects, found: true}}
}

// isPatch reports whether an app lacks fields that every complete app has, as a Kustomize patch does.
func isPatch(o manifest.Object) bool {
	spec := manifest.Fields(o.Data, "spec")
	if o.Kind() == appset.Kind {
		return spec["generators"] == nil || spec["template"] == nil
	}
	hasSource := manifest.Get(spec, "source", "repoURL") != nil || spec["sources"] != nil || spec["sourceHydrator"] != nil
	return argocd.IsApp(o) && (spec["destination"] == nil || !hasSource)
}
