package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

var app, cm = fleets.Application, testenv.ConfigMap

// shape returns a tree on one line: each app, its status unless it was rendered, and its children in brackets.
func shape(apps fleet.Apps) string {
	statuses := map[fleet.Status]string{
		fleet.Repeated: ":repeated", fleet.Unsupported: ":unsupported", fleet.Invalid: ":invalid", fleet.Failed: ":failed",
	}
	var words []string
	for _, a := range apps {
		word := a.Name + statuses[a.Outcome.Status]
		if len(a.Children) > 0 {
			word += "[" + shape(a.Children) + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func applicationSet(generator string) string {
	return fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set}, spec: {generators: [%s],
  template: {metadata: {name: 'on-{{name}}'}, spec: {destination: {name: '{{name}}'}, source: {repoURL: %q, path: web}}}}}
`, generator, fleets.URL)
}

func TestFindingApps(t *testing.T) {
	const cluster = `{apiVersion: v1, kind: Secret, stringData: {name: north, server: 'https://north'},
  metadata: {name: s, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}}`
	for name, c := range map[string]struct {
		files memory.Tree
		// root is the directory to search, if the root is not fleets.Root.
		root   string
		choice fleet.Choice
		want   string
	}{
		"an app of apps": {files: memory.Tree{fleets.Root: app("top", "apps"), "apps/a.yaml": app("web", "web")}, want: "top[web]"},
		"an app that manages itself": {
			files: memory.Tree{fleets.Root: app("top", "apps"), "apps/a.yaml": app("top", "apps")}, want: "top[top:repeated]",
		},
		"each way to fail": {
			files: memory.Tree{
				fleets.Root: app("a", "absent") + app("b", "web") + "  revisionHistoryLimit: many\n" + applicationSet("{pullRequest: {}}"),
			},
			want: "a:failed b:invalid set:unsupported",
		},
		"a clusters generator waits for the clusters that other apps render": {
			files: memory.Tree{
				fleets.Root: applicationSet("{clusters: {}}") + app("top", "apps"), "apps/a.yaml": app("infra", "infra"), "infra/a.yaml": cluster,
			},
			want: "set[on-in-cluster on-north] top[infra]",
		},
		"a file that an app renders is no root": {
			files: memory.Tree{"top.yaml": app("top", "apps"), "apps/a.yaml": app("web", "web")}, root: ".", want: "top[web]",
		},
		"a search skips hidden files, templates and patches": {
			files: memory.Tree{
				"a.yaml": app("web", "web"), ".old/a.yaml": app("old", "web"), "chart/Chart.yaml": "name: c", "chart/templates/a.yaml": app("t", "web"),
				"patch.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: patch}, spec: {project: p}}",
			},
			root: ".", want: "web",
		},
		"a broken root file": {files: memory.Tree{"a.yaml": app("web", "web"), "b.yaml": app("b", "[")}, root: ".", want: "web b.yaml:failed"},
		"UTF-16 with no byte order mark is not skipped": {
			files: memory.Tree{"a.yaml": app("web", "web"), "b.yaml": strings.Join(strings.Split(app("b", "web"), ""), "\x00") + "\x00"},
			root:  ".", want: "web b.yaml:failed",
		},
		"only keeps a child without its parent": {
			files:  memory.Tree{fleets.Root: app("top", "apps"), "apps/a.yaml": app("web", "web") + app("db", "web")},
			choice: fleet.Choice{Only: []string{"w*"}}, want: "web",
		},
		"only keeps a failed ApplicationSet": {
			files:  memory.Tree{fleets.Root: app("web", "web") + applicationSet("{list: {elements: [{name: a}, {name: a}]}}")},
			choice: fleet.Choice{Only: []string{"web"}}, want: "web set:failed",
		},
		"only keeps a failed app whose files hold apps": {
			files: memory.Tree{fleets.Root: app("web", "web") + app("top", "apps") + app("db", "db"), "apps/a.yaml": app("x", "["),
				"db/a.yaml": "["},
			choice: fleet.Choice{Only: []string{"web"}}, want: "web top:failed",
		},
		"exclude keeps the children of an app, and drops a failed ApplicationSet": {
			files: memory.Tree{
				fleets.Root: app("top", "apps") + applicationSet("{list: {elements: [{name: a}, {name: a}]}}"), "apps/a.yaml": app("web", "web"),
			},
			choice: fleet.Choice{Exclude: []string{"top", "s*"}}, want: "web",
		},
		"a selector": {
			files:  memory.Tree{fleets.Root: app("web", "web") + strings.Replace(app("db", "web"), "name: db", "name: db, labels: {env: prod}", 1)},
			choice: fleet.Choice{Selector: labels.SelectorFromSet(labels.Set{"env": "prod"})}, want: "db",
		},
		"an app with a misspelt field is no patch": {
			files: memory.Tree{"a.yaml": strings.Replace(app("web", "web"), "repoURL", "repoUrl", 1)}, root: ".", want: "web:failed",
		},
		"an ApplicationSet with an unquoted parameter is no template": {
			files: memory.Tree{
				"a.yaml": app("web", "web"), "t.yaml": strings.Replace(app("t", "web"), "project: default", "project: {{ p }}", 1),
				"b.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  template:\n    metadata:\n      name: {{x}}\n",
			},
			root: ".", want: "web b.yaml:failed",
		},
		"the files of a failed app stay roots, except the broken one": {
			files: memory.Tree{"top.yaml": app("top", "apps"), "apps/a.yaml": app("a", "["), "apps/b.yaml": app("b", "web")},
			root:  ".", want: "b top:failed",
		},
		"and so do those of a failed kustomization": {
			files: memory.Tree{
				"top.yaml": app("top", "apps"), "apps/kustomization.yaml": "resources: [a.yaml, more/b.yaml]",
				"apps/a.yaml": app("a", "["), "apps/more/b.yaml": app("b", "web"),
			},
			root: ".", want: "b top:failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := fleet.Options{Choice: c.choice}
			if c.root != "" {
				options.Roots = []source.Root{{Path: c.root}}
			}
			f := fleets.Load(t, c.files.With(memory.Tree{"web/a.yaml": cm("a")}), options)
			if got := shape(f.Apps.Selected()); got != c.want {
				t.Errorf("got %q, want %q; %v", got, c.want, f.Apps.Err())
			}
		})
	}
}

func TestAPatternThatMatchesNoAppIsAnError(t *testing.T) {
	loader, _ := fleets.NewLoader(nil, memory.Tree{fleets.Root: app("web", "web")},
		fleet.Options{Choice: fleet.Choice{Only: []string{"web", "wbe"}}})
	if _, err := loader.Load(t.Context()); err == nil || !strings.Contains(err.Error(), "--only wbe matches no app") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyChangedAppsAreRenderedForBothSides(t *testing.T) {
	random := cm("a") + "data: {token: RANDOM}"
	files := memory.Tree{
		fleets.Root: app("same", "same") + app("edited", "edited") + app("grown", "grown") +
			app("random", "random") + app("random-edited", "re"),
		"same/a.yaml": cm("a"), "edited/a.yaml": cm("a"), "grown/a.yaml": cm("a"), "random/a.yaml": random, "re/a.yaml": random,
	}
	changed := files.With(memory.Tree{"edited/a.yaml": cm("b"), "grown/b.yaml": cm("b"), "re/b.yaml": cm("b")})
	loader, renderer := fleets.NewLoader(files, changed, fleet.Options{})
	_, _, err := loader.LoadBoth(t.Context(), "main")
	testenv.Must(t, err)
	want := []string{"edited", "edited", "grown", "grown", "random", "random-edited", "random-edited", "random-edited", "same"}
	if got := renderer.Rendered(); !slices.Equal(got, want) {
		t.Errorf("rendered %q, want %q", got, want)
	}
}

func TestAnAppThatIsLeftOutIsRenderedOnlyIfItMayLeadToAChosenApp(t *testing.T) {
	files := memory.Tree{
		fleets.Root:  app("web", "web") + app("plain", "plain") + app("overlay", "overlay") + app("parent", "parent") + app("remote", "remote"),
		"web/a.yaml": cm("a"), "plain/a.yaml": cm("a"),
		"overlay/kustomization.yaml":  "resources: [../plain/a.yaml]",
		"parent/kustomization.yaml":   "resources: [../children]",
		"children/kustomization.yaml": "resources: [a.yaml]", "children/a.yaml": app("web-child", "web"),
		"remote/kustomization.yaml": "resources: ['https://git.example/other//apps']",
	}
	options := fleet.Options{Choice: fleet.Choice{Only: []string{"web*"}}}
	options.Base.App.Offline = true
	loader, renderer := fleets.NewLoader(nil, files, options)
	_, err := loader.Load(t.Context())
	testenv.Must(t, err)
	if got, want := renderer.Rendered(), []string{"parent", "remote", "web", "web-child"}; !slices.Equal(got, want) {
		t.Errorf("rendered %q, want %q", got, want)
	}
}

func TestOnlyAppsWithSecretsAreRenderedWithDecoys(t *testing.T) {
	files := fleets.Chart("db", "password: swordfish", cm("a")+"data: {k: {{ .Values.password }}}").With(memory.Tree{
		fleets.Root: fleets.ViaSlipway("web", "web") + fleets.ViaSlipway("db", "db"), "web/a.yaml": cm("a"),
	})
	loader, renderer := fleets.NewLoader(files, files, fleet.Options{})
	_, _, err := loader.LoadBoth(t.Context(), "main")
	testenv.Must(t, err)
	if got, want := renderer.Rendered(), []string{"db", "db", "db", "web"}; !slices.Equal(got, want) {
		t.Errorf("rendered %q, want %q", got, want)
	}
}

func TestClaims(t *testing.T) {
	files := memory.Tree{
		fleets.Root:  app("one", "web") + app("two", "web") + strings.Replace(app("far", "web"), "in-cluster", "far", 1),
		"web/a.yaml": cm("a") + "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: job-}}",
	}
	claims := fleets.Load(t, files, fleet.Options{}).Apps.Claims()
	if got := fmt.Sprint(claims); got != "[ConfigMap shop/a in in-cluster is claimed by one and two]" {
		t.Errorf("got %s", got)
	}
}

func TestGenerateKeepsSecrets(t *testing.T) {
	files := memory.Tree{
		fleets.Root: app("web", "web") + fleets.ViaSlipway("db", "db"), "web/a.yaml": cm("a"), "db/a.yaml": sopsfile.Values(cm("swordfish")),
	}
	loader, _ := fleets.NewLoader(nil, files, fleet.Options{Deployable: true})
	_, generated, err := loader.Generate(t.Context())
	testenv.Must(t, err)
	if len(generated) != 2 || !generated[0].Decrypted || !strings.Contains(generated[1].Manifests[0].JSON, "swordfish") {
		t.Errorf("got %+v", generated)
	}
}
