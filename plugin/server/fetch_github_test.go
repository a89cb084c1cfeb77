package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const loginPolicy = `projects: {stranger: {hosts: [127.0.0.1]}, "*": {credentials: [login.yaml]}}`

func secretWith(keys files) string {
	data, _ := json.Marshal(keys) // Strings always encode.
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: %s}\n", data)
}

// appLogin returns the files for loginPolicy, with more keys in the Secret.
func appLogin(hub *remote.GitHub, more files) files {
	keys := files{
		"url": hub.Web.URL, "githubAppID": remote.GitHubAppID, "githubAppPrivateKey": hub.PrivateKey,
		"githubAppEnterpriseBaseUrl": hub.API.URL + "/api/v3/",
	}
	maps.Copy(keys, more)
	return files{"login.yaml": secretWith(keys), "tls/127.0.0.1": hub.Web.Authority()}
}

// startGitHub returns a GitHub with the repository acme/r.git, and an app that takes its branch and so always connects.
func startGitHub(t *testing.T) (*remote.GitHub, sidecar.App) {
	hub := remote.StartGitHub(t, "Acme")
	hub.Web.Commit("acme/r.git", base("a"))
	return hub, withBase(hub.Web.URL + "/acme/r.git//base?ref=main")
}

func wantCounts(t *testing.T, hub *remote.GitHub, tokens, refusals int) {
	t.Helper()
	if gotTokens, gotRefusals := hub.Counts(); gotTokens != tokens || gotRefusals != refusals {
		t.Errorf("%d tokens and %d refusals, want %d and %d", gotTokens, gotRefusals, tokens, refusals)
	}
}

// wantNoLeak searches what was said, the log, and all the server's files.
func wantNoLeak(t *testing.T, s *sidecar.Server, said string, secrets []string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(said+s.Log(), secret) {
			t.Errorf("%s appears in:\n%s%s", secret, said, s.Log())
		}
		if found := testenv.Run(t, s.Dir, nil, "grep", "-ralF", "-e", secret, "cache", "work").Stdout; found != "" {
			t.Errorf("%s appears in %s", secret, found)
		}
	}
}

func TestOneGitHubTokenServesAllTheWorkersOfAProject(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	s := withPolicy(t, loginPolicy, appLogin(hub, files{"githubAppInstallationID": "1"}))
	var calls sync.WaitGroup
	for i := range 12 {
		name := fmt.Sprint("file", i)
		testenv.Write(t, hub.Web.Dir, files{"acme/" + name + ".yaml": cm(name)})
		calls.Go(func() { s.Want(t, withBase(hub.Web.URL+"/acme/"+name+".yaml").With("ARGOCD_APP_NAME", name), name) })
	}
	s.Want(t, app, "a")
	calls.Wait()
	wantCounts(t, hub, 1, 0)
	if asked := hub.API.Requests(); len(asked) != 1 {
		t.Errorf("the API got %d requests", len(asked))
	}

	s.Want(t, inProject(app, "other"), "a")
	wantCounts(t, hub, 2, 0)
	s.WantError(t, inProject(app, "stranger"), "wants a login")
	s.WantError(t, withBase(hub.API.URL+"/api/v3/a.yaml"), "has a private address")
}

func TestAnInstallationIsFoundByTheRepositorysOwner(t *testing.T) {
	t.Parallel()
	accounts := slices.Concat([]string{"Acme"}, slices.Repeat([]string{"filler"}, 120), []string{"zeta"})
	hub := remote.StartGitHub(t, accounts...)
	s := withPolicy(t, loginPolicy, appLogin(hub, nil))
	for _, owner := range []string{"acme", "zeta", "acme"} {
		hub.Web.Commit(owner+"/r.git", base(owner))
		s.Want(t, withBase(hub.Web.URL+"/"+owner+"/r.git//base"), owner)
	}
	s.WantError(t, withBase(hub.Web.URL+"/nobody/r.git//base"), "login.yaml", `GitHub App 4242: it is not installed for the account "nobody"`)
	s.WantError(t, withBase(hub.Web.URL+"/r.git//base"), "set githubAppInstallationID")
	wantCounts(t, hub, 2, 0)
}

func TestAGitHubTokenIsRenewedBeforeItExpires(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	s := withPolicy(t, loginPolicy, appLogin(hub, nil))
	hub.SetLifetime(8 * time.Second)
	s.Want(t, app, "a")
	sidecar.Eventually(t, "a second token", func() bool {
		time.Sleep(200 * time.Millisecond)
		if got := outcome(t, s, app); got != "hit" {
			t.Fatalf("a %s:\n%s", got, s.Log())
		}
		tokens, _ := hub.Counts()
		return tokens > 1
	})
	wantCounts(t, hub, 2, 0)
}

func TestARefusedGitHubTokenIsRenewedOnce(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	testenv.Write(t, hub.Web.Dir, files{"acme/a.yaml": cm("a")})
	s := withPolicy(t, loginPolicy, appLogin(hub, files{"githubAppInstallationID": "1"}))
	for i, app := range []sidecar.App{inProject(app, "git"), inProject(withBase(hub.Web.URL+"/acme/a.yaml"), "http")} {
		s.Want(t, app, "a")
		s.Lines("generate", 2*i+1)
		hub.Revoke()
		if got := outcome(t, s, app); got != "hit" {
			t.Errorf("a %s:\n%s", got, s.Log())
		}
		wantCounts(t, hub, 2*i+2, i+1)
	}

	// No token of this installation opens another owner's repository.
	for range 3 {
		s.WantError(t, withBase(hub.Web.URL+"/zeta/r.git//base"), "127.0.0.1 refused the login")
	}
	if tokens, _ := hub.Counts(); tokens != 4+2 {
		t.Errorf("a repository that stays closed took %d tokens", tokens-4)
	}
}

func TestAFaultyGitHubAppIsAClearError(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	_, otherKey := remote.NewAppKey(t)
	elsewhere := remote.Start(t, remote.Options{})
	testenv.Write(t, elsewhere.Dir, files{"app/installations": "<html>"})
	cases := []struct{ key, value, want string }{
		{"githubAppID", "", "githubAppID must be the app's number"},
		{"githubAppID", "7", "401 Unauthorized: there is no such app"},
		{"githubAppPrivateKey", otherKey, "401 Unauthorized: the signature is wrong"},
		{"githubAppPrivateKey", hub.PrivateKey[:900], "githubAppPrivateKey must be the app's RSA private key"},
		{"githubAppInstallationID", "../1", "githubAppInstallationID must be a number"},
		{"githubAppInstallationID", "9", "installation 9: 127.0.0.1 answered 404"},
		{"githubAppEnterpriseBaseUrl", hub.API.Host(), "githubAppEnterpriseBaseUrl must be the API's URL"},
		{"githubAppEnterpriseBaseUrl", elsewhere.URL, "does not answer as GitHub's API does"},
		{"password", "wins", "refused the login"},
	}
	policy, logins := "projects:\n", appLogin(hub, nil)
	for i, c := range cases {
		policy += fmt.Sprintf("  p%d: {credentials: [p%d.yaml]}\n", i, i)
		logins[fmt.Sprintf("p%d.yaml", i)] = appLogin(hub, files{c.key: c.value})["login.yaml"]
	}
	s, said := withPolicy(t, policy, logins), ""
	for i, c := range cases {
		got := s.Names(t.Context(), inProject(app, fmt.Sprint("p", i)))
		sidecar.CheckError(t, got, c.want)
		if c.key != "password" {
			sidecar.CheckError(t, got, fmt.Sprintf("p%d.yaml: ", i))
		}
		said += got
	}
	wantCounts(t, hub, 0, 1)
	wantNoLeak(t, s, said, hub.Secrets())
}

func TestAnOutageOfGitHubsAPI(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	hub.Web.Git("acme/r.git", "tag", "v1.0.0")
	release := withBase(hub.Web.URL + "/acme/r.git//base?ref=v1.0.0")
	s := withPolicy(t, loginPolicy, appLogin(hub, nil), "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=2s", "SLIPWAY_VERSION_CHECK_INTERVAL=0")
	var once sync.Once
	hub.API.Intercept(func(w http.ResponseWriter, _ *http.Request) (failed bool) {
		once.Do(func() { w.WriteHeader(http.StatusBadGateway); failed = true })
		return failed
	})
	s.Want(t, release, "a")

	hub.Revoke()
	hub.API.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	hub.API.Requests()
	s.WantError(t, app, "refused the login, and it cannot be renewed", "127.0.0.1 gave no token within 6s")
	s.Want(t, release, "a")
	if !strings.Contains(s.Log(), "using the cached copy") {
		t.Errorf("the log is:\n%s", s.Log())
	}

	hub.API.Intercept(nil)
	sidecar.Eventually(t, "the app to recover", func() bool { return s.Names(t.Context(), app) == "a" })
}

func TestGitHubTokensAndKeysStaySecret(t *testing.T) {
	t.Parallel()
	hub, app := startGitHub(t)
	other := remote.Start(t, remote.Options{})
	other.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	index := fmt.Sprintf("entries: {db: [{name: db, version: 1.0.0, urls: [%s/db-1.0.0.tgz]}]}", other.URL)
	testenv.Write(t, hub.Web.Dir, files{"acme/charts/index.yaml": index})
	s := withPolicy(t, `projects: {"*": {hosts: [127.0.0.1], credentials: [login.yaml]}}`, appLogin(hub, nil),
		"SLIPWAY_BUILD_NETWORK=true", "ARGOCD_CMP_SERVER_LOGLEVEL=debug")

	chart := plainApp().Set("helm.repoURL", hub.Web.URL+"/acme/charts").Set("helm.chart", "db").Set("helm.chartVersion", "1.0.0")
	s.Want(t, chart.Set("helm.passCredentials", "true"), "db-1.0.0")
	said := strings.Join(other.Requests(), "\n")

	// The build fetches through the relay, and then prints all that it has been given, into the log.
	script := fmt.Sprintf(`mkdir k; echo "resources: ['%s/acme/r.git//base']" > k/kustomization.yaml; kustomize build k; rm -r k; `+
		`env; grep -r '' "$HOME" "$TMPDIR" || true`, hub.Web.URL)
	s.Want(t, buildApp(script), "built")
	sidecar.Eventually(t, "the build's output", func() bool {
		return strings.Contains(s.Log(), "name: a") && strings.Contains(s.Log(), "PATH=")
	})

	// Each server repeats the login in its error.
	hub.Web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, token, _ := r.BasicAuth()
		http.Error(w, "bad "+token+" in "+r.Header.Get("Authorization"), http.StatusBadRequest)
		return true
	})
	hub.API.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, fmt.Sprintf(`{"message": "bad %s"}`, r.Header.Get("Authorization")), http.StatusForbidden)
		return true
	})
	fromGit, fromAPI := s.Names(t.Context(), app), s.Names(t.Context(), inProject(app, "other"))
	sidecar.CheckError(t, fromGit, "bad … in Basic …")
	sidecar.CheckError(t, fromAPI, "403 Forbidden: bad Bearer [hidden].[hidden].[hidden]")
	wantNoLeak(t, s, said+fromGit+fromAPI, hub.Secrets())
}

// A dry run renders in workers, and generate in its own process.
func TestCommandsLogInAsAGitHubApp(t *testing.T) {
	t.Parallel()
	hub, _ := startGitHub(t)
	login := appLogin(hub, files{"githubAppPrivateKey": "\ufeff" + strings.ReplaceAll(strings.TrimSpace(hub.PrivateKey), "\n", "\r\n")})
	login["policy.yaml"] = loginPolicy
	dir, checkout := testenv.Write(t, t.TempDir(), login), t.TempDir()
	for _, name := range []string{"one", "two", "three"} {
		hub.Web.Commit("acme/"+name+".git", base("from-"+name))
		remote.Commit(t, checkout, files{
			name + "/kustomization.yaml": fmt.Sprintf("resources: [%s/acme/%s.git//base]", hub.Web.URL, name),
			"apps/" + name + ".yaml": fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s},
  spec: {project: default, destination: {name: in-cluster},
    source: {repoURL: "https://git.example/shop.git", path: %s, plugin: {name: slipway}}}}`, name, name),
		})
	}
	remote.Git(t, checkout, "remote", "add", "origin", "https://git.example/shop.git")
	for i, args := range [][]string{{"generate", "one"}, {"generate", "--app", "apps"}} {
		env := append(testenv.Isolated(t), "SLIPWAY_POLICY="+dir+"/policy.yaml", "ARGOCD_TLS_DATA_PATH="+dir+"/tls")
		env = append(env, "GIT_SSL_CAINFO="+dir+"/tls/127.0.0.1") // Git would prefer the user's own value to any setting.
		if out := testenv.Output(t, checkout, env, append([]string{testenv.Binary(t)}, args...)...); !strings.Contains(out, "from-one") {
			t.Errorf("%s printed:\n%s", args, out)
		}
		wantCounts(t, hub, i+1, 0)
	}
}
