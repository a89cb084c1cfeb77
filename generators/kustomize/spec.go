package kustomize

import (
	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "kustomize", New: func() generators.Generator { return &Generator{} }, AlsoTakes: helm.SharedSettings, Replaces: []generators.Replacement{
	{Pattern: "KUSTOMIZE_*IMAGE*", With: "kustomize.images"},
	{Pattern: "KUSTOMIZE_*ARGS", With: eachFlag},
	{Pattern: "KUSTOMIZE_*OPT*S", With: eachFlag},
	{Pattern: "KUSTOMIZE_*FLAGS", With: eachFlag},
}}

const eachFlag = "the kustomize setting for each flag, such as kustomize.loadRestrictor"

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("kustomize.namePrefix", &g.NamePrefix, "Replaces the kustomization's `namePrefix`."),
		settings.Text("kustomize.nameSuffix", &g.NameSuffix, "Replaces the kustomization's `nameSuffix`."),
		settings.Text("kustomize.namespace", &g.Namespace, "Replaces the kustomization's `namespace`."),
		settings.List("kustomize.images", &g.Images, "Image overrides, as `[old=]name[:tag][@digest]`. Build variables are expanded."),
		settings.Pairs("kustomize.replicas", &g.Replicas, "Replica counts, by workload name."),
		settings.Pairs("kustomize.commonLabels", &g.CommonLabels, "Labels for all objects and selectors. Build variables are expanded."),
		settings.Flag("kustomize.forceCommonLabels", &g.ForceCommonLabels, "Lets those labels replace the kustomization's own."),
		settings.Flag("kustomize.labelWithoutSelector", &g.LabelWithoutSelector, "Keeps those labels out of selectors and pod templates."),
		settings.Flag("kustomize.labelIncludeTemplates", &g.LabelIncludeTemplates, "With `labelWithoutSelector`, still labels pod templates."),
		settings.Pairs("kustomize.commonAnnotations", &g.CommonAnnotations, "Annotations for all objects."),
		settings.Flag("kustomize.forceCommonAnnotations", &g.ForceCommonAnnotations, "Lets those annotations replace the kustomization's own."),
		settings.Flag("kustomize.commonAnnotationsEnvsubst", &g.CommonAnnotationsEnvsubst, "Expands build variables in those annotations."),
		settings.Patches("kustomize.patches", &g.Patches, "More patches, each with `path` or `patch`, and perhaps `target` and `options`."),
		settings.List("kustomize.components", &g.Components, "More components."),
		settings.Flag("kustomize.ignoreMissingComponents", &g.IgnoreMissingComponents, "Skips those components that do not exist."),
		settings.Text("kustomize.loadRestrictor", &g.LoadRestrictor, "`none` lets a kustomization read files above its directory, within the repository.", "rootOnly", "none"),
		settings.Text("kustomize.kubeVersion", &g.KubeVersion, "The version in `.Capabilities` for `helmCharts`. The default is the cluster's."),
		settings.List("kustomize.apiVersions", &g.APIVersions, "The API versions in `.Capabilities` for `helmCharts`, in place of the cluster's."),
		settings.Text("kustomize.version", &g.Version, "Accepted for compatibility, with a warning. The built-in Kustomize is always used."),
	}
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence != generators.Wrapper {
		return "", nil
	}
	file := Find(in.Repo, in.Dir)
	switch {
	case file == "":
		return "", nil
	case !generators.Peer[*helm.Generator](in).HasChart(in):
		return "there is " + file, nil
	}
	// Whether the chart is rendered first depends on the kustomization, which must therefore be readable.
	_, err := Read(in.Parser, in.Repo, file)
	return "there is a chart, and " + file, err
}

// Describe implements generators.Describer.
func (g *Generator) Describe(in *generators.Input) generators.Description {
	if chartToRender(in) != nil {
		return generators.Description{Title: "helm+kustomize", Takes: generators.Taking("kustomize", "helm")}
	}
	return generators.Description{}
}

// NamedFiles implements generators.FileNamer.
func (g *Generator) NamedFiles() []string { return settings.PatchFiles(g.Patches) }
