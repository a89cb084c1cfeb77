package jsonnet

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/repo"
)

// chartTree is a project as it would be after `tk tool charts vendor` had run beside each chartfile.
// A vendored chart stays as it is, and any other is fetched when it is first looked into.
type chartTree struct {
	// files reads this tree, and base reads the project without the fetched charts.
	files, base *repo.FS
	in          *generators.Input
	// entryDir is the directory of the entry file. Its chartfiles count wherever they put their charts.
	entryDir string
	fetch    func(requiredChart) (repo.Tree, error)

	mu sync.Mutex
	// byDir holds the chartfile of each directory that has been searched.
	byDir map[string]requirements
	// fetchedDirs holds the directories of the fetched charts. Tanka deletes any files that were left in those.
	fetchedDirs map[string]bool
}

// requirements is what one directory's chartfile says. A broken chartfile requires
// nothing, so that it is an error only for an app that needs its charts.
type requirements struct {
	charts  []requiredChart
	problem error
}

func newChartTree(ctx context.Context, in *generators.Input, base *repo.FS, entryDir string) *chartTree {
	t := &chartTree{base: base, in: in, entryDir: entryDir, byDir: map[string]requirements{}, fetchedDirs: map[string]bool{}}
	t.files = repo.New(t)
	t.fetch = func(c requiredChart) (repo.Tree, error) { return c.fetch(ctx, in.Remote) }
	return t
}

// requirementsIn reads the chartfile in dir, if there is one.
func (t *chartTree) requirementsIn(dir string) requirements {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, searched := t.byDir[dir]
	name := path.Join(dir, chartfileName)
	if !searched && t.base.IsFile(name) {
		data, err := t.base.ReadFile(name)
		if err == nil {
			found.charts, err = parseChartfile(t.in.Parser, name, data)
		}
		found.problem = err
		for i, c := range found.charts {
			// The tree is asked only about names with no link in them.
			if parent, _, err := t.base.Resolve(path.Dir(c.dir)); err == nil {
				found.charts[i].dir = path.Join(parent, path.Base(c.dir))
			}
		}
	}
	t.byDir[dir] = found
	return found
}

// requirementsFor joins the chartfiles above name, nearest first, and those at or above the entry file.
func (t *chartTree) requirementsFor(name string) (all requirements) {
	var dirs []string
	for _, dir := range []string{path.Dir(name), t.entryDir} {
		for ; !slices.Contains(dirs, dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		found := t.requirementsIn(dir)
		all.charts = append(all.charts, found.charts...)
		all.problem = errors.Join(all.problem, found.problem)
	}
	return all
}

// holderOf returns the required chart whose directory is name, or holds name.
func (t *chartTree) holderOf(name string) (_ requiredChart, found bool) {
	charts := t.requirementsFor(name).charts
	if i := slices.IndexFunc(charts, func(c requiredChart) bool { return repo.Within(c.dir, name) }); i >= 0 {
		return charts[i], true
	}
	return requiredChart{}, false
}

// locate returns the tree that holds name, and its name there: the project, unless name is in a chart that is not vendored.
func (t *chartTree) locate(name string) (repo.Tree, string, error) {
	c, found := t.holderOf(name)
	if !found || t.base.IsFile(path.Join(c.dir, helm.ChartFile)) {
		return t.base, name, nil
	}
	tree, err := t.fetch(c)
	if err != nil {
		return nil, "", bundleError{fmt.Errorf("%s: %w", c, err)}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetchedDirs[c.dir] = true
	return tree, path.Join(".", name[len(c.dir):]), nil
}

func (t *chartTree) wasFetched(dir string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fetchedDirs[dir]
}

// inBase is the project's Lstat, but it may be asked about what lies below a directory that is not there.
// It finds nothing in the directory of a fetched chart.
func (t *chartTree) inBase(name string) (repo.Info, error) {
	if parent := path.Dir(name); parent != "." {
		if info, err := t.inBase(parent); info.Kind != repo.Dir || t.wasFetched(parent) {
			return repo.Info{}, err
		}
	}
	return t.base.Lstat(name)
}

// Lstat implements repo.Tree.
func (t *chartTree) Lstat(name string) (repo.Info, error) {
	info, err := t.inBase(name)
	if err != nil || info.Kind != repo.Missing {
		return info, err
	}
	if slices.ContainsFunc(t.requirementsFor(name).charts, func(c requiredChart) bool { return repo.Within(name, c.dir) }) {
		return repo.Info{Kind: repo.Dir}, nil
	}
	tree, inner, err := t.locate(name)
	if tree == repo.Tree(t.base) || err != nil {
		return repo.Info{}, err
	}
	info, err = tree.Lstat(inner)
	if info.Kind == repo.Link {
		// Helm neither packs nor unpacks links. A link in an archive could show the repository's files to the chart.
		return repo.Info{}, errors.New("is a symbolic link, which a chart's archive may not hold")
	}
	return info, err
}

// ReadFile implements repo.Tree.
func (t *chartTree) ReadFile(name string) ([]byte, error) {
	if info, err := t.inBase(name); err != nil || info.Kind != repo.Missing {
		return t.base.ReadFile(name)
	}
	tree, inner, err := t.locate(name)
	if err != nil {
		return nil, err
	}
	return tree.ReadFile(inner)
}

// ReadDir implements repo.Tree. A fetched chart does not appear in the directory above it.
func (t *chartTree) ReadDir(name string) ([]repo.Entry, error) {
	tree, inner, err := t.locate(name)
	if err != nil {
		return nil, err
	}
	return tree.ReadDir(inner)
}
