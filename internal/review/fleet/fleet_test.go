package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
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
		root string
		only []string
		want string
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
			files: memory.Tree{fleets.Root: app("top", "apps"), "apps/a.yaml": app("web", "web") + app("db", "web")},
			only:  []string{"w*"}, want: "web",
		},
		"only keeps a failed ApplicationSet": {
			files: memory.Tree{fleets.Root: app("web", "web") + applicationSet("{list: {elements: [{name: a}, {name: a}]}}")}, only: []string{"web"},
			want: "web set:failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := fleet.Options{Only: c.only}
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
	loader, _ := fleets.NewLoader(nil, memory.Tree{fleets.Root: app("web", "web")}, fleet.Options{Only: []string{"web", "wbe"}})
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

func TestClaims(t *testing.T) {
	files := memory.Tree{
		fleets.Root:  app("one", "web") + app("two", "web") + strings.Replace(app("far", "web"), "in-cluster", "far", 1),
		"web/a.yaml": cm("a") + "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: job-}}",
	}
	claims, err := fleets.Load(t, files, fleet.Options{}).Apps.Claims()
	if got := fmt.Sprint(claims, err); got != "[ConfigMap shop/a in in-cluster is claimed by one and two] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestGenerateKeepsSecrets(t *testing.T) {
	files := memory.Tree{
		fleets.Root: app("web", "web") + app("db", "db"), "web/a.yaml": cm("a"), "db/a.yaml": cm("swordfish"), "db/secrets.txt": "swordfish",
	}
	loader, _ := fleets.NewLoader(nil, files, fleet.Options{})
	_, generated, err := loader.Generate(t.Context())
	testenv.Must(t, err)
	if len(generated) != 2 || !generated[0].Decrypted || !strings.Contains(generated[1].Manifests[0].JSON, "swordfish") {
		t.Errorf("got %+v", generated)
	}
}
