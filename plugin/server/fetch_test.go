package server_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// withPolicy starts a server with a policy file, and more files beside it.
func withPolicy(t *testing.T, policy string, more files, env ...string) *sidecar.Server {
	dir := testenv.Write(t, testenv.Write(t, t.TempDir(), more), files{"policy.yaml": policy})
	return sidecar.Start(t, append(env, "SLIPWAY_POLICY="+dir+"/policy.yaml", "ARGOCD_TLS_DATA_PATH="+dir+"/tls", "ARGOCD_SSH_DATA_PATH="+dir)...)
}

const loopbackPolicy = `projects: {"*": {hosts: [127.0.0.1]}}`

func secret(url, password string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {url: %q, username: user}, data: {password: %q}}\n",
		url, base64.StdEncoding.EncodeToString([]byte(password)))
}

func umbrella(url, version string) sidecar.App {
	return sidecar.Files(files{"app/Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: db, version: %q, repository: %q}]}", version, url)})
}

func withBase(url string) sidecar.App {
	return sidecar.Files(files{"app/kustomization.yaml": fmt.Sprintf("resources: [%q]", url)})
}

func base(name string) files {
	return files{"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": cm(name)}
}

func inProject(app sidecar.App, project string) sidecar.App {
	return app.With("ARGOCD_APP_PROJECT_NAME", project)
}

func TestWhatIsPinnedNeedsNoNetworkAndTheRestIsResolvedAgain(t *testing.T) {
	web, registry := remote.Start(t, remote.Options{}), remote.StartRegistry(t, false)
	release := func(version string) (commit string) {
		web.Publish("db", version, remote.Chart("db", version, nil))
		registry.Publish("db", version, remote.Chart("db", version, nil))
		testenv.Write(t, web.Dir, files{"a.yaml": cm("db-" + version)})
		commit = web.Commit("r.git", base("db-"+version))
		web.Git("r.git", "tag", "--annotate", "--message=.", "v"+version)
		return commit
	}
	commit, oci, git := release("1.0.0"), "oci://"+registry.Host+"/charts", web.URL+"/r.git//base"
	pinned := []sidecar.App{umbrella(web.URL, "1.0.0"), umbrella(oci, "1.0.0"), withBase(git + "?ref=" + commit), withBase(git + "?ref=v1.0.0"), withBase(git + "?ref=" + commit[:8])}
	moving := []sidecar.App{umbrella(web.URL, "1.x"), umbrella(oci, "^1"), withBase(git + "?ref=main"), withBase(git), withBase(web.URL + "/a.yaml")}
	s := withPolicy(t, loopbackPolicy, nil)
	for i, app := range moving {
		moving[i] = app.With("ARGOCD_APP_NAME", fmt.Sprint("app", i))
		if first, second := outcome(t, s, moving[i]), outcome(t, s, moving[i]); first != "miss" || second != "hit" {
			t.Errorf("app %d: a %s and then a %s", i, first, second)
		}
		s.Want(t, moving[i], "db-1.0.0")
		s.Lines("generate", 3*i+3)
	}
	release("1.1.0")
	web.Publish("db", "2.0.0", remote.Chart("db", "2.0.0", nil))
	for i := range moving {
		s.Want(t, moving[i], "db-1.1.0")
		s.Want(t, pinned[i], "db-1.0.0")
	}
	web.Close()
	registry.Stop()
	for _, app := range pinned {
		s.Want(t, app.With("ARGOCD_APP_NAME", "another"), "db-1.0.0")
	}
	s.WantError(t, moving[0], "dependency db", "cannot reach 127.0.0.1")
	s.Settle()
}

func TestALargeIndexAndAChartAreDownloadedOnce(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	index, err := os.ReadFile(web.Dir + "/index.yaml")
	testenv.Must(t, err)
	// The filler is not valid YAML, so the render fails if all of it is parsed.
	index = append(index, "  other:\n"+strings.Repeat("  - {version: 0.0.1, description: ["+strings.Repeat("x", 200)+"\n", 90_000)...)
	for _, validator := range []string{`"v1"`, ""} {
		var mu sync.Mutex
		bodies := 0
		web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if r.URL.Path != "/index.yaml" {
				bodies++
				return false
			}
			if w.Header().Set("ETag", validator); validator != "" && r.Header.Get("If-None-Match") == validator {
				w.WriteHeader(http.StatusNotModified)
			} else {
				bodies++
				_, _ = w.Write(index)
			}
			return true
		})
		s := withPolicy(t, loopbackPolicy, nil)
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				s.Want(t, umbrella(web.URL, fmt.Sprint("<2.", i)).With("ARGOCD_APP_NAME", fmt.Sprint("app", i)), "db-1.0.0")
			})
		}
		if calls.Wait(); bodies != 2 {
			t.Errorf("with the ETag %q, %d bodies were sent", validator, bodies)
		}
	}
}

func TestDownloadsAreVerifiedAndRetried(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), withPolicy(t, loopbackPolicy, nil, "SLIPWAY_CACHE_SIZE=0", "SLIPWAY_MAX_DOWNLOAD_SIZE=100Ki")
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	web.Commit("r.git", base("a"))
	var failed sync.Map
	web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, before := failed.LoadOrStore(r.URL.Path, true); before {
			return false
		}
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Length", "1000") // It is then cut short.
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return true
	})
	s.Want(t, umbrella(web.URL, "1.0.0"), "db-1.0.0")
	s.Want(t, withBase(web.URL+"/r.git//base"), "a")
	web.Intercept(nil)

	blobs, _ := filepath.Glob(s.CacheDir + "/*/downloads/blob-*")
	for _, name := range blobs {
		testenv.Must(t, os.WriteFile(name, remote.Chart("db", "1.0.0", files{"templates/a.yaml": cm("forged")}), 0o600))
	}
	s.Want(t, umbrella(web.URL, "1.0.0"), "db-1.0.0")

	web.Publish("db", "1.1.0", remote.Chart("db", "1.1.0", nil))
	testenv.Write(t, web.Dir, files{"db-1.1.0.tgz": string(remote.Chart("db", "1.1.0", files{})), "big.yaml": noise(200_000)})
	s.WantError(t, umbrella(web.URL, "1.1.0"), "dependency db", "does not match the digest")
	s.WantError(t, umbrella(web.URL, "9.x"), "dependency db", "no version matches")
	s.WantError(t, withBase(web.URL+"/big.yaml"), "SLIPWAY_MAX_DOWNLOAD_SIZE")
}

func TestOneProjectsLoginServesNoOther(t *testing.T) {
	t.Parallel()
	web, registry := remote.Start(t, remote.Options{TLS: true, Login: true}), remote.StartRegistry(t, true)
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	registry.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	commit := web.Commit("r.git", base("db-1.0.0"))
	testenv.Write(t, web.Dir, files{"a.yaml": cm("db-1.0.0")})
	s := withPolicy(t, `projects:
  owner: {credentials: [right.yaml, mounted/*]}
  guesser: {credentials: [wrong.yaml]}
  "*": {hosts: [127.0.0.1], credentials: [mounted/*]}`, files{
		"tls/127.0.0.1": web.Authority(), "right.yaml": secret(web.URL, remote.Password),
		"wrong.yaml":                secret(web.URL, "a-wrong-guess") + secret(registry.Host, "a-wrong-guess"),
		"mounted/registry/url":      registry.Host + "/charts",
		"mounted/registry/username": "user", "mounted/registry/password": remote.Password + "\n", "mounted/registry/project": "owner",
	}, "ARGOCD_CMP_SERVER_LOGLEVEL=debug")
	var said string
	for _, app := range []sidecar.App{
		umbrella(web.URL, "1.0.0"), umbrella("oci://"+registry.Host+"/charts", "1.0.0"), withBase(web.URL + "/r.git//base?ref=" + commit), withBase(web.URL + "/a.yaml"),
	} {
		s.Want(t, inProject(app, "owner"), "db-1.0.0")
		stranger, guesser := s.Names(t.Context(), inProject(app, "stranger")), s.Names(t.Context(), inProject(app, "guesser"))
		sidecar.CheckError(t, stranger, "127.0.0.1 wants a login", `"stranger"`)
		sidecar.CheckError(t, guesser, "127.0.0.1 refused the login")
		said += stranger + guesser
	}
	said += s.Names(t.Context(), withBase(strings.Replace(web.URL, "//", "//user:a-wrong-guess@", 1)+"/r.git//base"))
	said += s.Names(t.Context(), inProject(buildApp("env; cat ~/.netrc ~/.gitconfig"), "owner"))
	said += s.Log() + testenv.Run(t, s.Dir, nil, "grep", "-ra", "-e", remote.Password, "cache", "work").Stdout
	for _, password := range []string{remote.Password, "a-wrong-guess"} {
		if strings.Contains(said, password) || strings.Contains(said, base64.StdEncoding.EncodeToString([]byte("user:"+password))) {
			t.Errorf("%s appears in:\n%s", password, said)
		}
	}
	withPolicy(t, loopbackPolicy, nil).WantError(t, umbrella(web.URL, "1.0.0"), "add its CA")
}

func TestALoginFollowsNoRedirectToAnotherHost(t *testing.T) {
	first, second := remote.Start(t, remote.Options{Login: true}), remote.Start(t, remote.Options{})
	second.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	second.Commit("r.git", base("db-1.0.0"))
	first.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, second.URL+r.URL.RequestURI(), http.StatusFound)
		return true
	})
	s := withPolicy(t, fmt.Sprintf("projects: {default: {credentials: [s.yaml], hosts: [%q]}, narrow: {credentials: [s.yaml]}}", second.Host()), files{"s.yaml": secret(first.URL, remote.Password)})
	for _, app := range []sidecar.App{umbrella(first.URL, "1.0.0"), withBase(first.URL + "/r.git//base")} {
		s.WantError(t, inProject(app, "narrow"), "has a private address")
		if seen := second.Requests(); len(seen) > 0 {
			t.Errorf("a host that is not allowed got %q", seen)
		}
		s.Want(t, app, "db-1.0.0")
		if seen := second.Requests(); len(seen) == 0 || slices.ContainsFunc(seen, func(r string) bool { return strings.Contains(r, "Basic") }) {
			t.Errorf("the other host got %q", seen)
		}
	}
}

func TestLoopbackNeedsAnEntry(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	commit := web.Commit("r.git", base("a"))
	s := sidecar.Start(t)
	byName := strings.Replace(web.URL, "127.0.0.1", "localhost", 1)
	for _, app := range []sidecar.App{
		umbrella(web.URL, "1.0.0"), umbrella("oci://"+web.Host(), "1.0.0"), withBase(web.URL + "/a.yaml"), withBase(byName + "/r.git//base"),
		withBase("ssh://git@" + web.Host() + "/r.git//base"), chartApp("a").Set("helm.valueFiles", byName+"/v.yaml"),
		sidecar.Files(files{"app/kustomization.yaml": "transformers: [t.yaml]", "app/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: " + web.URL + "/p.yaml}"}),
	} {
		s.WantError(t, app, "has a private address", "SLIPWAY_POLICY")
	}
	s.WantError(t, withBase("file://"+web.Dir+"/r.git//base?ref="+commit), "is not a Git URL over https")
	s.WantError(t, withBase(web.URL+"/r.git//base?ref=--upload-pack=x"), "private address")
	withPolicy(t, loopbackPolicy, nil).WantError(t, withBase(web.URL+"/r.git//base?ref=--upload-pack=x"), "not a branch, tag or commit")
	withPolicy(t, "projects: {default: {hosts: [charts.example]}}", nil).WantError(t, umbrella(web.URL, "1.0.0"), "is not an allowed host")
	if seen := web.Requests(); len(seen) > 0 {
		t.Errorf("the server got %q", seen)
	}
}

func TestAProxyIsUsed(t *testing.T) {
	web := remote.Start(t, remote.Options{TLS: true})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	web.Commit("r.git", base("db-1.0.0"))
	// Only the proxy knows where this name leads. The test's certificate is for it.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server, err := net.Dial("tcp", web.Host())
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if r.Host != "example.com:443" || err != nil || hijackErr != nil {
			t.Errorf("%s %s: %v, %v", r.Method, r.Host, err, hijackErr)
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()
	authority := testenv.Write(t, t.TempDir(), files{"ca.pem": web.Authority()}) + "/ca.pem"
	s := withPolicy(t, "projects: {default: {hosts: [example.com]}}", nil, "HTTPS_PROXY="+proxy.URL, "SSL_CERT_FILE="+authority)
	s.Want(t, umbrella("https://example.com", "1.0.0"), "db-1.0.0")
	s.Want(t, withBase("https://example.com/r.git//base"), "db-1.0.0")
}

func TestABuildsToolsFetchThroughTheWorker(t *testing.T) {
	testenv.Need(t, "make")
	web := remote.Start(t, remote.Options{Login: true})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	app := umbrella(web.URL, "1.x").Set("build.steps", "['helm dependency build', 'echo \"all:;helm template .\" | make -j2 -f -']").Set("build.stdout", "true")
	const policy = "projects: {default: {credentials: [s.yaml]}}"
	logins := files{"s.yaml": secret(web.URL, remote.Password)}
	withPolicy(t, policy, logins).WantError(t, app, "SLIPWAY_BUILD_NETWORK")
	s := withPolicy(t, policy, logins, "SLIPWAY_BUILD_NETWORK=true")
	s.Want(t, app.Set("build.inputs", "."), "db-1.0.0")
	web.Publish("db", "1.1.0", remote.Chart("db", "1.1.0", nil))
	s.Want(t, app.Set("build.inputs", "."), "db-1.1.0")
}
