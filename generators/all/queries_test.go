package all_test

import (
	"reflect"
	"testing"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/testenv"
)

// sample is an app in the directory app.
type sample struct {
	files  map[string]string
	params []string
	// file is Input.File.
	file   string
	plugin generators.Plugin
	// narrowed means that Argo CD has sent only the app's directory.
	narrowed bool
}

const (
	chart = "{apiVersion: v2, name: a, version: 1.0.0}"
	// miscased is a file that causes a warning when it is read for objects.
	miscased = "ApiVersion: v1\nKind: ConfigMap\nMetadata: {name: a}\n"
	// halfIndented causes a warning when it is read as values.
	halfIndented = " a: 1\nb: 2\n"
)

var samples = map[string]sample{
	"one file":          {files: map[string]string{"a.yaml": testenv.ConfigMap("a")}, file: "app/a.yaml"},
	"hosted plugin":     {files: map[string]string{"a.txt": ""}, plugin: generators.Plugin{Name: "a", Generate: []string{"true"}}},
	"build setting":     {files: map[string]string{"a.txt": ""}, params: []string{"build.steps=true"}},
	"helmfile setting":  {files: map[string]string{"a.yaml": ""}, params: []string{"helmfile.file=a.yaml"}},
	"jsonnet setting":   {files: map[string]string{"a.jsonnet": "{}"}, params: []string{"jsonnet.main=a.jsonnet"}},
	"configure":         {files: map[string]string{"configure": ""}},
	"helmfile":          {files: map[string]string{"helmfile.yaml": ""}},
	"kustomization":     {files: map[string]string{"kustomization.yaml": "resources: []"}},
	"chart":             {files: map[string]string{"Chart.yaml": chart, "values.yaml": halfIndented}},
	"kustomized chart":  {files: map[string]string{"Chart.yaml": chart, "kustomization.yaml": "resources: []"}},
	"jsonnet project":   {files: map[string]string{"main.jsonnet": "{}", "jsonnetfile.json": "{}"}},
	"narrowed jsonnet":  {files: map[string]string{"main.jsonnet": "{}", "a.yaml": miscased}, narrowed: true},
	"makefile":          {files: map[string]string{"Makefile": "", "a.yaml": miscased}},
	"misnamed marker":   {files: map[string]string{"Kustomisation.yaml": "resources: []"}},
	"cluster template":  {files: map[string]string{"cluster-template.yaml": "a: ${A}"}, params: []string{"clusterapi.variables.A=b"}},
	"delegated to Flux": {files: map[string]string{"a.txt": ""}, params: []string{"flux.mode=delegate", "helm.chart=a"}},
}

// open returns the parts of an Input that record what is read, which a query may change.
func (s sample) open(t *testing.T) (*repo.FS, *generators.Env) {
	root := t.TempDir()
	dir := root + "/app"
	testenv.Write(t, dir, s.files)
	sent := "."
	if s.narrowed {
		root, sent = dir, "app"
	}
	disk, err := repo.OpenDisk(root)
	testenv.Must(t, err)
	t.Cleanup(func() { disk.Close() })
	return repo.New(repo.Narrowed(disk, sent)), generators.NewEnv(nil, generators.Dialect{})
}

// input returns a new Input, with a new instance of every generator.
func (s sample) input(t *testing.T, files *repo.FS, env *generators.Env) *generators.Input {
	in := &generators.Input{
		Repo: files, Env: env, Dir: "app", File: s.file, Plugin: s.plugin, Named: map[string]bool{}, Report: &generators.Report{},
	}
	var table settings.Table
	for _, spec := range all.Generators {
		g := spec.New()
		in.Generators = append(in.Generators, g)
		table = append(table, g.Settings()...)
	}
	assignments, err := table.FromParams(manifest.Parser{}, "--param", s.params)
	testenv.Must(t, err)
	for _, a := range assignments {
		a, _, err := table.Apply(a)
		testenv.Must(t, err)
		in.Given = append(in.Given, a)
	}
	return in
}

func TestQueriesChangeNothing(t *testing.T) {
	detectedGenerators, usedEvidence := map[string]bool{}, map[generators.Evidence]bool{}
	for name, s := range samples {
		files, env := s.open(t)
		untouched := s.input(t, files, env)
		for i, spec := range all.Generators {
			in := s.input(t, files, env)
			for _, evidence := range askEverything(in.Generators[i], in) {
				detectedGenerators[spec.Name], usedEvidence[evidence] = true, true
			}
			if !reflect.DeepEqual(in, untouched) {
				warnings, _ := in.Notes()
				t.Errorf("%s: a query of %s changed something: generator %+v, warnings %q", name, spec.Name, in.Generators[i], warnings)
			}
		}
	}
	for _, spec := range all.Generators {
		if _, isDetector := spec.New().(generators.Detector); isDetector && !detectedGenerators[spec.Name] {
			t.Errorf("%s detects none of the samples; add one", spec.Name)
		}
	}
	for evidence := generators.Request; evidence <= generators.NothingElse; evidence++ {
		if !usedEvidence[evidence] {
			t.Errorf("no sample has evidence of the kind %d; add one", evidence)
		}
	}
}

// askEverything calls each query that g has, and returns the kinds of evidence for which g takes the app.
func askEverything(g generators.Generator, in *generators.Input) (found []generators.Evidence) {
	if detector, ok := g.(generators.Detector); ok {
		for evidence := generators.Request; evidence <= generators.NothingElse; evidence++ {
			// A refusal must change nothing either.
			if why, _ := detector.Detect(in, evidence); why != "" {
				found = append(found, evidence)
			}
		}
	}
	if describer, ok := g.(generators.Describer); ok {
		describer.Describe(in)
	}
	if namer, ok := g.(generators.FileNamer); ok {
		namer.NamedFiles()
	}
	if filler, ok := g.(generators.FormFiller); ok {
		for _, s := range g.Settings() {
			filler.Fields(in, s.Field(in.Given))
		}
	}
	return found
}
