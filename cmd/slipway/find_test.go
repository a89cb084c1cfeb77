package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestAppsAreFoundInADirectory(t *testing.T) {
	patch := "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {source: {path: web/prod}}}"
	f := newFleet(t, map[string]string{
		"apps/web.yaml": application("web", "path: web/absent"), "apps/patch.yaml": patch, "apps/root.yaml": application("root", "path: apps"),
		"apps/kustomization.yaml": "{resources: [root.yaml, web.yaml], patches: [path: patch.yaml]}", "web/prod/a.yaml": cm("a"), "web/test/a.yaml": cm("a"),
		"north/db.yml": application("db", "path: web/prod"), "south/db.yml": application("db", "path: web/test"),
		"sets/set.json": `{"a": "not an app"}`, "sets/set.yaml": applicationSet("set", "{list: {elements: [{}]}}", "made", "web/test"),
		"chart/Chart.yaml": "name: c", "chart/templates/a.yaml": application("template", "path: absent"), ".hidden/a.yaml": application("hidden", "path: absent"),
	})
	f.shows(f.run(0, "tree", "--app", ".").Stdout, `^root .*\n├── root .*\n└── web .*\ndb .*\nApplicationSet set .*\n└── made .*\ndb `, "6 apps")
	f.shows(f.run(0, "tree", "--app", "sets", "--app", "north", "--app", "north/db.yml", "--only", "m*", "--only", "db").Stdout, "^made .*\ndb .*\n\n2 apps")
	f.shows(f.run(1, "tree", "--app", "web").Stderr, "web: holds no Application")
	f.shows(f.run(1, "tree", "--app", "absent").Stderr, "absent: no such file")

	f.run(0, "diff", "HEAD", "--app", ".")
	testenv.Must(t, os.Remove(filepath.Join(f.dir, "sets/set.yaml")))
	f.write(map[string]string{"web/test/b.yaml": cm("b"), "east/db.yaml": application("db", "path: web/prod, directory: {recurse: true}")})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stdout, `ApplicationSet argocd/set \(sets/set.yaml\)`, `ConfigMap shop/a \(made\)`,
		`added ConfigMap argocd/a \(db in east/db.yaml\)`, `added ConfigMap argocd/b \(db in south/db.yml\)`, "3 deleted, 0 changed, 3 added")

	f.write(map[string]string{"east/db.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: ["})
	f.shows(f.run(1, "tree", "--app", ".").Stderr, "east/db.yaml")
}

func TestAChartOfAppsIsTheRootWhereNoFileIs(t *testing.T) {
	f := newFleet(t, map[string]string{
		"boot/apps/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "boot/apps/values.yaml": "dir: prod",
		"boot/apps/templates/a.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n" +
			"spec: {destination: {name: in-cluster}, source: {repoURL: " + fleetURL + ", path: {{ .Values.dir }} }}",
		"prod/a.yaml": cm("a"), "test/a.yaml": cm("b"),
	})
	f.shows(f.run(0, "tree", "--app", ".").Stdout, `^boot-apps .*\n└── web `)
	f.run(0, "diff", "HEAD", "--app", ".")
	f.write(map[string]string{"boot/apps/values.yaml": "dir: test"})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stdout, "1 deleted, 1 changed, 1 added")
}

func argocdCM(data string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {" + data + "}}\n"
}

func TestArgoCDsOwnSettings(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml":              application("web", "path: web") + application("argocd", "path: argocd"),
		"web/kustomization.yaml": "resources: [../shared/a.yaml]", "shared/a.yaml": cm("a"), "web/b.yaml": cm("b"),
		"argocd/cm.yaml": argocdCM("kustomize.buildOptions: --load-restrictor LoadRestrictionsNone"), "plain.yaml": argocdCM(""), "off.yaml": argocdCM(`kustomize.enable: "false"`),
	})
	f.generates("a argocd-cm", "--recursive")
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout, "!warning")
	f.shows(f.run(0, "generate", "--app", "root.yaml").Stderr, "no argocd-cm was seen; --argocd-config")
	f.shows(f.run(1, "generate", "--app", "root.yaml", "--argocd-config", "plain.yaml").Stderr, "argocd-cm lacks --load-restrictor LoadRestrictionsNone")
	f.generates("b argocd-cm", "--argocd-config", "off.yaml")
	f.write(map[string]string{"argocd/cm.yaml": argocdCM("")})
	f.shows(f.diff(2).Stderr, "web, in the working tree: Argo CD will fail on it")
}

func TestAnApplicationIsTakenAsTheClusterTakesIt(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web, directory: {recuse: true, Recurse: true}"), "web/a.yaml": cm("a"), "web/sub/b.yaml": cm("b")})
	f.generates("a")
	f.shows(f.run(0, "generate", "--app", "root.yaml").Stderr, "unknown fields: spec.source.directory.Recurse, spec.source.directory.recuse")
	f.write(map[string]string{"root.yaml": application("web", "path: web, targetRevision: 1.0")})
	f.shows(f.run(1, "generate", "--app", "root.yaml").Stderr, "spec.source.targetRevision is a number")
}

func TestVersionRangesOfAGitSource(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web, targetRevision: 1.0.*")})
	for _, tag := range []string{"v1.0.2", "1.0.10", "1.1.0"} {
		remote.Commit(t, f.dir, map[string]string{"web/a.yaml": cm("at-" + tag)})
		f.git("tag", tag)
	}
	f.generates("at-1.0.10", "--offline")
}
