package check

import (
	"slices"

	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/schema"
)

// certainProblems returns those problems of an object with placeholders that its real values would not cure.
func certainProblems(problems []schema.Problem, o fleet.Object, handling controller.Handling, cluster *schema.Cluster) []schema.Problem {
	// A placeholder lacks the form of the real value, and one for a value in a Vault may lack its type too.
	dependsOnValues := func(p schema.Problem) bool { return p.Fault != schema.Unknown && p.Fault != schema.BadAPI }
	certain := slices.DeleteFunc(slices.Clone(problems), dependsOnValues)
	if len(certain) > 0 || len(problems) == 0 {
		return certain
	}
	// The decoder reports no unknown field once a value has stopped it, so it is asked again without the placeholders.
	known := manifest.Object{Data: manifest.Fields(withoutMasked(o.Data()))}
	problems, _ = cluster.CheckAs(known, wayToApply(handling))
	return slices.DeleteFunc(problems, func(p schema.Problem) bool { return p.Fault != schema.Unknown })
}

// withoutMasked puts null in place of each value that is not shown, and drops each key that is not shown. It changes v.
func withoutMasked(v manifest.Value) manifest.Value {
	if mask.Has(manifest.Text(v)) {
		return nil
	}
	fields, items := manifest.Fields(v), manifest.Items(v)
	for key, value := range fields {
		fields[key] = withoutMasked(value)
		if mask.Has(key) {
			delete(fields, key)
		}
	}
	for i, item := range items {
		items[i] = withoutMasked(item)
	}
	return v
}
