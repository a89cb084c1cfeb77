package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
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
func (apps Apps) Claims() ([]Claim, error) {
	type ownedObject struct {
		id  ID
		app string
	}
	all, err := generators.Collect(slices.Collect(apps.All()), func(app *App) (owned []ownedObject, err error) {
		objects, err := app.Output.Objects()
		for _, o := range objects {
			if o.plain.Name() != "" {
				owned = append(owned, ownedObject{o.ID, app.String()})
			}
		}
		return owned, err
	})
	if err != nil {
		return nil, err
	}
	var order []ID
	owners := map[ID][]string{}
	for _, o := range all {
		if owners[o.id] == nil {
			order = append(order, o.id)
		}
		owners[o.id] = append(owners[o.id], o.app)
	}
	var claims []Claim
	for _, id := range order {
		if len(owners[id]) > 1 {
			claims = append(claims, Claim{Object: id.String(), Cluster: Display(id.Cluster), Apps: owners[id]})
		}
	}
	return claims, nil
}
