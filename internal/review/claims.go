package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Claim is an object that several apps would each keep in their own state.
type Claim struct {
	Object  string   `json:"object"`
	Cluster string   `json:"cluster"`
	Apps    []string `json:"apps"`
}

func (c Claim) String() string {
	return fmt.Sprintf("%s in %s is claimed by %s", c.Object, c.Cluster, strings.Join(c.Apps, " and "))
}

func title(id manifest.Identity) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// claims returns the objects that more than one app renders for one cluster.
func (t Tree) claims() ([]Claim, error) {
	type owned struct {
		cluster string
		id      manifest.Identity
		app     string
	}
	all, err := generators.Collect(slices.Collect(t.All()), func(n *Node) (found []owned, err error) {
		objects, err := n.objects()
		for _, o := range objects {
			if o.Name() != "" {
				found = append(found, owned{n.Destination.Cluster(), o.Identity(n.Destination.Namespace), n.String()})
			}
		}
		return found, err
	})
	var claims []Claim
	at := map[owned]int{}
	for _, o := range all {
		key := owned{cluster: o.cluster, id: o.id}
		if _, seen := at[key]; !seen {
			at[key], claims = len(claims), append(claims, Claim{Object: title(o.id), Cluster: o.cluster})
		}
		claims[at[key]].Apps = append(claims[at[key]].Apps, o.app)
	}
	return slices.DeleteFunc(claims, func(c Claim) bool { return len(c.Apps) < 2 }), err
}
