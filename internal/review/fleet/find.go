package fleet

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/source"
)

// rootFile is a file at the top of the tree.
type rootFile struct {
	name    string
	objects []manifest.Object
	// entries holds the same objects. It is set once all files are read.
	entries []*entry
	// isUnclear means that the file mentions an app which is not among its objects, being a template, a patch or encrypted.
	isUnclear bool
	// found is true if a search of a directory found the file. Such a file may turn out to be part of an app.
	found bool
	// err says why the file does not parse.
	err error
	// program is set if the file is Jsonnet.
	program *program
}

func (f rootFile) hasApp() bool { return f.err != nil || slices.ContainsFunc(f.objects, argocd.IsApp) }

// roots holds what the roots give at one revision.
type roots struct {
	// files leaves out those that turn out to be part of an app.
	files []rootFile
	// searched names every file that gave apps, projects or clusters, and unclear names each rootFile that isUnclear.
	searched, unclear []string
	// jsonnet names every Jsonnet file that a search met. At another revision, its imports may make it give apps.
	jsonnet []string
}

func (l *Loader) readRoots(ctx context.Context, checkout *argocd.Repository, options walkOptions) (r roots, err error) {
	seen := map[string]bool{}
	for _, root := range l.options.Roots {
		files, err := readRoot(root, checkout, options.candidates)
		if err != nil {
			return r, err
		}
		for _, f := range files {
			if f.program != nil && f.program.repository == checkout {
				r.jsonnet = append(r.jsonnet, f.name)
			}
		}
		files, err = l.completeRoot(ctx, root, checkout, files)
		if err != nil {
			return r, err
		}
		if options.needsApps && !slices.ContainsFunc(files, rootFile.hasApp) {
			return r, fmt.Errorf("%s: holds no Application or ApplicationSet", root.Label)
		}
		for _, f := range files {
			if f.isUnclear {
				r.unclear = append(r.unclear, f.name)
			}
			if !seen[f.name] && (!f.isUnclear || len(f.objects) > 0) {
				seen[f.name] = true
				f.entries = plainEntries(render.EncodeAll(f.objects))
				r.files, r.searched = append(r.files, f), append(r.searched, f.name)
			}
		}
	}
	return r, nil
}

// readRoot returns a root's files, at one revision of the checkout. In a directory,
// only the candidates are searched, unless candidates is nil.
func readRoot(root source.Root, checkout *argocd.Repository, candidates []string) ([]rootFile, error) {
	switch {
	case root.Objects != nil:
		return []rootFile{{name: root.Label, objects: root.Objects}}, nil
	case root.Directory != nil:
		return search(root.Directory, []string{"."}, root.Repository, root.PathThere)
	case root.Path == "" && root.Repository != nil:
		return []rootFile{{name: root.Label, program: &program{repository: root.Repository, path: root.PathThere}}}, nil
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
	case info.Kind != repo.Dir && isJsonnet(root.Path):
		return []rootFile{{name: root.Path, program: &program{repository: checkout, path: root.Path}}}, nil
	case info.Kind != repo.Dir:
		data, err := checkout.Files.ReadFile(name)
		return []rootFile{parseNamed(root.Path, data)}, err
	}
	toSearch := []string{name}
	// The candidates' paths do not lead through a link, so a linked directory is searched whole.
	if candidates != nil && name == root.Path {
		toSearch = searchable(checkout.Tree, name, candidates)
	}
	return search(checkout.Tree, toSearch, checkout, ".")
}

// completeRoot evaluates a root's Jsonnet. If no file of a directory in the checkout holds an app, it adds the charts that do.
func (l *Loader) completeRoot(ctx context.Context, root source.Root, checkout *argocd.Repository, files []rootFile) ([]rootFile, error) {
	files = l.withPrograms(ctx, checkout, files)
	// Jsonnet that fails need not have held an app.
	holdsApp := func(f rootFile) bool {
		return f.hasApp() && !errors.Is(f.err, repo.ErrNotCheckedOut) && (f.program == nil || f.err == nil)
	}
	if root.Path == "" || slices.ContainsFunc(files, holdsApp) {
		return files, nil
	}
	name, info, _ := checkout.Files.Resolve(root.Path) // readRoot has reported any error.
	if info.Kind != repo.Dir {
		return files, nil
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
	if err := argocd.CheckSize(name, data); err != nil {
		return rootFile{name: name, err: err}
	}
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

// search returns the files with Argo CD's own objects among names, and below them. It also returns
// each Jsonnet file, not yet evaluated. The tree is the directory dir of a repository, in which such a file has its imports.
func search(tree repo.Tree, names []string, repository *argocd.Repository, dir string) ([]rootFile, error) {
	var files []string
	var unread []rootFile
	var visit func(name string, kind repo.Kind) error
	visit = func(name string, kind repo.Kind) error {
		if kind == repo.File && (manifest.HasExtension(name) || isJsonnet(name)) {
			files = append(files, name)
		}
		if kind != repo.Dir {
			return nil
		}
		entries, err := tree.ReadDir(name)
		if errors.Is(err, repo.ErrNotCheckedOut) {
			unread = append(unread, rootFile{name: name, found: true, err: err})
			return nil
		}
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
	found, err := generators.Collect(slices.Compact(files), func(name string) ([]rootFile, error) {
		if isJsonnet(name) {
			return []rootFile{{name: name, found: true, program: &program{repository: repository, path: path.Join(dir, name)}}}, nil
		}
		data, err := tree.ReadFile(name)
		return parseFound(name, data), err
	})
	return append(found, unread...), err
}
