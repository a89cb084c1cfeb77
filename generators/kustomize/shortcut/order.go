package shortcut

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/slipway/slipway/internal/manifest"
)

// noNamespace is the text by which Kustomize sorts an object that has no namespace.
const noNamespace = "~X"

// sortAsKustomize puts objects in Kustomize's default order: by kind, and then by namespace and name.
func sortAsKustomize(objects []manifest.Object) {
	type keyed struct {
		object manifest.Object
		gvk    resid.Gvk
		name   string
	}
	sorted := make([]keyed, len(objects))
	for i, o := range objects {
		group, version := resid.ParseGroupVersion(o.Text("apiVersion"))
		gvk := resid.Gvk{Group: group, Version: version, Kind: o.Kind()}
		sorted[i] = keyed{o, gvk, cmp.Or(o.Namespace(), noNamespace) + "|" + o.Name()}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		switch {
		case a.gvk == b.gvk:
			return cmp.Compare(a.name, b.name)
		case a.gvk.IsLessThan(b.gvk):
			return -1
		}
		return 1
	})
	for i, k := range sorted {
		objects[i] = k.object
	}
}
