package plugin

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/clusterapi"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/generators/flux"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/plugin/steps"
)

// settings are an app's settings, from all their sources.
type settings struct {
	generator  string
	allowEmpty bool
	strict     bool
	sources    []*yaml.Node
	steps      steps.Steps
	pinDigests bool
	filters    []string

	build     build.Generator
	directory directory.Generator
	helm      helm.Generator
	jsonnet   jsonnet.Generator
	kustomize kustomize.Generator

	clusterAPI clusterapi.Generator
	flux       flux.Generator

	// origins says where each setting that was given came from.
	origins map[string]string
	given   []assignment
	// named holds the paths of patches and values files, as they were written.
	named map[string]bool
}

// table declares each setting, bound to its place in s. The UI's form, the
// reference page and the JSON Schema all come from it.
func (s *settings) table() []setting {
	b, d, h, j, k := &s.build, &s.directory, &s.helm, &s.jsonnet, &s.kustomize
	return slices.Concat([]setting{
		oneOf("generator", &s.generator, "Overrides detection.", useBuild, useClusterAPI, useDirectory, useFlux, useHelm, useJsonnet, useKustomize),
		listOf("sources", &s.sources, shapeSources, keepNode, "Several parts in one app, each with a `path` (a directory, file or glob) and any settings of its own."),
		listOf("patches", &s.steps.Patches, shapePatches, decodePatch, "Strategic merge or JSON patches for the generated objects, each with `path` or `patch`, and perhaps `target` and `options`."),
		pairs("vars", &s.steps.Vars, "Values for `${NAME}` in the generated objects. Build variables are expanded."),
		list("images", &s.steps.Images, "Image overrides for the generated objects, as `[old=]name[:tag][@digest]`. Build variables are expanded."),
		flag("pinDigests", &s.pinDigests, "Adds to each container image the digest that its tag has now."),
		list("filters", &s.filters, "Programs to pass the objects through, by the names that the operator's policy offers."),
		flag("allowEmpty", &s.allowEmpty, "Accepts a result with no objects, after which Argo CD may prune them all."),
		flag("strict", &s.strict, "Makes warnings errors."),

		text("build.dir", &b.Dir, "Where the steps run. The default is the directory of `configure.ac`, `configure` or the Makefile."),
		listOf("build.steps", &b.Steps, shapeSteps, decodeStep, "Replaces autoreconf, configure and make. A step is a shell line, or `{command: [...], args: [...]}`."),
		list("build.configureArgs", &b.ConfigureArgs, "Arguments for `./configure`."),
		text("build.makeDir", &b.MakeDir, "Where make runs, so that other apps are not built."),
		list("build.targets", &b.Targets, "Targets for make."),
		pairs("build.env", &b.Env, "Variables for the steps. Build variables are expanded."),
		list("build.outputs", &b.Outputs, "Globs for the files that hold the result. Each must match."),
		flag("build.stdout", &b.Stdout, "Takes the last step's standard output as the result."),
		list("build.inputs", &b.Inputs, "Globs for all that the build reads outside the app's directory. It then sees nothing else, and can be cached."),

		flag("directory.recurse", &d.Recurse, "Reads subdirectories too."),
		text("directory.include", &d.Include, "Reads only files that match this pattern, such as `{*.yaml,prod/*}`. A `*` also matches `/`."),
		text("directory.exclude", &d.Exclude, "Leaves out files that match this pattern."),
		flag("directory.disableExtensionFilter", &d.DisableExtensionFilter, "Reads files whatever their extension."),

		text("helm.repoURL", &h.RepoURL, "The Helm repository or OCI registry that holds `helm.chart`."),
		text("helm.chart", &h.Chart, "The name of a remote chart to render, with values from this repository."),
		text("helm.chartVersion", &h.ChartVersion, "That chart's version, or a range."),
		text("helm.releaseName", &h.ReleaseName, "The release's name. The default is the Application's."),
		text("helm.namespace", &h.Namespace, "The release's namespace. The default is the destination's."),
		list("helm.valueFiles", &h.ValueFiles, "Values files or globs; the last wins. Build variables are expanded."),
		flag("helm.ignoreMissingValueFiles", &h.IgnoreMissingValueFiles, "Passes over values files that do not exist."),
		values("helm.values", &h.Values, "Values, as a map or YAML text. They win over values files."),
		values("helm.valuesObject", &h.Values, "Another spelling of `helm.values`."),
		pairs("helm.parameters", &h.Parameters, "Values by path, as with `--set`. Build variables are expanded."),
		pairs("helm.stringParameters", &h.StringParameters, "Values by path, as with `--set-string`. Build variables are expanded."),
		pairs("helm.fileParameters", &h.FileParameters, "Values by path, each read from a file, as with `--set-file`. Build variables are expanded."),
		flag("helm.skipCrds", &h.SkipCRDs, "Leaves out the chart's `crds/` directory."),
		flag("helm.skipTests", &h.SkipTests, "Leaves out test hooks."),
		flag("helm.skipSchemaValidation", &h.SkipSchemaValidation, "Ignores `values.schema.json`."),
		text("helm.kubeVersion", &h.KubeVersion, "The version in `.Capabilities`. The default is the cluster's."),
		list("helm.apiVersions", &h.APIVersions, "The API versions in `.Capabilities`, in place of the cluster's."),
		flag("helm.passCredentials", &h.PassCredentials, "Sends a Helm repository's credentials also to the other hosts that its index names for charts."),
		oneOf("helm.version", &h.Version, "The Helm that renders every chart of the app, with any generator. The default is `SLIPWAY_HELM_VERSION`, or else `v4`.", "v3", "v4"),

		text("jsonnet.main", &j.Main, "The entry file. The default is `main.jsonnet`."),
		list("jsonnet.libs", &j.Libs, "Directories to import from; the last wins."),
		pairs("jsonnet.extVars", &j.ExtVars, "Strings for `std.extVar`. Build variables are expanded."),
		pairs("jsonnet.extCode", &j.ExtCode, "Code for `std.extVar`. Build variables are expanded."),
		pairs("jsonnet.tlas", &j.TLAs, "Top-level arguments, as strings. Build variables are expanded."),
		pairs("jsonnet.tlaCode", &j.TLACode, "Top-level arguments, as code. Build variables are expanded."),
		text("jsonnet.environment", &j.Environment, "The name of the Tanka environment to render, where `main.jsonnet` has several inline."),

		text("kustomize.namePrefix", &k.NamePrefix, "Replaces the kustomization's `namePrefix`."),
		text("kustomize.nameSuffix", &k.NameSuffix, "Replaces the kustomization's `nameSuffix`."),
		text("kustomize.namespace", &k.Namespace, "Replaces the kustomization's `namespace`."),
		list("kustomize.images", &k.Images, "Image overrides, as `[old=]name[:tag][@digest]`. Build variables are expanded."),
		pairs("kustomize.replicas", &k.Replicas, "Replica counts, by workload name."),
		pairs("kustomize.commonLabels", &k.CommonLabels, "Labels for all objects and selectors. Build variables are expanded."),
		flag("kustomize.forceCommonLabels", &k.ForceCommonLabels, "Lets those labels replace the kustomization's own."),
		flag("kustomize.labelWithoutSelector", &k.LabelWithoutSelector, "Keeps those labels out of selectors and pod templates."),
		flag("kustomize.labelIncludeTemplates", &k.LabelIncludeTemplates, "With `labelWithoutSelector`, still labels pod templates."),
		pairs("kustomize.commonAnnotations", &k.CommonAnnotations, "Annotations for all objects."),
		flag("kustomize.forceCommonAnnotations", &k.ForceCommonAnnotations, "Lets those annotations replace the kustomization's own."),
		flag("kustomize.commonAnnotationsEnvsubst", &k.CommonAnnotationsEnvsubst, "Expands build variables in those annotations."),
		listOf("kustomize.patches", &k.Patches, shapePatches, decodePatch, "More patches, each with `path` or `patch`, and perhaps `target` and `options`."),
		list("kustomize.components", &k.Components, "More components."),
		flag("kustomize.ignoreMissingComponents", &k.IgnoreMissingComponents, "Passes over those components that do not exist."),
		oneOf("kustomize.loadRestrictor", &k.LoadRestrictor, "`none` lets a kustomization read files above its directory, within the repository.", "rootOnly", "none"),
		text("kustomize.kubeVersion", &k.KubeVersion, "The version in `.Capabilities` for `helmCharts`. The default is the cluster's."),
		list("kustomize.apiVersions", &k.APIVersions, "The API versions in `.Capabilities` for `helmCharts`, in place of the cluster's."),
		text("kustomize.version", &k.Version, "Accepted for compatibility, with a warning. The built-in Kustomize is always used."),
	}, s.clusterAPITable(), s.fluxTable())
}
