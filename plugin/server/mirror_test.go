package server_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// push commits to a repository of the server, and returns the request for that commit.
func push(web *remote.Server, name string, changes files) sidecar.App {
	return sidecar.Marker(web.URL+"/"+name, web.Commit(name, changes))
}

func appNamed(name string) files { return files{"app/a.yaml": cm(name)} }

// countFetches returns how many conversations Git has begun since the last call.
func countFetches(web *remote.Server) (n int) {
	for _, request := range web.Requests() {
		if strings.Contains(request, "/info/refs") {
			n++
		}
	}
	return n
}

// withLogin adds the login as Argo CD provides it.
func withLogin(app sidecar.App, password string) sidecar.App {
	return app.With("ARGOCD_GIT_AUTH_HEADER", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("user:"+password)))
}

// mirrorDirs returns the clones on disk.
func mirrorDirs(t *testing.T, s *sidecar.Server) []string {
	dirs, err := filepath.Glob(s.CacheDir + "/*/run-*/mirror-*")
	testenv.Must(t, err)
	return dirs
}

func TestAMarkerIsAnsweredFromExactlyItsCommit(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), withMetrics(t)
	first, second := push(web, "r.git", appNamed("first")), push(web, "r.git", appNamed("second"))
	push(web, "r.git", appNamed("third"))

	// There is no policy, so no other request could reach this host.
	s.Want(t, second, "second")
	s.Want(t, first, "first")
	s.Want(t, second, "second")
	if n := countFetches(web); n != 2 {
		t.Errorf("two commits took %d fetches", n)
	}
	if line := s.Lines("generate", 1)[0]; line.Files != "mirror" {
		t.Errorf("the log says %+v", line)
	}
	if history := remote.Git(t, mirrorDirs(t, s)[0], "rev-list", "--all", "--count"); history != "2" {
		t.Errorf("the mirror holds %s commits", history)
	}
	awaitMetric(t, s, `slipway_mirror_fetches_total{outcome="ok"} 2`)
	awaitMetric(t, s, `slipway_mirror_repositories 1`)
	if metric(t, s, "slipway_mirror_bytes") == 0 || metric(t, s, `slipway_phase_seconds_count{method="generate",phase="fetch"}`) != 2 {
		t.Error(scrape(t, s))
	}
	s.WantError(t, first.At("absent"), "absent: no such file or directory")

	// The app's own server is allowed for the mirror, and for nothing that the repository asks for.
	withRemoteBase := push(web, "r.git", files{"other/kustomization.yaml": fmt.Sprintf("resources: [%q]", web.URL+"/r.git//app")})
	s.WantError(t, withRemoteBase.At("other"), "has a private address")
}

func TestManyAppsAndProjectsShareOneFetch(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	app := push(web, "r.git", appNamed("a"))
	var answers []<-chan string
	for i := range 30 {
		request := inProject(withLogin(app, "any"), fmt.Sprint("project", i%3)).With("ARGOCD_APP_NAME", fmt.Sprint("app", i))
		answers = append(answers, inBackground(func() string { return s.Names(t.Context(), request) }))
	}
	for _, answer := range answers {
		if got := <-answer; got != "a" {
			t.Error(got)
		}
	}
	if n := countFetches(web); n != 1 {
		t.Errorf("one commit took %d fetches", n)
	}
}

func TestTheRevisionOfAMarker(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	older := web.Commit("r.git", appNamed("older"))
	app := push(web, "r.git", appNamed("a"))
	commit := app.Env["ARGOCD_APP_REVISION"]
	web.Git("r.git", "tag", "--annotate", "--message=.", "v1")
	at := func(revision string) sidecar.App { return app.With("ARGOCD_APP_REVISION", revision) }

	s.Want(t, at(commit[:7]), "a")
	s.Want(t, at(web.Git("r.git", "rev-parse", "v1")), "a")
	s.WantError(t, at(older), "names the revision "+older[:12]+", but Argo CD has checked out "+commit[:12])
	// An upload of local files, a chart and an OCI artifact can each hold a .git/HEAD that Argo CD did not write.
	for _, revision := range []string{"streamed", "1.2.3", "sha256:" + commit, "--upload-pack=true"} {
		s.WantError(t, at(revision), "is not a Git commit that Argo CD has checked out")
	}
	s.WantError(t, app.Without("ARGOCD_APP_SOURCE_REPO_URL"), "names no repository")
	s.WantError(t, app.With("ARGOCD_APP_SOURCE_REPO_URL", "ext::sh -c true"), "is not a Git URL")

	form, err := sidecar.Call(t.Context(), s.GetParametersAnnouncement, app.Without("ARGOCD_APP_REVISION", "ARGOCD_APP_PROJECT_NAME"))
	if err != nil || len(form.GetFields()) == 0 {
		t.Errorf("the form is %v: %v", form, err)
	}
}

func TestAMirrorLogsIn(t *testing.T) {
	web := remote.Start(t, remote.Options{TLS: true, Login: true})
	const policy = `projects: {shop: {credentials: [right]}, careless: {credentials: [wrong]}, closed: {hosts: [other.example]}}`
	s := withPolicy(t, policy, files{
		"right": secret(web.URL, remote.Password), "wrong": secret(web.URL, "wrong"), "tls/127.0.0.1": web.Authority(),
	})
	app := push(web, "r.git", appNamed("a"))
	s.WantError(t, app, "cannot fetch the commit", "127.0.0.1 wants a login", "SLIPWAY_POLICY", "--provide-git-creds")
	s.WantError(t, inProject(app, "careless"), "127.0.0.1 refused the login")
	s.Want(t, inProject(app, "shop"), "a")

	app = inProject(push(web, "r.git", appNamed("b")), "closed")
	s.WantError(t, withLogin(app, "wrong"), "127.0.0.1 refused the login")
	s.Want(t, withLogin(app, remote.Password), "b")

	app = push(web, "r.git", appNamed("c"))
	s.Want(t, app.With("ARGOCD_APP_SOURCE_REPO_URL", "https://user:"+remote.Password+"@"+web.Host()+"/r.git"), "c")
	grep := testenv.Run(t, s.Dir, nil, "grep", "-rl", remote.Password, ".")
	if grep.Stdout != "" || strings.Contains(s.Log(), remote.Password) {
		t.Errorf("the password is in the log, or in %s", grep.Stdout)
	}
}

// addSubmodule commits a link to the head of another repository.
func addSubmodule(web *remote.Server, name, dir, url, commit string) sidecar.App {
	web.Git(name, "config", "--file", ".gitmodules", "submodule."+dir+".path", dir)
	web.Git(name, "config", "--file", ".gitmodules", "submodule."+dir+".url", url)
	web.Git(name, "add", ".gitmodules")
	web.Git(name, "update-index", "--add", "--cacheinfo", "160000,"+commit+","+dir)
	web.Git(name, "commit", "--quiet", "--message=.")
	return sidecar.Marker(web.URL+"/"+name, web.Git(name, "rev-parse", "HEAD"))
}

func TestAMirrorGivesNothingThatArgoCDDidNotSend(t *testing.T) {
	private, public := remote.Start(t, remote.Options{Login: true}), remote.Start(t, remote.Options{})
	const policy = `projects: {owner: {credentials: [login]}, guest: {hosts: [127.0.0.1]}}`
	s := withPolicy(t, policy, files{"login": secret(private.URL, remote.Password)})
	owned := inProject(push(private, "r.git", appNamed("secret")), "owner")
	commit := owned.Env["ARGOCD_APP_REVISION"]
	s.Want(t, owned, "secret")

	public.Commit("own.git", files{"base/kustomization.yaml": fmt.Sprintf("resources: [%q]", private.URL+"/r.git//app?ref="+commit)})
	linking := addSubmodule(public, "own.git", "lib", private.URL+"/r.git", commit)
	s.Want(t, inProject(linking, "owner").At("lib/app"), "secret")
	s.WantError(t, inProject(linking, "guest").At("lib/app"), "the submodule lib", "wants a login")
	s.WantError(t, inProject(linking, "other").At("lib/app"), "the submodule lib", "has a private address")
	s.WantError(t, inProject(linking, "guest").At("base"), "wants a login")
	s.WantError(t, inProject(sidecar.Marker(public.URL+"/own.git", commit), "guest"), "the server has no such commit")

	local := addSubmodule(public, "own.git", "local", "file://"+mirrorDirs(t, s)[0], commit)
	s.WantError(t, inProject(local, "guest").At("local/app"), "the submodule local", "is not a Git URL over https, http, ssh")
	public.Commit("build.git", files{"app/slipway.yaml": fmt.Sprintf("build: {steps: [%q]}", "cat "+mirrorDirs(t, s)[0]+"/HEAD")})
	got := s.Names(t.Context(), push(public, "build.git", nil))
	if !strings.Contains(got, "exit status 1") || strings.Contains(got, "ref: ") {
		t.Errorf("a build that reads a mirror gives %s", got)
	}
}

func TestSubmodulesAreFetchedWhenTheyAreRead(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	inner := web.Commit("group/inner.git", files{"a.yaml": cm("inner")})
	web.Commit("group/outer.git", files{"a.yaml": cm("outer")})
	outer := addSubmodule(web, "group/outer.git", "deep", "../inner.git", inner).Env["ARGOCD_APP_REVISION"]
	web.Commit("r.git", files{"app/a.yaml": cm("top"), "app/slipway.yaml": "directory: {recurse: true}", "plain/a.yaml": cm("plain")})
	addSubmodule(web, "r.git", "gone", "../gone.git", inner)
	app := addSubmodule(web, "r.git", "app/lib", "../group/outer.git", outer)

	s.Want(t, app.At("plain"), "plain")
	if n := countFetches(web); n != 1 {
		t.Errorf("an app that reads no submodule took %d fetches", n)
	}
	s.Want(t, app, "top outer inner")
	s.WantError(t, app.At("gone"), "the submodule gone: cannot fetch the commit")
	sidecar.Start(t, "ARGOCD_GIT_MODULES_ENABLED=false").Want(t, app, "top")
}

func TestWhatAMirrorCannotReproduceIsAnErrorToRead(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 12\n"
	generator := "configMapGenerator: [{name: g, files: [data]}]\ngeneratorOptions: {disableNameSuffixHash: true}"
	app := push(web, "r.git", files{
		".gitattributes": "lfs/data filter=lfs -text\ncrypt/data filter=git-crypt\nsmall/data filter=lfs\n",
		"app/a.yaml":     cm("a"), "app/logo.png": pointer,
		"lfs/kustomization.yaml": generator, "lfs/data": pointer,
		"crypt/kustomization.yaml": generator, "crypt/data": "\x00GITCRYPT",
		"small/kustomization.yaml": generator, "small/data": "committed before the rule",
		"build/slipway.yaml": "build: {steps: [cp a.in a.yaml]}", "build/a.in": cm("built"),
	})
	s.Want(t, app, "a")
	s.Want(t, app.At("small"), "g")
	s.WantError(t, app.At("lfs"), "lfs/data: is stored in Git LFS")
	s.WantError(t, app.At("crypt"), "crypt/data: has a filter in .gitattributes")
	s.WantError(t, app.At("build"), "app/logo.png: is stored in Git LFS", "build.inputs")
	s.Want(t, app.At("build").Set("build.inputs", "."), "built")
}

func TestACacheHitReadsNoFile(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	wantOutcome := func(app sidecar.App, want string) {
		t.Helper()
		if got := outcome(t, s, app); got != want {
			t.Errorf("got a %s, want a %s", got, want)
		}
	}
	wantOutcome(push(web, "r.git", appNamed("a")), "miss")
	wantOutcome(push(web, "r.git", files{"other/b.yaml": cm("b")}), "hit")
	wantOutcome(push(web, "r.git", files{"app/b.yaml": cm("b")}), "miss")
	wantOutcome(push(web, "r.git", files{"app/b.yaml": cm("c")}), "miss")
	app := push(web, "r.git", files{".gitattributes": "*.yaml eol=crlf"})
	wantOutcome(app, "miss")

	// The converted files are the mirror's only loose blobs. Without them, reading the app's files would make it fetch again.
	dir := mirrorDirs(t, s)[0]
	converted := "refs/trees/" + app.Env["ARGOCD_APP_REVISION"]
	for _, id := range strings.Fields(remote.Git(t, dir, "rev-parse", converted+":app/a.yaml", converted+":app/b.yaml")) {
		testenv.Must(t, os.Remove(filepath.Join(dir, "objects", id[:2], id[2:])))
	}
	web.Requests()
	wantOutcome(app, "hit")
	if requests := web.Requests(); len(requests) > 0 || !slices.Equal(mirrorDirs(t, s), []string{dir}) {
		t.Errorf("the hit made the requests %v", requests)
	}
	s.Want(t, app.Set("cache", "false"), "a c")
	if countFetches(web) != 1 {
		t.Error("a render did not need the files either")
	}
}

func TestManyObjectsComeInLists(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	repository := files{"app/a.jsonnet": `[
		{apiVersion: 'v1', kind: 'K', metadata: {name: 'n' + i}, text: std.repeat('x', 1000)} + (if i == 7 then {items: null} else {})
		for i in std.range(1, 600)]`}
	want, err := s.Generate(t.Context(), sidecar.Files(repository))
	testenv.Must(t, err)
	elements, err := s.Generate(t.Context(), push(web, "r.git", repository))
	testenv.Must(t, err)
	var got []string
	for _, element := range elements {
		var list struct{ Items []json.RawMessage }
		testenv.Must(t, json.Unmarshal([]byte(element), &list))
		if list.Items == nil {
			got = append(got, element)
		}
		for _, item := range list.Items {
			got = append(got, string(item))
		}
	}
	if len(want) != 600 || !slices.Equal(got, want) || len(elements) != 5 || elements[1] != want[6] {
		t.Errorf("%d elements hold %d objects; the archive gives %d", len(elements), len(got), len(want))
	}
}

func TestALaterCommitBringsOnlyWhatHasChanged(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), withMetrics(t)
	s.Want(t, push(web, "r.git", sized("a", 500)), "a")
	before := metric(t, s, "slipway_mirror_bytes")
	web.Commit("r.git", files{"passing": noise(500 << 10)})
	s.Want(t, push(web, "r.git", files{"passing": "", "app/a.yaml": cm("b")}), "b")
	if growth := metric(t, s, "slipway_mirror_bytes") - before; growth <= 0 || growth > 50<<10 {
		t.Errorf("the mirror grew by %.0f bytes", growth)
	}
}
