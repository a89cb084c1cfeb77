package helm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "helm", New: func() generators.Generator { return &Generator{} }, Replaces: []generators.Replacement{
	{Pattern: "HELM_*VALUE*FILE*", With: "helm.valueFiles"},
	{Pattern: "HELM_*VALUES*", With: "helm.values or helm.valueFiles"},
	{Pattern: "HELM_RELEASE*", With: "helm.releaseName"},
	{Pattern: "HELM_NAME", With: "helm.releaseName"},
	{Pattern: "HELM_*ARGS", With: eachFlag},
	{Pattern: "HELM_*OPT*S", With: eachFlag},
	{Pattern: "HELM_*FLAGS", With: eachFlag},
	{Pattern: "HELM_*PARAM*", With: "helm.parameters"},
	{Pattern: "HELM_SET*", With: "helm.parameters"},
	{Pattern: "HELM_NAMESPACE", With: "helm.namespace"},
	{Pattern: "HELM_CHART*", With: "helm.chart and helm.chartVersion"},
}}

const eachFlag = "the helm setting for each flag, such as helm.valueFiles or helm.parameters"

// SharedSettings apply to every generator that renders charts.
var SharedSettings = []string{"helm.version", "helm.stable", "helm.stableSalt", "helm.lookupObjects", "helm.lookupCluster"}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	shared := settings.Table{
		settings.Text("helm.version", &g.Version, "The Helm that renders every chart of the app, with any generator. The default is `SLIPWAY_HELM_VERSION`, or else `v4`.", "v3", "v4"),
		settings.Flag("helm.stable", &g.Shared.Stable,
			"Derives the random passwords, keys and certificates of every chart from the operator's seed, so that each render gives the same ones."),
		settings.Text("helm.stableSalt", &g.Shared.Salt, "Any text. Changing it gives the app new stable values."),
		settings.List("helm.lookupObjects", &g.Shared.LookupObjects,
			"Files or globs whose objects answer `lookup` in every chart. They may be encrypted with SOPS."),
		settings.Text("helm.lookupCluster", &g.Shared.LookupCluster,
			"The cluster that answers `lookup` in every chart, by its name in the project's policy."),
	}
	for i := range shared {
		shared[i].Inherited = true
	}
	return append(settings.Table{
		settings.Text("helm.repoURL", &g.RepoURL, "The Helm repository or OCI registry that holds `helm.chart`."),
		settings.Text("helm.chart", &g.Chart, "The name of a remote chart to render, with values from this repository."),
		settings.Text("helm.chartVersion", &g.ChartVersion, "That chart's version, or a range."),
		settings.Text("helm.releaseName", &g.ReleaseName, "The release's name. The default is the Application's."),
		settings.Text("helm.namespace", &g.Namespace, "The release's namespace. The default is the destination's."),
		settings.List("helm.valueFiles", &g.ValueFiles, "Values files or globs; the last wins. Build variables are expanded."),
		settings.Flag("helm.ignoreMissingValueFiles", &g.IgnoreMissingValueFiles, "Skips values files that do not exist."),
		g.valuesSetting("helm.values", "Values, as a map or YAML text. They win over values files."),
		g.valuesSetting("helm.valuesObject", "Another spelling of `helm.values`."),
		settings.Pairs("helm.parameters", &g.Parameters, "Values by path, as with `--set`. Build variables are expanded."),
		settings.Pairs("helm.stringParameters", &g.StringParameters, "Values by path, as with `--set-string`. Build variables are expanded."),
		settings.Pairs("helm.fileParameters", &g.FileParameters, "Values by path, each read from a file, as with `--set-file`. Build variables are expanded."),
		settings.Flag("helm.skipCrds", &g.SkipCRDs, "Leaves out the chart's `crds/` directory."),
		settings.Flag("helm.skipTests", &g.SkipTests, "Leaves out test hooks."),
		settings.Flag("helm.skipSchemaValidation", &g.SkipSchemaValidation, "Ignores `values.schema.json`."),
		settings.Text("helm.kubeVersion", &g.KubeVersion, "The version in `.Capabilities`. The default is the cluster's."),
		settings.List("helm.apiVersions", &g.APIVersions, "The API versions in `.Capabilities`, in place of the cluster's."),
		settings.Flag("helm.passCredentials", &g.PassCredentials, "Sends a Helm repository's credentials also to the other hosts that its index names for charts."),
	}, shared...)
}

func (g *Generator) valuesSetting(name, doc string) settings.Setting {
	return settings.Setting{Name: name, Doc: doc, Type: settings.TypeYAML, Alias: name != "helm.values", Set: func(n settings.Node) error {
		data, err := n.YAML()
		if err == nil {
			g.Values = append(g.Values, string(data))
			_, err = ParseValues(n.Parser, "the value", data)
		}
		return err
	}}
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence == generators.Marker && g.HasChart(in) {
		return "there is a chart, and no kustomization", nil
	}
	return "", nil
}

// HasChart counts any part of a remote chart's address, so that Generate asks for the rest.
func (g *Generator) HasChart(in *generators.Input) bool {
	return in.Has(ChartFile) || g.Chart+g.RepoURL+g.ChartVersion != ""
}

// Prepare implements generators.Preparer.
func (g *Generator) Prepare(in *generators.Input) {
	if !in.HelmIsForced {
		in.HelmVersion = cmp.Or(generators.HelmVersion(g.Version), in.HelmVersion)
	}
	// A source keeps each of its parent's settings that it does not give itself.
	for _, given := range in.Given {
		switch given.Name {
		case "helm.stable":
			in.Charts.Stable = g.Shared.Stable
		case "helm.stableSalt":
			in.Charts.Salt = g.Shared.Salt
		case "helm.lookupObjects":
			in.Charts.LookupObjects, in.Charts.LookupDir = g.Shared.LookupObjects, in.Dir
		case "helm.lookupCluster":
			in.Charts.LookupCluster = g.Shared.LookupCluster
		}
	}
}

// NamedFiles implements generators.FileNamer.
func (g *Generator) NamedFiles() (names []string) {
	for _, name := range slices.AppendSeq(slices.Clone(g.ValueFiles), maps.Values(g.FileParameters)) {
		names = append(names, WithoutSecretsScheme(name))
	}
	return append(names, g.Shared.LookupObjects...)
}

// Fields implements generators.FormFiller.
func (g *Generator) Fields(in *generators.Input, field settings.Field) []settings.Field {
	if field.Name == "helm.parameters" {
		committed := field.Map
		field.Map = defaults(in.Quiet())
		maps.Copy(field.Map, committed)
	}
	return []settings.Field{field}
}
