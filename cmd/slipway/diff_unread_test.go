package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// These tests hold diff to its promise: it never says "no change" about something that it did not look at.

const edited = `added ConfigMap \w+/b`

func (f testFleet) git(args ...string) { remote.Git(f, f.dir, args...) }

func TestDiffOnABranchThatAppsTrack(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web, targetRevision: production"), "web/a.yaml": cm("a")})
	f.git("update-ref", "refs/remotes/origin/production", "HEAD")
	f.git("checkout", "--quiet", "--detach")
	f.write(map[string]string{"web/b.yaml": cm("b"), "web/README.md": "text"})
	f.shows(f.diff(1).Stdout, edited)

	remote.Commit(t, f.dir, nil)
	f.shows(f.run(1, "diff", "origin/production", "--app", "root.yaml").Stdout, edited)
	f.write(map[string]string{"web/a.yaml": cm("c")})
	f.shows(f.run(0, "diff", "main", "--app", "root.yaml").Stderr,
		"web/b.yaml changed, but its directory is read at production by web",
		"web/a.yaml changed, but it is read at production by web, and that is not the branch under review")
	f.env = append(f.env, "GITHUB_BASE_REF=production")
	f.shows(f.run(1, "diff", "main", "--app", "root.yaml").Stdout, edited)
}

func TestDiffInAFork(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	files := map[string]string{"web/a.yaml": cm("a"), "web/kustomization.yaml": "resources: [a.yaml]"}
	web.Commit("upstream.git", files)
	url := web.URL + "/upstream.git"
	files["root.yaml"] = application("web", "path: web, repoURL: "+url)
	files["overlay/kustomization.yaml"] = "resources: ['" + url + "//web']"
	files["overlay.yaml"] = application("overlay", "path: overlay")
	f := newFleet(t, files)
	f.write(map[string]string{"web/a.yaml": cm("b")})
	f.shows(f.diff(0).Stderr, "web/a.yaml changed, but it is read from "+url+" by web; .* --repo-map "+url+`=\.`)
	f.shows(f.diff(1, "--repo-map", url+"=.").Stdout, edited)
	f.git("remote", "add", "upstream", url)
	f.shows(f.run(0, "diff", "HEAD", "--app", "overlay.yaml").Stderr, "may be read by overlay, where this repository is fetched by its URL")
}

// files returns each changed file of a report, as "NAME GROUP".
func (f testFleet) files(o testenv.Outcome) string {
	f.Helper()
	var report struct {
		Files []struct{ Name, Group string }
	}
	testenv.Must(f, json.Unmarshal([]byte(o.Stdout), &report))
	return fmt.Sprint(report.Files)
}

func TestEveryChangedFileIsAccountedFor(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web") + application("pinned", "path: pinned, targetRevision: v1") +
			application("other", "path: other, plugin: {name: other}") + application("db", "path: db"),
		"web/a.yaml": cm("a"), "db/a.yaml": cm("a"), "pinned/a.yaml": cm("a"), "other/a.txt": "a",
		"spare/touched.yaml": cm("t"), "spare/gone.yaml": cm("g"),
	})
	f.git("tag", "v1")
	f.write(map[string]string{"README.md": "Text.", "spare/touched.yaml": cm("t")})
	testenv.Must(t, os.Remove(filepath.Join(f.dir, "spare/gone.yaml")))
	if o := f.diff(0); o.Stdout != "" || !strings.Contains(o.Stderr, "README.md, spare/gone.yaml changed, but no app reads them") {
		t.Errorf("got %+v", o)
	}

	f.write(map[string]string{"web/a.yaml": cm("b"), "db/a.yaml": cm("b"), "pinned/a.yaml": cm("b"), "other/a.txt": "b"})
	const want = "[{README.md unread} {db/a.yaml notExamined} {other/a.txt notExamined} {pinned/a.yaml readElsewhere} " +
		"{spare/gone.yaml unread} {web/a.yaml compared}]"
	if got := f.files(f.diff(2, "-o", "json", "--exclude", "db")); got != want {
		t.Errorf("got %s", got)
	}
	for _, format := range []string{"text", "markdown", "html"} {
		f.shows(f.diff(2, "-o", format, "--full").Stdout, "may belong to other, which could not be examined", "read at v1 by pinned", "README.md")
		f.shows(f.diff(2, "-o", format, "--full").Stdout, "read by web")
	}
}

func TestDiffOfTheRoots(t *testing.T) {
	f := newFleet(t, map[string]string{"a.yaml": application("a", "path: a"), "root.yaml": application("root", "path: b"), "a/a.yaml": cm("a"), "b/a.yaml": cm("a")})
	f.write(map[string]string{"a/b.yaml": cm("b"), "root.yaml": strings.Replace(application("root", "path: b"), "spec: {", "spec: {syncPolicy: {automated: {prune: true}}, ", 1)})
	f.shows(f.run(1, "diff", "HEAD", "--app", "a.yaml", "--app", "root.yaml").Stdout, `changed Application argocd/root \(root.yaml\)`, `\+ +prune: true`, edited)
	o := testenv.Run(t, f.dir, f.env, "sh", "-c", `"$0" diff HEAD --app - < root.yaml`, testenv.Binary(t))
	f.shows(o.Stderr, "standard input has no earlier side")
	f.write(map[string]string{"a.yaml": application("a", "path: a") + "["})
	f.shows(f.run(2, "diff", "HEAD", "--app", "a.yaml", "--app", "root.yaml").Stdout, "a.yaml, in the working tree", "prune: true", "0 deleted")
}

func TestDiffOfAHydratedApp(t *testing.T) {
	hydrated := func(name, dry, sync string) string {
		return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {destination: {name: in-cluster, namespace: shop}, sourceHydrator: {drySource: {%s, targetRevision: HEAD, path: dry}, syncSource: {%s, path: out}}}}\n", name, dry, sync)
	}
	f := newFleet(t, map[string]string{"dry/a.yaml": cm("a"), "out/a.yaml": cm("a"), "root.yaml": hydrated("dry", "repoURL: "+fleetURL, "targetBranch: env/prod") +
		hydrated("synced", "repoURL: 'https://git.example/other'", "targetBranch: main, repoURL: "+fleetURL)})
	f.write(map[string]string{"dry/b.yaml": cm("b"), "out/c.yaml": cm("c")})
	f.shows(f.diff(1, "--offline").Stdout, `shop/b \(dry\)`, `shop/c \(synced\)`)
}

func TestDiffSeesWhatGitStatusDoesNot(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a")})
	for _, mark := range []string{"assume-unchanged", "skip-worktree"} {
		f.write(map[string]string{"web/a.yaml": cm("a")})
		f.git("update-index", "--"+mark, "web/a.yaml")
		f.write(map[string]string{"web/a.yaml": cm("b")})
		f.shows(f.diff(1).Stdout, edited)
		f.git("update-index", "--no-"+mark, "web/a.yaml")
	}
}

func TestDiffThroughALink(t *testing.T) {
	chart := func(name string) map[string]string {
		return map[string]string{name + "/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", name + "/templates/a.yaml": cm("{{ .Release.Name }}") + "data: {v: " + name + "}"}
	}
	f := newFleet(t, chart("v1"))
	testenv.Output(t, f.dir, nil, "ln", "-s", "v1", "prod")
	remote.Commit(t, f.dir, chart("v2"))
	testenv.Output(t, f.dir, nil, "ln", "-sfn", "v2", "prod")
	f.shows(f.run(1, "diff", "HEAD", "prod").Stdout, `changed ConfigMap default/prod \(prod\)`, `-  v: v1\n\+  v: v2`)
}

func TestDiffDoesNotSeeIgnoredFiles(t *testing.T) {
	f := newFleet(t, map[string]string{
		".gitignore": "*.tgz", "root.yaml": application("web", "path: web"),
		"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}",
		"lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0}", "lib/templates/a.yaml": cm("a"),
	})
	f.write(map[string]string{"web/charts/lib-1.0.0.tgz": string(remote.Chart("lib", "1.0.0", nil)), "lib/templates/b.yaml": cm("b")})
	f.shows(f.diff(1).Stdout, edited, "0 deleted, 0 changed, 1 added")
	f.shows(f.run(1, "diff", "HEAD", "web").Stdout, edited, "0 deleted, 0 changed, 1 added")
}
