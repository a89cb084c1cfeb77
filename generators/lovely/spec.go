package lovely

import (
	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{
	Name: "lovely", New: func() generators.Generator { return &Generator{} }, Stoppable: true, OwnParameters: true,
	AlsoTakes: helm.SharedSettings,
	Replaces: []generators.Replacement{
		{Pattern: "LOVELY_HELM_NAME", With: "generator: lovely, or helm.releaseName in its place"},
		{Pattern: "LOVELY_HELM_NAMESPACE", With: "generator: lovely, or helm.namespace in its place"},
		{Pattern: "LOVELY_HELM_VALUES", With: "generator: lovely, or helm.valueFiles in its place"},
		{Pattern: "LOVELY_HELM_MERGE", With: "generator: lovely, or helm.values in its place"},
		{Pattern: "LOVELY_*", With: "generator: lovely"},
	},
}

// Settings implements generators.Generator. Lovely's are variables.
func (*Generator) Settings() settings.Table { return nil }
