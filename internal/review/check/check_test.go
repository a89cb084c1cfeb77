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
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

var web = fleets.Application("web", "web")

func run(t *testing.T, files memory.Tree, load fleet.Options, options check.Options) *check.Verdict {
	t.Helper()
	verdict, err := check.Run(fleets.Load(t, files, load), options)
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
		enum       = "{type: string, enum: [small, large]}"
		oldCronJob = "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: c}}"
	)
	encrypted := sopsfile.Options{Keys: "^size$"}.Encrypt
	for name, c := range map[string]struct {
		objects, encrypted, givenCRD, kubeVersion string
		placeholders                              bool
		want                                      []string
	}{
		"a valid object": {objects: testenv.ConfigMap("a")},
		"an unknown field": {
			objects: testenv.ConfigMap("a") + "date: {}", want: []string{"web/all.yaml: ConfigMap/a: date: unknown field; "},
		},
		"an API that the cluster has removed": {
			objects: oldCronJob, kubeVersion: "1.30", want: []string{"web/all.yaml: CronJob/c: apiVersion:"},
		},
		"a CRD that the app renders":           {objects: widgetCRD(enum) + widget("huge"), want: []string{"web/all.yaml: Widget/w: size:"}},
		"a given CRD wins":                     {objects: widgetCRD(enum) + widget("huge"), givenCRD: widgetCRD("{type: string}")},
		"a secret is judged by its real value": {objects: widgetCRD(enum), encrypted: encrypted(widget("large"))},
		"a secret can be invalid": {
			objects: widgetCRD(enum), encrypted: encrypted(widget("huge")), want: []string{"web/secret.yaml: Widget/w: size:"},
		},
		"a placeholder's form is not judged": {
			objects: widgetCRD(enum), encrypted: encrypted(widget("large, colour: red")), placeholders: true,
			want: []string{"web/secret.yaml: Widget/w: colour: unknown field"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			crds, err := manifest.Parse("crds.yaml", []byte(c.givenCRD))
			testenv.Must(t, err)
			files := memory.Tree{fleets.Root: fleets.ViaSlipway("web", "web"), "web/all.yaml": c.objects}
			var load fleet.Options
			load.Base.App.Placeholders = c.placeholders
			if len(crds) > 0 {
				load.Inputs.CRDs = []source.Input{{Objects: crds}}
			}
			wantFindings(t, run(t, files.With(memory.Tree{"web/secret.yaml": c.encrypted}), load, check.Options{KubeVersion: c.kubeVersion}), c.want)
		})
	}
}

func project(name, labels, spec string) string {
	const format = "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, labels: {%s}}, spec: {%s}}\n"
	return fmt.Sprintf(format, name, labels, spec)
}

func argoSecret(kind, data string) string {
	const format = "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {argocd.argoproj.io/secret-type: %s}}, stringData: {%s}}\n"
	return fmt.Sprintf(format, kind, data)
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
		settings, objects string
		want              []string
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
		"a test hook is never applied": {
			settings: project("default", "", open+", namespaceResourceBlacklist: [{group: '', kind: Pod}]"),
			objects:  "{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {helm.sh/hook: test}}}",
		},
		"a repository that a Secret adds to the project": {
			settings: project("default", "", anywhere) + argoSecret("repository", "project: default, url: '"+fleets.URL+"'"),
		},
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
			verdict := run(t, files, fleet.Options{}, check.Options{})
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
	v := run(t, files, fleet.Options{}, check.Options{})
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
	whole := run(t, files, fleet.Options{}, check.Options{})
	wantFindings(t, whole, []string{"apps/web.yaml: Application/web: spec.revisionHistoryLimit:"})
	if len(whole.Failures) > 0 {
		t.Errorf("it is also a failure: %v", whole.Failures)
	}
	// The parent is not checked here, so its finding would be lost.
	if partial := run(t, files, fleet.Options{Choice: fleet.Choice{Only: []string{"web"}}}, check.Options{}); len(partial.Failures) != 1 {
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

func TestAProjectJudgesTheRealValueOfASecret(t *testing.T) {
	onlyShop := project("default", "", "sourceRepos: ['*'], destinations: [{name: '*', namespace: 'sh*'}]")
	for namespace, want := range map[string][]string{
		"shed": nil, "bank": {"web/a.yaml: ConfigMap/a: metadata.namespace: (hidden) is not in the destinations of the project default"},
	} {
		object := sopsfile.Options{Keys: "namespace"}.Encrypt(testenv.ConfigMap("a") + "  namespace: " + namespace)
		files := memory.Tree{fleets.Root: fleets.ViaSlipway("web", "web") + onlyShop, "web/a.yaml": object}
		wantFindings(t, run(t, files, fleet.Options{}, check.Options{}), want)
	}
}

func TestSyncOptions(t *testing.T) {
	const partial = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 3}}"
	large := testenv.ConfigMap("a") + "data: {k: " + strings.Repeat("x", 300_000) + "}"
	for name, c := range map[string]struct {
		options, object string
		isRefused       bool
	}{
		"a partial object":                       {"", partial, true},
		"a partial object, applied as a patch":   {"ServerSideApply=true, Validate=false", partial, false},
		"a large object":                         {"", large, true},
		"a large object, applied by the cluster": {"ServerSideApply=true", large, false},
	} {
		files := memory.Tree{fleets.Root: web + "  syncPolicy: {syncOptions: [" + c.options + "]}\n", "web/a.yaml": c.object}
		if v := run(t, files, fleet.Options{}, check.Options{}); len(v.Findings) > 0 != c.isRefused {
			t.Errorf("%s: got %q", name, v.Findings)
		}
	}
}

func TestOnlyWhatIsNewSinceTheBaseCounts(t *testing.T) {
	service := func(ports string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [" + ports + "]}}"
	}
	files := memory.Tree{
		fleets.Root:  web + fleets.Application("lost", "absent") + fleets.Application("db", "db"),
		"web/a.yaml": service("{name: a, port: 0}"), "db/a.yaml": testenv.ConfigMap("a"),
	}
	changes := memory.Tree{"web/a.yaml": "", "web/b.yaml": service("{name: b, port: 80, colour: red}, {name: a, port: 0}"),
		"db/a.yaml": testenv.ConfigMap("a") + "["}
	before, after := fleets.LoadBoth(t, files, changes, fleet.Options{})
	v, err := check.Since(before, after, check.Options{})
	testenv.Must(t, err)
	wantFindings(t, v, []string{"web/b.yaml: Service/s: spec.ports[0].colour"})
	if len(v.Failures) != 1 || v.Failures[0].App != "db" || len(v.Earlier.Failures) != 1 || v.Earlier.Findings == 0 {
		t.Errorf("got %+v, and earlier %+v", v.Failures, v.Earlier)
	}
}
