package fleet

import (
	"errors"
	"path"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// appCharts returns a root for each chart below dir whose templates hold Applications.
// If no plain file holds an Application, such a chart is what someone installs by hand.
func appCharts(checkout *argocd.Repository, dir string) (roots []rootFile, err error) {
	entries, err := checkout.Tree.ReadDir(dir)
	if errors.Is(err, repo.ErrNotCheckedOut) {
		return nil, nil // The search for files has reported it.
	}
	if slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Name == "Chart.yaml" }) {
		if holdsApp(checkout.Tree, path.Join(dir, "templates")) {
			roots = append(roots, chartRoot(checkout, dir))
		}
		return roots, err
	}
	for _, e := range entries {
		if below := path.Join(dir, e.Name); err == nil && e.Kind == repo.Dir && !isSkipped(checkout.Tree, below) {
			var more []rootFile
			more, err = appCharts(checkout, below)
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

// chartRoot makes up the Application that would install a chart.
func chartRoot(checkout *argocd.Repository, dir string) rootFile {
	file := path.Join(dir, "Chart.yaml")
	name := render.ValidAppName(dir)
	return rootFile{name: file, found: true, objects: []manifest.Object{{Source: file, Data: manifest.Map{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": manifest.Map{"name": name, "namespace": "argocd"},
		"spec": manifest.Map{
			"project": "default", "destination": manifest.Map{"name": "in-cluster", "namespace": "argocd"},
			"source": manifest.Map{"repoURL": "file://" + checkout.Location.Root, "path": dir},
		},
	}}}}
}
