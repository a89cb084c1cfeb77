package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// root is one --app.
type root struct {
	// name is its path in the checkout. If it has none, outside holds what it gave.
	name    string
	outside []rootFile
	// label is what the user called it.
	label string
}

// rootFile is a file at the top of the tree.
type rootFile struct {
	name    string
	objects []manifest.Object
	// found is true for one in a directory. Such a file may be no root at all, but part of an app.
	found bool
	err   error
}

func (f rootFile) hasApp() bool { return f.err != nil || slices.ContainsFunc(f.objects, argocd.IsApp) }

func (s *Session) openRoot(given string) (root, error) {
	if given == "-" {
		const label = "standard input"
		data, err := io.ReadAll(s.Stdin)
		if err != nil {
			return root{}, err
		}
		return root{label: label, outside: []rootFile{parseNamed(label, data)}}, nil
	}
	if name := argocd.PathIn(s.working.Dir, given); name != "" {
		if kind, _ := s.working.Files.Kind(name); kind != repo.Missing {
			return root{name: name, label: given}, nil
		}
	}
	if data, err := os.ReadFile(given); err == nil {
		return root{label: given, outside: []rootFile{parseNamed(given, data)}}, nil
	}
	disk, err := repo.OpenDisk(given)
	if err != nil {
		return root{}, fmt.Errorf("%s: %w", given, repo.Cause(err))
	}
	defer disk.Close()
	files, err := search(disk, []string{"."})
	return root{label: given, outside: files}, err
}

// read returns the files that a root has in a repository. Of a directory, only
// the candidates are searched, unless that is nil.
func (r root) read(p *argocd.Repository, candidates []string) ([]rootFile, error) {
	if r.name == "" {
		return r.outside, nil
	}
	if kind, err := p.Files.Kind(r.name); kind == repo.Missing {
		return nil, err
	}
	name, info, err := p.Files.Resolve(r.name)
	switch {
	case err != nil:
		return nil, err
	case info.Kind != repo.Dir:
		data, err := p.Files.ReadFile(name)
		return []rootFile{parseNamed(r.name, data)}, err
	}
	if name != r.name {
		candidates = nil // They are not named through the link.
	}
	files, err := searchIn(p, name, candidates)
	if err != nil || slices.ContainsFunc(files, rootFile.hasApp) {
		return files, err
	}
	charts, err := appCharts(p, name)
	return append(files, charts...), err
}

func searchIn(p *argocd.Repository, name string, candidates []string) ([]rootFile, error) {
	if candidates == nil {
		return search(p.Tree, []string{name})
	}
	return search(p.Tree, slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		for dir := candidate; dir != name; dir = path.Dir(dir) {
			if dir == "." || isSkipped(p.Tree, dir) {
				return true
			}
		}
		return false
	}))
}

func parseNamed(name string, data []byte) rootFile {
	objects, err := manifest.Parse(name, data)
	return rootFile{name: name, objects: objects, err: err}
}

// isSkipped reports whether a name is hidden, or holds a chart's templates.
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
		if err := cmp.Or(err, visit(name, info.Kind)); err != nil {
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

func parseFound(name string, data []byte) []rootFile {
	text := manifest.Readable(data)
	mentionsApp := bytes.Contains(text, []byte("argoproj.io/v1alpha1")) && bytes.Contains(text, []byte("App"))
	if !mentionsApp && !bytes.Contains(text, []byte("argocd.argoproj.io/secret-type")) {
		return nil
	}
	objects, err := manifest.Parser{}.Lenient(nil).ParseFound(name, data)
	if err != nil {
		// What has a template's marks is some other tool's input.
		if errors.Is(err, manifest.ErrNotManifests) || !appHeader.Match(text) || templateMark.Match(text) {
			return nil
		}
		return []rootFile{{name: name, found: true, err: err}}
	}
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return o.Name() == "" || o.NeedsDecryption() || isPatch(o) })
	if !slices.ContainsFunc(objects, func(o manifest.Object) bool { return argocd.IsApp(o) || argocd.IsProject(o) || appset.IsCluster(o) }) {
		return nil
	}
	return []rootFile{{name: name, objects: objects, found: true}}
}

// isPatch reports whether an object lacks what every whole app has.
func isPatch(o manifest.Object) bool {
	spec := manifest.Fields(o.Data, "spec")
	if o.Kind() == appset.Kind {
		return spec["generators"] == nil || spec["template"] == nil
	}
	hasSource := manifest.Get(spec, "source", "repoURL") != nil || spec["sources"] != nil || spec["sourceHydrator"] != nil
	return argocd.IsApp(o) && (spec["destination"] == nil || !hasSource)
}
