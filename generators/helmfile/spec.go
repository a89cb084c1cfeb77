package helmfile

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{
	Name: "helmfile", New: func() generators.Generator { return &Generator{} }, Stoppable: true, OwnParameters: true,
	AlsoTakes: append([]string{"build.env", "build.inputs"}, helm.SharedSettings...),
	Replaces:  []generators.Replacement{{Pattern: "HELMFILE_*", With: "generator: helmfile"}},
}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("helmfile.file", &g.File, "The helmfile, or a directory of them. The default is helmfile's own."),
		settings.Text("helmfile.environment", &g.Environment, "The environment. Build variables are expanded."),
		settings.List("helmfile.selectors", &g.Selectors, "Renders only the releases that match one of these, such as `tier=web,name!=db`. Build variables are expanded."),
		{Name: "helmfile.stateValues", Doc: "State values, as a map or YAML text. They win over the files.", Type: settings.TypeYAML, Set: func(n settings.Node) error {
			text, err := n.YAML()
			if err == nil {
				g.StateValues = append(g.StateValues, text)
				_, err = helm.ParseValues(n.Parser, "the value", text)
			}
			return err
		}},
		settings.List("helmfile.stateValuesFiles", &g.StateValuesFiles, "Files of state values; the last wins. Build variables are expanded."),
		settings.Text("helmfile.namespace", &g.Namespace, "One namespace for all releases, as with `--namespace`. Build variables are expanded."),
		settings.Flag("helmfile.includeCrds", &g.IncludeCRDs, "Adds each chart's `crds/` directory."),
		settings.Flag("helmfile.skipDeps", &g.SkipDeps, "Keeps the archives in each chart's `charts/`, as with `--skip-deps`."),
	}
}

// In returns the name of the helmfile, or of the directory of them, that dir holds, or "".
func In(files *repo.FS, dir string) string {
	entries, _ := files.ReadDir(dir) // Generating reports a directory that cannot be read.
	for _, e := range entries {
		if slices.Contains([]string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"}, e.Name) {
			return e.Name
		}
	}
	return ""
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence == generators.Setting && in.HasSettings("helmfile") {
		return "a helmfile setting is given", nil
	}
	if evidence != generators.Wrapper {
		return "", nil
	}
	switch found := In(in.Repo, in.Dir); {
	case found == "":
		return "", nil
	case in.Has(helm.ChartFile) || kustomize.Find(in.Repo, in.Dir) != "":
		return "", fmt.Errorf("%s: stands beside a chart or a kustomization, and either could be the app; set generator to helmfile, helm, kustomize or lovely", in.Path(found))
	default:
		return "there is " + in.Path(found), nil
	}
}

// NamedFiles implements generators.FileNamer.
func (g *Generator) NamedFiles() []string { return append([]string{g.File}, g.StateValuesFiles...) }

// Verify implements generators.Verifier. It warns of a manifest beside the helmfile that the app lacks.
func (g *Generator) Verify(in *generators.Input, app []manifest.Object) error {
	entries, err := in.Repo.ReadDir(in.Dir)
	for _, e := range entries {
		name := in.Path(e.Name)
		if e.Kind == repo.Dir || !manifest.HasExtension(name) || in.IsNamed(name) {
			continue
		}
		data, _ := in.Repo.ReadFile(name)
		objects, _ := in.Parser.ParseFound(name, data) // Values and templates are no manifests.
		for _, o := range objects {
			isSame := func(other manifest.Object) bool { return other.String() == o.String() }
			if o.Name() != "" && !generators.Skipped(data) && !slices.ContainsFunc(app, isSame) {
				in.Warnf("%s: %s is not among the helmfile's objects; to deploy both, list them in sources", name, o)
			}
		}
	}
	return err
}
