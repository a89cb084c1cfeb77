package flux

import (
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "flux", New: func() generators.Generator { return &Generator{} }}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("flux.mode", &g.Mode, "`expand`, the default, turns Flux objects into their workloads. `delegate` emits the objects that have Flux apply this app.", Expand, Delegate),
		settings.List("flux.objects", &g.Objects, "To expand: files or globs with stand-ins for the ConfigMaps, Secrets and sources that exist only in the cluster."),
		settings.Flag("flux.allowUndefined", &g.AllowUndefined, "To expand: takes an undefined `postBuild` variable to be empty, as Flux did before 2.9."),
		settings.Text("flux.interval", &g.Interval, "To delegate: how often Flux reconciles. The default is `10m`."),
		settings.Text("flux.path", &g.Path, "To delegate: the directory to apply. The default is the app's, or the root of the OCI artifact."),
		settings.Text("flux.targetNamespace", &g.TargetNamespace, "To delegate: the namespace for all the workloads."),
		settings.Text("flux.secretName", &g.SecretName, "To delegate: the Secret that Flux logs in to the source with."),
		settings.Text("flux.ociURL", &g.OCIURL, "To delegate: an `oci://` artifact to apply in place of this repository."),
		settings.Text("flux.ociVersion", &g.OCIVersion, "To delegate: that artifact's tag, digest or range of versions. Build variables are expanded."),
	}
}

// Describe implements generators.Describer.
func (g *Generator) Describe(in *generators.Input) generators.Description {
	if g.Mode != Delegate {
		own := []string{"flux.mode", "flux.objects", "flux.allowUndefined"}
		return generators.Description{Takes: generators.Taking(append(own, helm.SharedSettings...)...)}
	}
	takes, but := generators.Taking("flux", "helm.chart"), []string{"flux.objects", "flux.allowUndefined"}
	if generators.Peer[*helm.Generator](in).Chart != "" {
		// Flux renders the chart in the cluster, which it asks for its capabilities and its objects.
		takes = generators.Taking("flux", "helm")
		but = append(but, "flux.path", "flux.ociURL", "flux.ociVersion", "helm.kubeVersion", "helm.apiVersions",
			"helm.stable", "helm.stableSalt", "helm.lookupObjects", "helm.lookupCluster")
	}
	return generators.Description{Title: "flux (delegate)", Takes: func(name string) bool { return takes(name) && !slices.Contains(but, name) }}
}

// NamedFiles implements generators.FileNamer.
func (g *Generator) NamedFiles() []string { return g.Objects }
