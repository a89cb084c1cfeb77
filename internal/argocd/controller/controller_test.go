package controller_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// The e2e tests hold the rules to the real controller. These cover what a controller cannot judge:
// settings that were not seen, several installs, and the limits on a branch's input.

func object(t *testing.T, yaml string) manifest.Object {
	t.Helper()
	documents, err := manifest.Parser{}.Documents("test.yaml", []byte(yaml))
	testenv.Must(t, err)
	return manifest.Object{Data: manifest.Fields(documents[0])}
}

func project(metadata, spec string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {" + metadata + "}, spec: {" + spec + "}}"
}

func secret(secretType, fields string) string {
	return "{kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: " + secretType + "}}, stringData: {" + fields + "}}"
}

func TestReads(t *testing.T) {
	for yaml, want := range map[string]bool{
		project("", ""): true, secret("cluster", ""): true, secret("repository", ""): true,
		secret("repo-creds", ""): false, "{apiVersion: other.example/v1, kind: AppProject}": false,
	} {
		o := object(t, yaml)
		text := string(manifest.AppendJSON(nil, o.Data))
		marked := slices.ContainsFunc(controller.Marks, func(mark string) bool { return strings.Contains(text, mark) })
		if got := controller.Reads(o); got != want || got && !marked {
			t.Errorf("%s: got %t, and marked is %t", yaml, got, marked)
		}
	}
}

func TestProblemsWithPartialKnowledge(t *testing.T) {
	const (
		anywhere = "destinations: [{server: '*', namespace: '*'}]"
		open     = "sourceRepos: ['*'], " + anywhere
		labelled = "name: default, labels: {a: b}"
		refused  = "repoURL: https://git.example/a is not in the sourceRepos of the project default"
	)
	withGlobal := argocd.Config{"globalProjects": "[{projectName: global, labelSelector: {}}]"}
	for name, c := range map[string]struct {
		install controller.Install
		objects []string
		// spec's fields replace the usual ones.
		spec, namespace string
		want            string
		unseen          bool
	}{
		"no project":          {unseen: true},
		"a malformed project": {objects: []string{project("name: default", "sourceRepos: 1")}, unseen: true},
		"a closed project":    {objects: []string{project("name: default", anywhere)}, want: refused},
		"one of two installs": {objects: []string{project("name: default", open), project("name: default", anywhere)}},
		"an unseen global":    {install: controller.Install{Config: withGlobal}, objects: []string{project(labelled, "")}, unseen: true},
		"a possible global":   {objects: []string{project(labelled, anywhere), project("name: other", open)}},
		"no global, as it has apps": {
			install: controller.Install{UsedProjects: []string{"other"}},
			objects: []string{project(labelled, anywhere), project("name: other", open)}, want: refused,
		},
		"no global, by argocd-cm": {
			install: controller.Install{Config: argocd.Config{}},
			objects: []string{project(labelled, anywhere), project("name: other", open)}, want: refused,
		},
		"a login in the URL": {
			objects: []string{project("name: default", anywhere)},
			spec:    "source: {repoURL: 'https://u:hunter2@git.example/a'}", want: "repoURL",
		},
		"the hydrator's second repository": {
			objects: []string{project("name: default", "sourceRepos: [dry], "+anywhere)},
			spec:    "sourceHydrator: {drySource: {repoURL: dry, path: a}, syncSource: {repoURL: 'https://git.example/a'}}", want: refused,
		},
		"an unseen cluster": {
			objects: []string{project("name: default", open+", permitOnlyProjectScopedClusters: true")}, spec: "destination: {name: west}",
		},
		"a name in two installs": {
			objects: []string{secret("cluster", "name: west, server: a"), secret("cluster", "name: west, server: b")},
			spec:    "destination: {name: west}", unseen: true,
		},
		"a name twice in one install": {
			install: controller.Install{ClustersKnown: true},
			objects: []string{secret("cluster", "name: west, server: a"), secret("cluster", "name: west, server: b")},
			spec:    "destination: {name: west}", want: "spec.destination: several", unseen: true,
		},
		"the own cluster is off": {
			install: controller.Install{Config: argocd.Config{"cluster.inClusterEnabled": "false"}},
			want:    "spec.destination: in-cluster is turned off", unseen: true,
		},
		"unknown watched namespaces": {objects: []string{project("name: default", open+", sourceNamespaces: [team]")}, namespace: "team"},
		"a second install's namespace": {
			install: controller.Install{Config: argocd.Config{argocd.ApplicationNamespaces: ""}},
			objects: []string{project("name: default, namespace: team", open)}, namespace: "team",
		},
	} {
		c.install.Namespace = "argocd"
		for _, yaml := range c.objects {
			c.install.Objects = append(c.install.Objects, object(t, yaml))
		}
		usual := object(t, "spec: {destination: {name: in-cluster}, source: {repoURL: 'https://git.example/a'}}")
		usual.Data = manifest.Fields(manifest.MergePatch(usual.Data, object(t, "spec: {"+c.spec+"}").Data))
		app := controller.New(c.install).App(usual, c.namespace)
		got := ""
		for _, problem := range app.Problems() {
			got += problem.Field + ": " + problem.Message
		}
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if app.ProjectSeen() == c.unseen {
			t.Errorf("%s: ProjectSeen is %t", name, c.unseen)
		}
	}
}

func TestAnUnknownScopeMustFailBothLists(t *testing.T) {
	for spec, want := range map[string]int{"": 0, "namespaceResourceWhitelist: []": 1} {
		install := controller.Install{Objects: []manifest.Object{object(t, project("name: default", spec))}}
		app := controller.New(install).App(object(t, "spec: {}"), "")
		if got := app.ObjectProblems(object(t, "{kind: Widget, metadata: {namespace: a}}"), false, false); len(got) != want {
			t.Errorf("%q: got %v", spec, got)
		}
	}
}

func TestFiltersOnAClusterWhoseServerIsUnknown(t *testing.T) {
	for _, c := range []struct {
		key, rules string
		skipped    bool
	}{
		{"exclusions", "[{kinds: [Pod]}]", true},
		{"exclusions", "[{kinds: [Pod], clusters: ['*']}]", true},
		{"exclusions", "[{kinds: [Pod], clusters: ['https://*']}]", false},
		{"exclusions", "[{kinds: 1}]", false},
		{"inclusions", "[{kinds: [Job]}]", true},
		{"inclusions", "[{kinds: [Job], clusters: [a]}]", false},
		{"inclusions", "[{kinds: [Job]}, {kinds: [Pod], clusters: [a]}]", false},
	} {
		install := controller.Install{Config: argocd.Config{"resource." + c.key: c.rules}}
		app := controller.New(install).App(object(t, "spec: {destination: {name: west}}"), "")
		if got := app.Handling(object(t, "kind: Pod")).Skipped; strings.Contains(got, c.key) != c.skipped {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPartialNeedsBothOptions(t *testing.T) {
	for options, want := range map[string]bool{
		"ServerSideApply=true, Validate=false": true, "ServerSideApply=true": false, "Validate=false": false,
		"ServerSideApply=true, Validate=false, Replace=true": false,
	} {
		app := controller.New(controller.Install{}).App(object(t, "spec: {syncPolicy: {syncOptions: ["+options+"]}}"), "")
		if got := app.Handling(object(t, "kind: Pod")).Partial; got != want {
			t.Errorf("%s: got %t", options, got)
		}
	}
}

func TestARefusedRepositoryIsReportedOnce(t *testing.T) {
	closed := object(t, project("name: default", "destinations: [{server: '*', namespace: '*'}]"))
	application := object(t, "spec: {destination: {name: in-cluster}, sources: [{repoURL: a}, {repoURL: b}, {repoURL: a}]}")
	problems := controller.New(controller.Install{Objects: []manifest.Object{closed}}).App(application, "").Problems()
	if len(problems) != 2 {
		t.Errorf("got %v, want one problem for each repository", problems)
	}
}
