package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/review/mask"
)

// Claim is an object that several apps render for the same cluster. Each app would keep undoing the others' version.
type Claim struct {
	Object  string   `json:"object"`
	Cluster string   `json:"cluster"`
	Apps    []string `json:"apps"`
}

func (c Claim) String() string {
	return fmt.Sprintf("%s in %s is claimed by %s", c.Object, c.Cluster, strings.Join(c.Apps, " and "))
}

// Claims returns the objects that more than one of the apps renders.
func (apps Apps) Claims() (claims []Claim) {
	type owned struct {
		key Key
		id  ID
		app string
	}
	all, _ := generators.Collect(slices.Collect(apps.All()), func(app *App) (objects []owned, _ error) {
		for _, o := range app.Output.Objects() {
			if o.plain.Name() != "" {
				objects = append(objects, owned{o.Key, o.ID, app.String()})
			}
		}
		return objects, nil
	})
	owners := map[Key][]string{}
	for _, o := range all {
		owners[o.key] = append(owners[o.key], o.app)
	}
	for _, o := range all {
		if len(owners[o.key]) > 1 {
			claims = append(claims, Claim{Object: o.id.String(), Cluster: mask.Display(o.id.Cluster), Apps: owners[o.key]})
			delete(owners, o.key)
		}
	}
	return claims
}
