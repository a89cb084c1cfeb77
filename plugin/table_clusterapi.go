package plugin

import (
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/clusterapi"
	"github.com/slipway/slipway/internal/manifest"
)

const (
	useClusterAPI    = "clusterapi"
	clusterVariables = "clusterapi.variables"
)

func (s *settings) clusterAPITable() []setting {
	c := &s.clusterAPI
	return []setting{
		text("clusterapi.template", &c.Template, "The template, or a directory of `cluster-template*.yaml` files. The default is the app's directory."),
		text("clusterapi.flavor", &c.Flavor, "Chooses `cluster-template-FLAVOR.yaml` in that directory."),
		pairs(clusterVariables, &c.Variables, "Values for the template's variables. `clusterapi.variables.NAME` sets one."),
		text("clusterapi.variablesFile", &c.VariablesFile, "A file of weaker values, in the format of `clusterctl.yaml`. It may be encrypted with SOPS."),
		text("clusterapi.link", &c.Link, "A URL for Argo CD to show on the Cluster, or `none`. It may use the variables. For EKS the default is the cluster's console page."),
		flag("clusterapi.protect", &c.Protect, "Makes Argo CD ask for confirmation before it prunes or deletes any of the template's objects."),
	}
}

// asClusterVariable turns clusterapi.variables.NAME into an entry of the map.
// The form needs a field for each variable, as only a field can be required.
func (a assignment) asClusterVariable() assignment {
	name, ok := strings.CutPrefix(a.name, clusterVariables+".")
	if !ok {
		return a
	}
	if !isNull(a.value) {
		entry := entryNode(clusterVariables, name, "")
		entry.Content[1] = a.value
		a.value = entry
	}
	a.name = clusterVariables
	return a
}

// clusterVariableFields returns the form's fields for the template's variables.
func clusterVariableFields(in *generators.Input, s, defaults *settings) []Parameter {
	var fields []Parameter
	for _, v := range s.clusterAPI.Form(in, defaults.clusterAPI.Variables) {
		fields = append(fields, Parameter{
			Name: clusterVariables + "." + v.Name, Title: v.Name, Tooltip: "The value of ${" + v.Name + "} in the cluster template.",
			Required: v.Required, ItemType: "string", CollectionType: "string", String: v.Default,
		})
	}
	return fields
}

// warnOfDangling looks at the whole app, as another source or a patch may
// supply what a template refers to.
func warnOfDangling(app *part, objects []manifest.Object) {
	for p := range app.all {
		if p.choice.name == useClusterAPI {
			for _, message := range clusterapi.Dangling(objects, app.in.Env.Get(generators.AppNamespace)) {
				app.in.Warn(message)
			}
			return
		}
	}
}
