package clusterapi

import (
	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "clusterapi", New: func() generators.Generator { return &Generator{} }}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	variables := settings.Pairs("clusterapi.variables", &g.Variables, "Values for the template's variables. `clusterapi.variables.NAME` sets one.")
	variables.Dotted = true
	return settings.Table{
		settings.Text("clusterapi.template", &g.Template, "The template, or a directory of `cluster-template*.yaml` files. The default is the app's directory."),
		settings.Text("clusterapi.flavor", &g.Flavor, "Chooses `cluster-template-FLAVOR.yaml` in that directory."),
		variables,
		settings.Text("clusterapi.variablesFile", &g.VariablesFile, "A file of weaker values, in the format of `clusterctl.yaml`. It may be encrypted with SOPS."),
		settings.Text("clusterapi.link", &g.Link, "A URL for Argo CD to show on the Cluster, or `none`. It may use the variables. For EKS the default is the cluster's console page."),
		settings.Flag("clusterapi.protect", &g.Protect, "Makes Argo CD ask for confirmation before it prunes or deletes any of the template's objects."),
	}
}

// Verify looks at the whole app, as another source or a patch may supply what a template refers to.
func (g *Generator) Verify(in *generators.Input, app []manifest.Object) error {
	for _, message := range dangling(app, in.Env.Get(generators.AppNamespace)) {
		in.Warn(message)
	}
	return nil
}

// Fields gives each variable a field of its own, as only a field can be required.
func (g *Generator) Fields(in *generators.Input, field settings.Field) (fields []settings.Field) {
	if field.Name == "clusterapi.variables" {
		for _, v := range g.form(in, field.Map) {
			fields = append(fields, settings.Field{
				Name: field.Name + "." + v.Name, Title: v.Name, Tooltip: "The value of ${" + v.Name + "} in the cluster template.",
				Required: v.Required, ItemType: "string", CollectionType: "string", String: v.Default,
			})
		}
	}
	if len(fields) == 0 {
		return []settings.Field{field}
	}
	return fields
}
