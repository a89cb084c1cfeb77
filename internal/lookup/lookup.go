// Package lookup answers Helm's lookup function, from objects in the repository or from a cluster.
package lookup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// Query holds the arguments of lookup. With no Name it asks for a list, and with no Namespace the list covers all namespaces.
type Query struct{ APIVersion, Kind, Namespace, Name string }

func (q Query) String() string {
	name := cmp.Or(q.Name, "*")
	if q.Namespace != "" {
		name = q.Namespace + "/" + name
	}
	return q.APIVersion + " " + q.Kind + " " + name
}

// Func answers a query with an object or a list, which must not be changed. It returns nil for an object that is absent.
type Func func(context.Context, Query) (manifest.Map, error)

// Over returns the answers of files, laid over those of a cluster. Cluster may be nil.
func (files Files) Over(cluster Func) Func {
	return func(ctx context.Context, q Query) (manifest.Map, error) {
		own, err := files.matching(q)
		if err != nil {
			return nil, err
		}
		if q.Name != "" && len(own) > 0 {
			return own[0].Data, nil
		}
		var answer manifest.Map
		if cluster != nil {
			answer, err = cluster(ctx, q)
		}
		if err != nil || q.Name != "" || cluster != nil && len(own) == 0 {
			return answer, err
		}
		for _, item := range manifest.Items(answer, "items") {
			own = append(own, manifest.Object{Data: manifest.Fields(item)})
		}
		return listOf(q, own), nil
	}
}

// listOf sorts objects as the API server does. Of two objects with the same name, it keeps the first.
func listOf(q Query, objects []manifest.Object) manifest.Map {
	key := func(o manifest.Object) string { return o.Namespace() + "/" + o.Name() }
	slices.SortStableFunc(objects, func(a, b manifest.Object) int { return strings.Compare(key(a), key(b)) })
	items := []manifest.Value{}
	for _, o := range slices.CompactFunc(objects, func(a, b manifest.Object) bool { return key(a) == key(b) }) {
		items = append(items, o.Data)
	}
	return manifest.Map{"apiVersion": q.APIVersion, "kind": q.Kind + "List", "metadata": manifest.Map{}, "items": items}
}
