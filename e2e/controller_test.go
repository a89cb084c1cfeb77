package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	argorules "github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// controllerCase is an app with one object. In its YAML, NAME stands for the case's name, and REPO for the repository.
type controllerCase struct {
	name string
	// object is the first version. Its edit replaces 111 by 222, unless edited gives the second version.
	object, edited string
	// project holds fields that replace those of a project that allows everything. projectLabels is that project's labels.
	project, projectLabels string
	// spec holds fields that replace the Application's, and options its sync options.
	spec, options, appNamespace string
	// secrets are for Argo CD. existing is in the cluster before the first sync.
	secrets, existing string
	// noAnswer keeps the test from waiting for an app that the controller may never look at.
	noAnswer bool
	// deletesApp ends the case by deleting the app, and not by pruning the object.
	deletesApp bool
	// refusal has a part of slipway's problem, and a part of the controller's message.
	refusal refusal
}

func (c controllerCase) fill(text, repo string) string {
	return strings.NewReplacer("NAME", c.name, "REPO", repo, "LARGE", strings.Repeat("x", 300_000)).Replace(text)
}

func (c controllerCase) editedObject() string {
	return cmp.Or(c.edited, strings.ReplaceAll(c.object, "111", "222"))
}

// withFields returns a YAML map with some of its fields replaced.
func withFields(defaults []string, fields string) string {
	all := []string{fields}
	if fields == "" {
		all = nil
	}
	for _, field := range defaults {
		if key, _, _ := strings.Cut(field, " "); !strings.Contains(", "+fields, ", "+key) {
			all = append(all, field)
		}
	}
	return "{" + strings.Join(all, ", ") + "}"
}

// settings returns the case's project and Secrets.
func (c controllerCase) settings() string {
	spec := withFields([]string{
		"sourceRepos: ['*']", "destinations: [{server: '*', namespace: '*'}]", "clusterResourceWhitelist: [{group: '*', kind: '*'}]",
	}, c.project)
	const project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: NAME, labels: {%s}}\nspec: %s\n---\n%s"
	return fmt.Sprintf(project, c.projectLabels, spec, c.secrets)
}

func (c controllerCase) application(t *testing.T, repo, stage string) manifest.Object {
	spec := withFields([]string{
		"project: NAME", "destination: {name: in-cluster, namespace: shop}", "source: {repoURL: 'REPO', path: " + stage + "/NAME}",
		// A foreground deletion would wait for a garbage collector, which this cluster lacks.
		"syncPolicy: {syncOptions: [PrunePropagationPolicy=background, " + c.options + "]}",
	}, c.spec)
	const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME, namespace: %s, finalizers: [resources-finalizer.argocd.argoproj.io/background]}
spec: %s`
	return c.parse(t, fmt.Sprintf(application, cmp.Or(c.appNamespace, "argocd"), spec), repo)[0]
}

func (c controllerCase) parse(t *testing.T, text, repo string) []manifest.Object {
	t.Helper()
	parsed, err := manifest.Parse(c.name+".yaml", []byte(c.fill(text, repo)))
	testenv.Must(t, err)
	return parsed
}

// prediction is what slipway's rules say of a case.
type prediction struct {
	problems string
	handling controller.Handling
	ignored  controller.Ignored
}

func (c controllerCase) predict(t *testing.T) prediction {
	const repo = "file:///tmp/cases/repository"
	settings := c.parse(t, controllerSettings+"\n---\n"+c.settings(), repo)
	for _, o := range settings {
		manifest.Fields(o.Data, "metadata")["namespace"] = cmp.Or(o.Namespace(), "argocd") // As kubectl does.
	}
	install := controller.Install{Config: argorules.ReadConfig(settings), Namespace: "argocd", Objects: settings, ClustersKnown: true}
	app := controller.New(install).App(c.application(t, repo, firstStage), "")
	before, after := c.parse(t, c.object, repo)[0], c.parse(t, c.editedObject(), repo)[0]
	namespaced := before.Kind() != "ClusterRole"
	p := prediction{handling: app.Handling(before), ignored: app.IgnoredDifferences(before, after, namespaced)}
	for _, problem := range append(app.Problems(), app.ObjectProblems(before, namespaced, true)...) {
		p.problems += problem.Field + ": " + problem.Message + "\n"
	}
	return p
}

// TestControllerRules holds the package controller to Argo CD's application controller.
func TestControllerRules(t *testing.T) {
	if os.Getenv(argocdPeer.Variable) != "" && !inOwnNetwork(t) {
		return
	}
	record := argocdPeer.Record(t)
	var answers map[string]string
	if record.Path != "" {
		answers = startLiveController(t, slices.Concat(projectCases, handlingCases, applyCases, ignoreCases)).verdicts()
	}
	run := func(cases []controllerCase, compare func(*testing.T, controllerCase, prediction, verdict)) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				input := fmt.Sprint(controllerSettings, c.settings(), c.application(t, "REPO", firstStage).Data,
					c.object, c.editedObject(), c.existing, c.deletesApp)
				answer, err := record.Answer(t, input, func() (string, error) { return answers[c.name], nil })
				testenv.Must(t, err)
				var v verdict
				testenv.Must(t, json.Unmarshal([]byte(answer), &v))
				p := c.predict(t)
				compare(t, c, p, v)
				if t.Failed() {
					t.Logf("slipway: %+v\nArgo CD: %s", p, answer)
				}
			})
		}
	}
	run(projectCases, compareRefusal)
	run(handlingCases, compareHandling)
	run(applyCases, compareApply)
	run(ignoreCases, compareIgnored)
}

func bothSay(t *testing.T, statement string, slipway, peer bool) {
	t.Helper()
	if slipway != peer {
		t.Errorf("%s: slipway says %t, and Argo CD %t", statement, slipway, peer)
	}
}

func compareRefusal(t *testing.T, c controllerCase, p prediction, v verdict) {
	bothSay(t, "it is refused", p.problems != "", v.Refusal != "")
	bothSay(t, "it is applied", p.problems == "" && p.handling.Skipped == "" && !p.handling.OnlyOnDelete, v.Applied)
	asExpected := strings.Contains(p.problems, c.refusal.slipway) && strings.Contains(v.Refusal, c.refusal.peer)
	if !asExpected || (c.refusal == refusal{}) != (v.Refusal == "") {
		t.Errorf("want the refusal %q", c.refusal)
	}
}

func compareHandling(t *testing.T, c controllerCase, p prediction, v verdict) {
	compareRefusal(t, c, p, v)
	h := p.handling
	bothSay(t, "an edit leaves the app Synced", h.Skipped != "" || h.Hook, v.StatusOfEdit == "Synced")
	if !v.Applied {
		return
	}
	bothSay(t, "it is applied on the server's side", h.ServerSide, v.ServerSide)
	bothSay(t, "it has the last-applied annotation", h.WritesLastApplied, v.LastApplied)
	if strings.Contains(c.object, "immutable: true") {
		bothSay(t, "an edit to an immutable field syncs", h.Recreated, v.EditFailure == "" && v.EditApplied)
	}
	switch {
	case c.deletesApp:
		bothSay(t, "it outlives its app", h.OutlivesApp, v.Remains)
	case h.Hook && v.EditFailure != "": // The hook's own policy has deleted it.
	default:
		bothSay(t, "it is never pruned", h.NeverPruned, v.Remains)
	}
}

// compareApply is for objects that only some ways of applying can deliver.
func compareApply(t *testing.T, c controllerCase, p prediction, v verdict) {
	if c.existing != "" {
		// Either kind of apply merges the fields into the object that exists. Only Replace=true needs them all.
		bothSay(t, "a partial object syncs", p.handling.ServerSide || p.handling.WritesLastApplied, v.Refusal == "")
		if p.handling.Partial && !v.EditApplied {
			t.Error("slipway lets the object be partial, and Argo CD does not apply it")
		}
	} else {
		bothSay(t, "a large object is too long for an annotation", p.handling.WritesLastApplied, strings.Contains(v.Refusal, "Too long"))
		bothSay(t, "a large object is applied", !p.handling.WritesLastApplied, v.Applied)
	}
}

func compareIgnored(t *testing.T, c controllerCase, p prediction, v verdict) {
	compareRefusal(t, c, p, v)
	if v.Refusal != "" {
		return
	}
	bothSay(t, "the edit leaves the app Synced", p.ignored.All, v.StatusOfEdit == "Synced")
	bothSay(t, "a sync leaves the object as it was", p.ignored.All && p.ignored.NotApplied, !v.EditApplied)
}
