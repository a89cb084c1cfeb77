package main

import (
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

const jsonnetApp = `function(name, path=name) {
  apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: {name: name},
  spec: {project: 'default', destination: {name: 'in-cluster', namespace: 'argocd'}, source: {repoURL: '` + fleetURL + `', path: path}},
}`

func TestApplicationsInJsonnet(t *testing.T) {
	f := newFleet(t, map[string]string{
		"jsonnetfile.json": "{}", "lib/app.libsonnet": jsonnetApp, "apps/names.json": `["web"]`,
		"apps/all.jsonnet": "[(import 'app.libsonnet')(name) for name in import 'names.json']",
		"envs/main.jsonnet": `{[name]: {
  apiVersion: 'tanka.dev/v1alpha1', kind: 'Environment', metadata: {name: name}, spec: {namespace: 'argocd'},
  data: (import 'app.libsonnet')(name, 'db'),
} for name in ['east', 'west']}`,
		"dashboards/main.jsonnet":  "{title: 'Application', panels: error 'this is never evaluated'}",
		"vendor/x/example.jsonnet": "(import 'app.libsonnet')('example')",
		"web/a.yaml":               cm("a"), "db/a.yaml": cm("b"), "new/a.yaml": cm("c"),
	})
	f.shows(f.run(0, "tree", "--app", ".").Stdout, "^web +native directory", "east", "west", "3 apps")
	f.shows(f.run(0, "tree", "--app", "apps/all.jsonnet").Stdout, "^web", "1 app")
	f.run(0, "diff", "HEAD", "--app", ".")

	f.write(map[string]string{"apps/names.json": `["new"]`})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".", "--full").Stdout,
		"apps/names.json: read by apps/all.jsonnet", "deleted Application argocd/web", "added ConfigMap argocd/c")
	// The file that gives no app any longer has not changed itself.
	f.write(map[string]string{"apps/names.json": "[]"})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stdout, "deleted ConfigMap argocd/a")
	f.write(map[string]string{"apps/names.json": "["})
	f.shows(f.run(2, "diff", "HEAD", "--app", ".").Stdout, "apps/all.jsonnet", "names.json", "0 deleted")

	outside := testenv.Write(t, t.TempDir(), map[string]string{"a.jsonnet": "(import 'a.libsonnet')('db')", "a.libsonnet": jsonnetApp})
	for _, root := range []string{outside, filepath.Join(outside, "a.jsonnet")} {
		f.shows(f.run(0, "tree", "--app", root).Stdout, "^db +native directory")
	}
}

func TestJsonnetThatAnAppRendersIsNoRoot(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml":         application("root", "path: apps, directory: {jsonnet: {tlas: [{name: name, value: web}]}}"),
		"apps/main.jsonnet": jsonnetApp, "web/a.yaml": cm("a"),
	})
	f.shows(f.run(0, "tree", "--app", ".").Stdout, "^root", "└── web", "2 apps")
	f.shows(f.run(1, "tree", "--app", "apps").Stdout, "apps/main.jsonnet +failed", "give --app an Application that renders it")

	remote.Commit(t, f.dir, map[string]string{"endless.jsonnet": "local f(n) = f(n + 1) tailstrict; {kind: 'Application', a: f(0)}"})
	f.shows(f.run(1, "tree", "--app", "endless.jsonnet", "--timeout", "1s").Stdout, "endless.jsonnet +failed", "time limit|out of memory")
}
