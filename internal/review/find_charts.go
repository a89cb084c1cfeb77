package review

import (
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// appCharts returns a root for each chart below dir whose templates hold Applications.
// Where no file has one, such a chart is what someone installs by hand.
func appCharts(p *argocd.Repository, dir string) (roots []rootFile, err error) {
	entries, err := p.Tree.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Name == "Chart.yaml" }) {
		if holdsApp(p.Tree, path.Join(dir, "templates")) {
			roots = append(roots, chartRoot(p, dir))
		}
		return roots, err
	}
	for _, e := range entries {
		if below := path.Join(dir, e.Name); err == nil && e.Kind == repo.Dir && !isSkipped(p.Tree, below) {
			var more []rootFile
			more, err = appCharts(p, below)
			roots = append(roots, more...)
		}
	}
	return roots, err
}

func holdsApp(tree repo.Tree, dir string) bool {
	entries, _ := tree.ReadDir(dir) // A chart need not have templates.
	return slices.ContainsFunc(entries, func(e repo.Entry) bool {
		name := path.Join(dir, e.Name)
		if e.Kind == repo.Dir {
			return holdsApp(tree, name)
		}
		data, _ := tree.ReadFile(name)
		return appHeader.Match(data)
	})
}

func chartRoot(p *argocd.Repository, dir string) rootFile {
	file := path.Join(dir, "Chart.yaml")
	name := render.Request{Path: strings.ReplaceAll(dir, "/", "-")}.AppName()
	return rootFile{name: file, found: true, objects: []manifest.Object{{Source: file, Data: manifest.Map{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": manifest.Map{"name": name, "namespace": "argocd"},
		"spec": manifest.Map{
			"project": "default", "destination": manifest.Map{"name": "in-cluster", "namespace": "argocd"},
			"source": manifest.Map{"repoURL": "file://" + p.Dir, "path": dir},
		},
	}}}}
}
