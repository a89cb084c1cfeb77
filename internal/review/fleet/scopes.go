package fleet

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// scopes returns the custom kinds that have no namespace, as "GROUP/KIND".
type scopes func() map[string]bool

// scopesOf goes by the CRDs that the user gave, and those that any app renders. It reads them on first use.
func scopesOf(sides ...*side) scopes {
	return sync.OnceValue(func() map[string]bool {
		var all []*entry
		for _, s := range sides {
			all = append(all, plainEntries(render.EncodeAll(slices.Concat(s.given.crds, s.given.live.crds, s.given.folder.crds)))...)
			for n := range s.top.all() {
				all = append(all, n.entries...)
			}
		}
		clusterScoped, seen := map[string]bool{}, map[string]bool{}
		for _, e := range containing(all, `"scope":"Cluster"`) {
			if seen[e.actual.JSON] {
				continue
			}
			seen[e.actual.JSON] = true
			var crd struct {
				Kind string
				Spec struct {
					Group, Scope string
					Names        struct{ Kind string }
				}
			}
			if json.Unmarshal([]byte(e.actual.JSON), &crd) == nil && crd.Kind == "CustomResourceDefinition" && crd.Spec.Scope == "Cluster" {
				clusterScoped[crd.Spec.Group+"/"+crd.Spec.Names.Kind] = true
			}
		}
		return clusterScoped
	})
}

// identity is manifest.Object.Identity for a kind that may be custom.
func (s scopes) identity(o manifest.Object, namespace string) (_ manifest.Identity, isClusterScoped bool) {
	id := o.Identity(namespace)
	isCustom := strings.Contains(id.Group, ".")
	isClusterScoped = o.Identity("-").Namespace == "" || isCustom && s()[id.Group+"/"+id.Kind]
	if isClusterScoped {
		id.Namespace = ""
	}
	return id, isClusterScoped
}
