package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// These tests hold diff to its exit statuses: it fails only for what the change broke, or may hide.

const minimalChart = "{apiVersion: v2, name: c, version: 1.0.0}"

func TestAnAppThatAlreadyFailsCountsOnlyIfTheChangeMayReachIt(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml":  application("web", "path: web") + application("broken", "path: broken"),
		"web/a.yaml": cm("a"), "broken/kustomization.yaml": "resources: [absent.yaml, ../base]",
		"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": cm("a"),
	})
	f.write(map[string]string{"README.md": "Text."})
	f.shows(f.diff(0).Stdout, "Already failing\n  broken, on both sides")
	f.write(map[string]string{"web/a.yaml": cm("b")})
	f.diff(1)
	f.run(2, "check", "--app", "root.yaml")

	// The render fails before it reads the base.
	f.write(map[string]string{"web/a.yaml": cm("a"), "base/a.yaml": cm("b")})
	f.shows(f.diff(2, "--skip-unsupported").Stdout, "broken may depend on base/a.yaml, and was not examined: it fails", "INCOMPLETE",
		"!no app reads it")
	f.shows(f.diff(0, "--exclude", "broken").Stderr, "base/a.yaml changed, and may belong to an app that is left out: broken")

	f.write(map[string]string{"broken/absent.yaml": cm("c")})
	f.shows(f.diff(1).Stdout, "Repaired\n  broken, at HEAD", "!INCOMPLETE")
}

func TestAnAppThatCannotBeRenderedMakesTheReviewIncomplete(t *testing.T) {
	for name, c := range map[string]struct{ root, edited, want string }{
		"an unknown plugin": {application("web", "path: web, plugin: {name: kcl}"), "web/main.k", "give --plugins"},
		"a live service": {applicationSet("web", "{pullRequest: {}}", "pr-{{number}}", "web"), "web/main.k",
			"needs a live service"},
		"files that only a plugin renders": {application("web", "path: web"), "web/main.k", "give no objects without a plugin"},
		"unknown clusters": {
			strings.Replace(applicationSet("web", "{clusters: {}}", "web-{{name}}", "chart"), `path: "chart"`,
				"path: chart, helm: {ignoreMissingValueFiles: true, valueFiles: ['../env/{{name}}.yaml']}", 1),
			"env/prod.yaml", "give them with --clusters",
		},
		"an Application that is another tool's template": {
			application("web", "path: chart"), "ansible/app.yaml", "but is a template, a patch or encrypted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const template = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {{ name }}\n"
			f := newFleet(t, map[string]string{
				"root.yaml": c.root, "web/main.k": "a = 1", "env/prod.yaml": "a: 1", "ansible/app.yaml": template,
				"chart/Chart.yaml": minimalChart, "chart/templates/a.yaml": cm("a"),
			})
			diff := func(status int, flags ...string) string {
				return f.run(status, append([]string{"diff", "HEAD", "--app", "."}, flags...)...).Stdout
			}
			f.write(map[string]string{"README.md": "Text."})
			diff(0)
			f.write(map[string]string{c.edited: template + "# Edited.\n"})
			f.shows(diff(2), c.want, "INCOMPLETE")
			f.shows(diff(1, "--skip-unsupported"), "INCOMPLETE")
		})
	}
}

func TestAMistakeInANewFileIsFoundByASearch(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a")})
	for text, want := range map[string]string{
		strings.Replace(application("new", "path: web"), "repoURL", "repoUrl", 1):                       "the source needs repoURL",
		"apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  template:\n    name: {{x}}\n": "new.yaml",
	} {
		f.write(map[string]string{"new.yaml": text})
		f.shows(f.run(2, "diff", "HEAD", "--app", ".").Stderr, want)
	}
	f.write(map[string]string{"new.yaml": strings.Replace(application("new", "path: web"), "destination", "destnation", 1)})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stderr, "unknown fields: spec.destnation")
	f.shows(f.run(1, "check", "--base", "HEAD", "--app", ".").Stdout, "new.yaml: Application/new: spec.destnation: unknown field")
}

func TestOneBrokenChildIsOneFailure(t *testing.T) {
	files := map[string]string{"root.yaml": application("root", "path: apps"), "web/a.yaml": cm("a")}
	for i := range 50 {
		files[fmt.Sprintf("apps/%d.yaml", i)] = application(fmt.Sprint("app", i), "path: web")
	}
	f := newFleet(t, files)
	f.write(map[string]string{"apps/25.yaml": files["apps/25.yaml"] + "["})
	o := f.run(2, "diff", "HEAD", "--app", ".")
	f.shows(o.Stdout, "root, in the working tree: apps/25.yaml", "0 deleted, 0 changed, 0 added; 1 app failed\n")

	// While the parent stays broken, its other children are still reviewed. Then it is repaired.
	remote.Commit(t, f.dir, nil)
	f.write(map[string]string{"web/a.yaml": cm("a") + "data: {k: v}"})
	f.shows(f.run(2, "diff", "HEAD", "--app", ".").Stdout, "root may depend on web/a.yaml", "0 deleted, 49 changed, 0 added")
	f.write(files)
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stdout, "root renders on only one side",
		"0 deleted, 0 changed, 0 added; 1 app repaired\n")
}

func TestAChildIsNotCalledBrokenIfItsNewDefinitionIsUnknown(t *testing.T) {
	for name, definition := range map[string]string{"below a broken app": "apps/web.yaml", "in a broken root file": "web.yaml"} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, map[string]string{
				"root.yaml": application("root", "path: apps"), "apps/a.yaml": cm("a"),
				definition: application("web", "path: old"), "old/a.yaml": cm("a"),
			})
			testenv.Must(t, os.Rename(filepath.Join(f.dir, "old"), filepath.Join(f.dir, "new")))
			f.write(map[string]string{definition: application("web", "path: new") + "["})
			o := f.run(2, "diff", "HEAD", "--app", ".")
			f.shows(o.Stdout, "its new definition is not known", "; 1 app failed", "!web, in the working tree")
		})
	}
}

func TestABrokenAppFileIsAnErrorInEveryStyle(t *testing.T) {
	for name, text := range map[string]string{
		"block.yaml":   "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: [",
		"comment.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application # the shop\nspec: [",
		"flow.yaml":    "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: [",
		"compact.json": `{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","spec":[`,
		"spaced.json":  "{\n  \"apiVersion\": \"argoproj.io/v1alpha1\",\n  \"kind\": \"ApplicationSet\",\n  \"spec\": [",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a"), name: text})
			f.shows(f.run(1, "tree", "--app", ".").Stderr, "error: "+name)
		})
	}
}

func TestAPullRequestInTheRepositoryOfTheValues(t *testing.T) {
	const appsURL = "https://git.example/team/apps.git"
	apps := t.TempDir()
	remote.Commit(t, apps, map[string]string{
		"chart/Chart.yaml": minimalChart, "chart/templates/a.yaml": cm("a") + "data: {k: {{ .Values.k }}}",
		"web.yaml": strings.Replace(application("web", "path: @"), "source: {repoURL: "+fleetURL+", path: @}",
			"sources: [{repoURL: "+appsURL+", path: chart, helm: {valueFiles: [$v/web.yaml]}}, {repoURL: 'https://git.example/v', ref: v}]", 1),
	})
	remote.Git(t, apps, "remote", "add", "origin", appsURL)
	f := newFleet(t, map[string]string{"web.yaml": "k: old"})
	f.write(map[string]string{"web.yaml": "k: new"})
	o := f.run(1, "diff", "HEAD", "--app", apps, "--repo-map", "https://git.example/v=.", "--offline")
	f.shows(o.Stdout, `-  k: old\n\+  k: new`)
}

func TestChartsAreRenderedByTheHelmOfTheInstalledArgoCD(t *testing.T) {
	repoServer := func(version string) map[string]string {
		return map[string]string{"install/a.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
  spec: {template: {spec: {containers: [{name: argocd-repo-server, image: 'quay.io/argoproj/argocd:` + version + `'}]}}}}`}
	}
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web") + application("install", "path: install"), "install/a.yaml": cm("a"),
		"web/Chart.yaml": minimalChart, "web/values.yaml": "sub: {runAsUser: null}",
		"web/charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "web/charts/sub/values.yaml": "runAsUser: 1001",
		"web/charts/sub/templates/a.yaml": cm("a") + "data: {user: '{{ .Values.runAsUser }}', helm: {{ .Capabilities.HelmVersion.Version }}}",
	})
	removeNull := func(status int) testenv.Outcome {
		f.write(map[string]string{"web/values.yaml": "{}"})
		defer f.write(map[string]string{"web/values.yaml": "sub: {runAsUser: null}"})
		return f.diff(status)
	}
	f.shows(removeNull(0).Stderr, "Argo CD's version is unknown, so charts were rendered with Helm 4")
	remote.Commit(t, f.dir, repoServer("v2.14.5"))
	f.shows(removeNull(1).Stdout, `helm: v3`, `\+  user: "1001"`, "!unknown")
	f.write(map[string]string{"install/a.yaml": cm("a")})
	f.shows(f.diff(1).Stdout, "1 deleted, 0 changed, 1 added")
	f.write(repoServer("v3.5.0"))
	f.shows(f.diff(1).Stdout, `\+  helm: v4`)
}

func TestChangesThatArgoCDIgnoresAreMarked(t *testing.T) {
	objects := func(value string) string {
		return deployment("web", "v1", "web:1") + strings.Replace(deployment("job", "v1", "web:1"), "app: job", "app: "+value, 2) +
			"---\n{apiVersion: v1, kind: Endpoints, metadata: {name: e, labels: {k: " + value + "}}}"
	}
	const ignores = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/selector, /spec/template/metadata]}], " +
		"syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}, "
	f := newFleet(t, map[string]string{
		"root.yaml":  application("web", "path: web") + argocdCM(`resource.exclusions: '[{apiGroups: [""], kinds: [Endpoints]}]'`),
		"web/a.yaml": objects("old"),
	})
	f.write(map[string]string{"web/a.yaml": objects("new")})
	f.shows(f.diff(1, "--full").Stdout, "fail the sync", "changed Endpoints argocd/e .*\n.*resource.exclusions")

	remote.Commit(t, f.dir, map[string]string{"root.yaml": strings.Replace(application("web", "path: web"), "spec: {", "spec: {"+ignores, 1)})
	f.write(map[string]string{"web/a.yaml": objects("old")})
	f.shows(f.diff(1, "--full").Stdout, "Argo CD ignores spec.selector, spec.template.metadata, because of ignoreDifferences\n",
		"!fail the sync")
}

func TestAnAppWithObjectsIsNotCalledEmpty(t *testing.T) {
	root := strings.Replace(application("web", "path: @"), "source: {repoURL: "+fleetURL+", path: @}",
		"sources: [{repoURL: "+fleetURL+", path: web}, {repoURL: "+fleetURL+", ref: v, path: values}]", 1)
	f := newFleet(t, map[string]string{"root.yaml": root, "web/a.yaml": cm("a"), "values/README.md": "Text."})
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout, "1 object", "!warning")
}

func TestARepeatedWarningLeavesRoomForTheChanges(t *testing.T) {
	root := application("web", "path: web")
	for i := range 43 {
		root += applicationSet(fmt.Sprint("set", i), "{list: {elements: []}}", "x", "web")
	}
	f := newFleet(t, map[string]string{"root.yaml": root, "web/a.yaml": deployment("web", "v1", "web:1")})
	f.write(map[string]string{"web/a.yaml": deployment("web", "v1", "web:2")})
	text := f.diff(1, "-o", "markdown").Stdout
	f.shows(text, "changed Deployment", "each of 43 apps .*: it generates no Applications")
	if n := strings.Count(text, "generates no"); n != 1 {
		t.Errorf("the warning is there %d times", n)
	}
}

func TestChoosingApps(t *testing.T) {
	labelled := func(name, env string) string {
		return strings.Replace(application(name, "path: "+name), "metadata: {", "metadata: {labels: {env: "+env+"}, ", 1)
	}
	f := newFleet(t, map[string]string{
		"root.yaml": labelled("web", "prod") + labelled("db", "test"), "web/a.yaml": deployment("web", "v1", "web:1"), "db/a.yaml": cm("a"),
	})
	o := f.run(0, "tree", "--app", "root.yaml", "--selector", "env=prod", "-o", "json", "--no-cache", "-v")
	f.shows(o.Stdout, `"name": "web"`, `"images": \[\s+"web:1"\s+\]`, `!"db"`)
	f.generates("a", "--exclude", "w*")
	f.shows(f.run(1, "tree", "--app", "root.yaml", "--selector", "env=prod", "--exclude", "web").Stderr, "leave no app")
	f.shows(f.run(2, "tree", "--app", "root.yaml", "--selector", "env in").Stderr, "--selector")

	// An app that leaves the selection, or joins it, is compared like any other.
	f.write(map[string]string{"root.yaml": labelled("web", "test") + labelled("db", "prod"), "db/a.yaml": cm("b")})
	f.shows(f.diff(1, "--selector", "env=prod").Stdout, "1 deleted, 2 changed, 1 added")
}

// The same property runs on many more inputs in internal/review.
func TestTheStatusFollowsAFullRender(t *testing.T) {
	testenv.Binary(t)
	testenv.PropertyN(t, 10, func(rt *rapid.T) {
		repository := fleets.Generate(rt)
		before, after := repository.Files(), repository.Edit(rt).Files()
		was, _ := fleets.FullRender(t.Context(), before)
		is, _ := fleets.FullRender(t.Context(), after)
		f, _ := testFleet{t, t.TempDir(), testenv.Isolated(t)}.withKey()
		remote.Commit(t, f.dir, before)
		f.git("remote", "add", "origin", fleets.URL)
		f.git("rm", "--quiet", "-r", ".")
		f.write(after)
		for _, secrets := range []string{"decrypt", "placeholder"} {
			o := testenv.Run(t, f.dir, f.env,
				testenv.Binary(t), "diff", "HEAD", "--app", fleets.Root, "--plugins", fleets.PluginsFile, "--secrets", secrets, "-o", "json")
			differs := !slices.Equal(was, is)
			if differs && o.Status == 0 || !differs && !strings.Contains(o.Stdout, `"changes": []`) {
				rt.Fatalf("it is %v that the objects differ, and with --secrets %s: %+v", differs, secrets, o)
			}
		}
	})
}
