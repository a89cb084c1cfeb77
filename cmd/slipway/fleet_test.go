package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

const fleetURL = "https://git.example/team/fleet.git"

// testFleet is a checkout, and a user who runs slipway in it.
type testFleet struct {
	*testing.T
	dir string
	env []string
}

func newFleet(t *testing.T, files map[string]string) testFleet {
	t.Parallel()
	f := testFleet{t, t.TempDir(), testenv.Isolated(t)}
	remote.Commit(t, f.dir, files)
	remote.Git(t, f.dir, "remote", "add", "origin", "git@git.example:team/fleet")
	return f
}

func (f testFleet) write(files map[string]string) { testenv.Write(f, f.dir, files) }

func (f testFleet) run(status int, args ...string) testenv.Outcome {
	f.Helper()
	o := testenv.Run(f, f.dir, f.env, append([]string{testenv.Binary(f)}, args...)...)
	if o.Status != status {
		f.Fatalf("slipway %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), o.Status, status, o.Stdout, o.Stderr)
	}
	return o
}

// shows checks that text has the patterns in this order. One that starts with ! must be absent.
func (f testFleet) shows(text string, patterns ...string) {
	f.Helper()
	rest := text
	for _, pattern := range patterns {
		if absent, ok := strings.CutPrefix(pattern, "!"); ok {
			if regexp.MustCompile(absent).MatchString(text) {
				f.Errorf("%q is in:\n%s", absent, text)
			}
		} else if at := regexp.MustCompile(pattern).FindStringIndex(rest); at == nil {
			f.Errorf("%q is not in its place in:\n%s", pattern, text)
		} else {
			rest = rest[at[1]:]
		}
	}
}

// generates checks the names of all that `generate --app root.yaml` prints.
func (f testFleet) generates(want string, flags ...string) {
	f.Helper()
	var list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	testenv.Must(f, json.Unmarshal([]byte(f.run(0, append([]string{"generate", "--app", "root.yaml", "-o", "json"}, flags...)...).Stdout), &list))
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Metadata.Name)
	}
	if got := strings.Join(names, " "); got != want {
		f.Errorf("got %q, want %q", got, want)
	}
}

// application has a source in the fleet's repository, unless fields say otherwise.
func application(name, fields string) string {
	if !strings.Contains(fields, "repoURL") {
		fields = "repoURL: " + fleetURL + ", " + fields
	}
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %q}, spec: {destination: {name: in-cluster, namespace: argocd}, source: {%s}}}\n", name, fields)
}

func applicationSet(name, generators, appName, path string) string {
	return fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s}, spec: {generators: [%s], template: {metadata: {name: %q},
  spec: {destination: {name: %[3]q, namespace: shop}, source: {repoURL: %q, path: %q}}}}}
`, name, generators, appName, fleetURL, path)
}

var cm = testenv.ConfigMap

func TestTheClassicLayout(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	umbrella := fmt.Sprintf("{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: db, version: 1.x, repository: %q}]}", web.URL)
	f := newFleet(t, map[string]string{
		"root.yaml":              application("root", "path: sets"),
		"sets/root.yaml":         application("root", "path: sets"),
		"sets/databases.yaml":    applicationSet("databases", "{list: {elements: [{env: prod}, {env: test}]}}", "db-{{env}}", "charts/{{ env }}"),
		"charts/prod/Chart.yaml": umbrella, "charts/prod/values.yaml": "db: {suffix: -prod}",
		"charts/test/Chart.yaml": umbrella, "charts/test/values.yaml": "db: {suffix: -test}",
	})
	f.generates("databases root")
	f.generates("databases root db-prod db-test db-1.0.0-prod db-1.0.0-test", "--recursive")
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout,
		`^root +native directory +in-cluster/argocd +2 objects +\S+s\n├── ApplicationSet databases +2 apps`, `│   └── db-test +native helm +db-test/shop +1 object`,
		`└── root +\(shown elsewhere\)`, "4 apps, 6 objects\n$")
	f.shows(f.run(0, "tree", "--app", "root.yaml", "-o", "mermaid").Stdout, "^flowchart LR", "app0 --> app1\n +app0 --> app0", `app2\["db-prod<br>native helm`)

	out := t.TempDir()
	listing := func() string {
		f.run(0, "generate", "--app", "root.yaml", "--recursive", "--output-dir", out)
		return testenv.Output(t, out, nil, "sh", "-c", "ls -d */*")
	}
	f.shows(listing(), "db-prod/ConfigMap_db-1.0.0-prod.yaml", "db-test/", "root/Application_root.yaml")
	f.write(map[string]string{"sets/databases.yaml": ""})
	f.shows(listing(), "^root/Application_root.yaml\n$")
	f.shows(f.run(1, "generate", "--app", "root.yaml", "--output-dir", "charts").Stderr, "did not write")
}

func TestWhichRevisionASourceIsReadAt(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	web.Commit("other.git", map[string]string{"app/a.yaml": cm("fetched")})
	f := newFleet(t, map[string]string{"app/a.yaml": cm("tagged")})
	remote.Git(t, f.dir, "tag", "v1")
	remote.Git(t, f.dir, "checkout", "--quiet", "-b", "feature")
	remote.Commit(t, f.dir, map[string]string{"app/a.yaml": cm("committed")})
	root := application("a", "path: app") + application("b", "path: app, targetRevision: main") + application("c", "path: app, targetRevision: feature") +
		application("d", "path: app, repoURL: 'ssh://git@GIT.example/team/fleet.git/'") + application("e", "path: app, targetRevision: v1")
	f.write(map[string]string{"app/a.yaml": cm("edited"), "root.yaml": root})
	f.generates("edited edited edited edited tagged", "--offline")

	other := web.URL + "/other.git"
	f.write(map[string]string{"root.yaml": application("a", "path: app, repoURL: "+other)})
	f.generates("fetched")
	f.generates("mapped", "--repo-map", other+"="+testenv.Write(t, t.TempDir(), map[string]string{"app/a.yaml": cm("mapped")}))
}

func TestEveryFailureIsReported(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": application("root", "path: apps"), "shared/a.yaml": cm("shared"), "broken/a.jsonnet": "error 'no'",
		"apps/good.yaml": application("one", "path: shared") + application("two", "path: shared"),
		"apps/live.yaml": application("vault", "path: shared, plugin: {name: vault}") + applicationSet("previews", "{pullRequest: {}}", "x", "shared"),
		"apps/bad.yaml":  application("absent", "path: absent") + application("broken", "path: broken") + application("both", "path: shared, helm: {skipCrds: true}, plugin: {}"),
	})
	o := f.run(1, "tree", "--app", "root.yaml")
	f.shows(o.Stdout, "absent +failed", "no such file", "broken +failed", `broken/a.jsonnet:1:1: no`, "both helm and plugin", "vault +not rendered", "the plugin vault is not slipway",
		"pullRequest: needs a live service", "ConfigMap argocd/shared in in-cluster is claimed by one and two", "3 failed")
	f.shows(o.Stderr, "absent: ", "broken: ", "--skip-unsupported")
	if o := f.run(1, "generate", "--app", "root.yaml", "--recursive", "--skip-unsupported"); o.Stdout != "" {
		t.Error("a partial result:", o.Stdout)
	}
	f.write(map[string]string{"apps/bad.yaml": ""})
	f.run(1, "tree", "--app", "root.yaml")
	var tree struct {
		Apps []struct {
			Apps []struct{ Name, NotRendered string }
		}
		ClaimedTwice []struct{ Apps []string }
	}
	testenv.Must(t, json.Unmarshal([]byte(f.run(0, "tree", "--app", "root.yaml", "--skip-unsupported", "-o", "json").Stdout), &tree))
	if tree.Apps[0].Apps[2].NotRendered == "" || !slices.Equal(tree.ClaimedTwice[0].Apps, []string{"one", "two"}) {
		t.Errorf("got %+v", tree)
	}
	f.shows(f.run(2, "generate", "--recursive").Stderr, "--recursive needs --app")
	f.shows(f.run(1, "tree", "--app", "shared/a.yaml").Stderr, "holds no Application")
}

func TestClustersComeFromTheTreeOrAFile(t *testing.T) {
	cluster := func(name string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: " + name + ", server: 'https://" + name + "'}}"
	}
	f := newFleet(t, map[string]string{
		"root.yaml":       applicationSet("all", "{clusters: {}}", "on-{{name}}", "app") + application("clusters", "path: clusters"),
		"clusters/a.yaml": cluster("north"), "more.yaml": cluster("south"), "app/a.yaml": cm("a"),
	})
	f.generates("on-in-cluster on-north a a s", "--recursive")
	f.generates("on-in-cluster on-south s", "--clusters", "more.yaml")
}

func TestWhatArgoCDWouldAcceptIsAWarning(t *testing.T) {
	f := newFleet(t, map[string]string{"app/a.yaml": cm("a") + "  labels: {floor: 7}\n", "app/b.yaml": cm("b") + "data: {a: b, a: c}\n---\n" + cm("b"), "empty/README": ""})
	f.write(map[string]string{"root.yaml": application("a", "path: app") + application("b", "path: empty")})
	f.shows(f.run(0, "generate", "--app", "root.yaml").Stderr, "floor is a number", "is also in", `key "a" is repeated`, "gives no objects")
	f.write(map[string]string{"root.yaml": application("a", "path: app, plugin: {name: slipway}")})
	f.shows(f.run(1, "generate", "--app", "root.yaml").Stderr, "is repeated")
}

func TestExplainAnApplication(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", map[string]string{"templates/r.yaml": cm("r") + "data: {v: '{{ randAlpha 5 }}'}"}))
	f := newFleet(t, map[string]string{
		"root.yaml": application("root", "path: apps"),
		"apps/all.yaml": application("db", "chart: db, targetRevision: 1.x, helm: {releaseName: shop}, repoURL: '"+web.URL+"'") +
			application("lost", "path: absent"),
	})
	f.shows(f.run(0, "explain", "--app", "root.yaml").Stdout, "^Application root\n +Defined in +root.yaml", "native directory",
		"Application/db", "!Application db")
	f.shows(f.run(0, "explain", "--app", "root.yaml", "--only", "db").Stdout,
		"^Application db\n +Defined in +apps/all.yaml, by root", "native helm", "helm.releaseName +shop", "ConfigMap/r +templates/r.yaml",
		"ignoreDifferences:", "/data/v", "!stable: true|manifest-generate-paths")
	f.shows(f.run(1, "explain", "--app", "root.yaml", "--only", "lost").Stderr, "lost: absent: no such file")
}

func TestAnAppThatIsFoundTwiceIsRenderedOnce(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": application("root", "path: apps"), "apps/web.yaml": application("web", "path: web"),
		"web/Chart.yaml": minimalChart, "web/templates/a.yaml": cm("a") + "{{ range until 300000 }}{{ $_ := sha256sum `a` }}{{ end }}",
	})
	o := f.run(0, "tree", "--app", ".", "--no-cache", "--loglevel", "info")
	// The second walk takes the render from memory, in well under 10 ms.
	f.shows(o.Stdout, `└── web .* (\d\d+ms|[\d.]+s)\n`)
	if n := strings.Count(o.Stderr, "helm template web"); n != 1 {
		t.Errorf("it was rendered %d times", n)
	}
}

func TestExplain(t *testing.T) {
	f := newFleet(t, map[string]string{
		"web/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "web/slipway.yaml": "helm:\n  valueFiles: [/values/prod.yaml]", "values/prod.yaml": "a: b",
		"web/templates/a.yaml": cm("a{{ len (lookup `v1` `Secret` `` ``) }}"), "web/templates/b.yaml": cm("b") + "data: {v: '{{ randAlpha 5 }}'}",
	})
	f.shows(f.run(0, "explain", "web", "-p", "helm.releaseName=shop").Stdout,
		"web +helm, as there is a chart", `helm.valueFiles +\[/values/prod.yaml\] +web/slipway.yaml:2`, "helm.releaseName +shop +--param",
		"ConfigMap/a0 +web/templates/a.yaml", "Files read\n +values/prod.yaml", "OutOfSync.*\n +web/templates/b.yaml calls randAlpha\n",
		"web/templates/a.yaml calls lookup\n", `manifest-generate-paths: \.;/values\n`)
}
