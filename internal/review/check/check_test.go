package check_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/check"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

var web = fleets.Application("web", "web")

func run(t *testing.T, files memory.Tree, only []string, options check.Options) *check.Verdict {
	t.Helper()
	verdict, err := check.Run(fleets.Load(t, files, fleet.Options{Only: only}), options)
	testenv.Must(t, err)
	return verdict
}

// wantFindings checks that each finding, in order, starts with the wanted text.
func wantFindings(t *testing.T, v *check.Verdict, want []string) {
	t.Helper()
	if !slices.EqualFunc(v.Findings, want, func(f check.Finding, prefix string) bool { return strings.HasPrefix(f.String(), prefix) }) {
		t.Errorf("got %q, want %q", v.Findings, want)
	}
}

func widgetCRD(sizeSchema string) string {
	return `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: ` + sizeSchema + `}}}}
`
}

func widget(size string) string {
	return "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, size: " + size + "}\n"
}

func TestSchemas(t *testing.T) {
	const (
		enum        = "{type: string, enum: [small, large]}"
		oldCronJob  = "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: c}}"
		placeholder = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, annotations: {slipway/placeholder: 'true'}}," +
			" size: x, colour: y}"
	)
	for name, c := range map[string]struct {
		objects, secrets, givenCRD, kubeVersion string
		want                                    []string
	}{
		"a valid object": {objects: testenv.ConfigMap("a")},
		"an unknown field": {
			objects: testenv.ConfigMap("a") + "date: {}", want: []string{"web/all.yaml: ConfigMap/a: date: unknown field (web)"},
		},
		"an API that the cluster has removed": {
			objects: oldCronJob, kubeVersion: "1.30", want: []string{"web/all.yaml: CronJob/c: apiVersion:"},
		},
		"a CRD that the app renders":           {objects: widgetCRD(enum) + widget("huge"), want: []string{"web/all.yaml: Widget/w: size:"}},
		"a given CRD wins":                     {objects: widgetCRD(enum) + widget("huge"), givenCRD: widgetCRD("{type: string}")},
		"a secret is judged by its real value": {objects: widgetCRD(enum) + widget("large"), secrets: "large"},
		"a secret can be invalid": {
			objects: widgetCRD(enum) + widget("huge"), secrets: "huge", want: []string{"web/all.yaml: Widget/w: size:"},
		},
		"a placeholder's form is not judged": {
			objects: widgetCRD(enum) + "---\n" + placeholder, want: []string{"web/all.yaml: Widget/w: colour: unknown field"},
		},
		"a file's name is no secret": {
			objects: testenv.ConfigMap("a") + "date: {}",
			secrets: "all.yaml\n\ndate", want: []string{"web/all.yaml: ConfigMap/a: (hidden): unknown"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			crds, err := manifest.Parse("crds.yaml", []byte(c.givenCRD))
			testenv.Must(t, err)
			files := memory.Tree{fleets.Root: web, "web/all.yaml": c.objects}.With(memory.Tree{"web/secrets.txt": c.secrets})
			wantFindings(t, run(t, files, nil, check.Options{KubeVersion: c.kubeVersion, CRDs: crds}), c.want)
		})
	}
}

func project(name, labels, spec string) string {
	const format = "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, labels: {%s}}, spec: {%s}}\n"
	return fmt.Sprintf(format, name, labels, spec)
}

func TestProjects(t *testing.T) {
	const (
		anyRepo     = "sourceRepos: ['*']"
		anywhere    = "destinations: [{name: '*', namespace: '*'}]"
		open        = anyRepo + ", " + anywhere
		namespace   = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
		elsewhere   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: bank}}"
		selectsTeam = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm},
  data: {globalProjects: "[{projectName: base, labelSelector: {matchLabels: {team: a}}}]"}}
`
	)
	onlyShop := project("default", "", anyRepo+", destinations: [{name: '*', namespace: 'sh*'}]")
	for name, c := range map[string]struct {
		// settings are added to the root file.
		settings, objects, secrets string
		want                       []string
	}{
		"everything is allowed": {settings: project("default", "", open)},
		"another repository": {
			settings: project("default", "", "sourceRepos: ['https://git.example/other/*'], "+anywhere),
			want:     []string{"root.yaml: Application/web: repoURL: " + fleets.URL + " is not in the sourceRepos of the project default"},
		},
		"another destination": {
			settings: project("default", "", anyRepo+", destinations: [{name: '*', namespace: bank}]"),
			want:     []string{"root.yaml: Application/web: spec.destination: in-cluster/shop is not in the destinations"},
		},
		"a cluster's name is matched by its server": {
			settings: project("default", "", anyRepo+", destinations: [{server: 'https://far', namespace: '*'}]"),
			want:     []string{"root.yaml: Application/web: spec.destination:"},
		},
		"a pattern matches the real value of a secret": {settings: onlyShop, secrets: "shop"},
		"an object in another namespace": {
			settings: onlyShop, objects: elsewhere, want: []string{"web/all.yaml: ConfigMap/a: metadata.namespace: bank is not in"},
		},
		"a cluster-scoped kind": {
			settings: project("default", "", open), objects: namespace,
			want: []string{"web/all.yaml: Namespace/team: kind: the clusterResourceWhitelist of the project default does not allow it"},
		},
		"any version of a project may allow it": {settings: project("default", "", anyRepo) + project("default", "", open)},
		"a global project adds its rules":       {settings: selectsTeam + project("default", "team: a", anyRepo) + project("base", "", anywhere)},
		"a global project that selects others": {
			settings: selectsTeam + project("default", "team: b", anyRepo) + project("base", "", anywhere),
			want:     []string{"root.yaml: Application/web: spec.destination:"},
		},
		"without argocd-cm, an unused project may be global": {settings: project("default", "team: b", anyRepo) + project("base", "", anywhere)},
	} {
		t.Run(name, func(t *testing.T) {
			files := memory.Tree{fleets.Root: web + c.settings, "web/all.yaml": testenv.ConfigMap("a")}
			if c.objects != "" {
				files["web/all.yaml"] = c.objects
			}
			verdict := run(t, files.With(memory.Tree{"web/secrets.txt": c.secrets}), nil, check.Options{})
			wantFindings(t, verdict, c.want)
			if len(verdict.NoProject) > 0 {
				t.Errorf("the project was not seen: %v", verdict.NoProject)
			}
		})
	}
}

func TestWhatCannotBeCheckedIsCounted(t *testing.T) {
	files := memory.Tree{
		fleets.Root: web + fleets.Application("lost", "absent"), "web/all.yaml": widget("large") + "---\n" + testenv.ConfigMap("a"),
	}
	v := run(t, files, nil, check.Options{})
	noSchema, noProject := map[string]int{"example.com/v1 Widget": 1}, map[string]int{"default": 2}
	if v.Checked != 3 || !maps.Equal(v.NoSchema, noSchema) || !maps.Equal(v.NoProject, noProject) {
		t.Errorf("got %+v", v)
	}
	if err := v.Err(); err == nil || !strings.HasPrefix(err.Error(), "lost: ") {
		t.Errorf("got the error %v", err)
	}
}

func TestAnInvalidApplicationIsReportedOnce(t *testing.T) {
	files := memory.Tree{fleets.Root: fleets.Application("parent", "apps"), "apps/web.yaml": web + "  revisionHistoryLimit: many\n"}
	whole := run(t, files, nil, check.Options{})
	wantFindings(t, whole, []string{"apps/web.yaml: Application/web: spec.revisionHistoryLimit:"})
	if len(whole.Failures) > 0 {
		t.Errorf("it is also a failure: %v", whole.Failures)
	}
	// The parent is not checked here, so its finding would be lost.
	if partial := run(t, files, []string{"web"}, check.Options{}); len(partial.Failures) != 1 {
		t.Errorf("got %+v", partial)
	}
}

func TestFindingsPointAtTheExactFile(t *testing.T) {
	files := memory.Tree{
		fleets.Root:              web + fleets.Application("fine", "fine"),
		"web/kustomization.yaml": "resources: [a.yaml, b.yaml]",
		"web/a.yaml":             testenv.ConfigMap("a"),
		"web/b.yaml":             testenv.ConfigMap("b") + "date: {}",
		"fine/a.yaml":            testenv.ConfigMap("c"),
	}
	loader, renderer := fleets.NewLoader(nil, files, fleet.Options{})
	rendered, err := loader.Load(t.Context())
	testenv.Must(t, err)
	v, err := check.Run(rendered, check.Options{})
	testenv.Must(t, err)
	v.SetFiles(loader.ObjectFiles(t.Context(), v.AppsWithFindings()))
	wantFindings(t, v, []string{"web/b.yaml: ConfigMap/b: date"})
	if got := renderer.Rendered(); !slices.Equal(got, []string{"fine", "web", "web"}) {
		t.Errorf("rendered %q", got)
	}
}
