package server_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// cloudHelper logs each call, and gives the password in the operator's CLOUD directory. It also prints that to standard error.
const cloudHelper = `echo "$* $(cat)" >> "$CLOUD/calls"
{ env; echo "directory $(pwd)"; } > "$CLOUD/env"
cat "$CLOUD/password" >&2
printf '{"Username": "user", "Secret": "%s"}' "$(cat "$CLOUD/password")"`

// installHelpers writes shell scripts as credential helpers, and returns their directory and the variables that they need.
func installHelpers(t *testing.T, scripts files) (cloud string, env []string) {
	cloud = testenv.Write(t, t.TempDir(), files{"password": remote.Password, "calls": ""})
	bin := t.TempDir()
	for name, script := range scripts {
		testenv.Must(t, os.WriteFile(bin+"/docker-credential-"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	return cloud, []string{"CLOUD=" + cloud, "PATH=" + bin + ":" + os.Getenv("PATH")}
}

func helperLogin(url, helper string) files {
	return files{"login.yaml": secretWith(files{"url": url, "credentialHelper": helper})}
}

func contentOf(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	testenv.Must(t, err)
	return string(data)
}

func TestACredentialHelperLogsInToARegistry(t *testing.T) {
	t.Parallel()
	registry := remote.StartRegistry(t, true)
	for i := range 8 {
		registry.Publish("db", fmt.Sprint("1.0.", i), remote.Chart("db", fmt.Sprint("1.0.", i), nil))
	}
	cloud, env := installHelpers(t, files{"cloud": cloudHelper})
	s := withPolicy(t, loginPolicy, helperLogin(registry.Host+"/charts", "cloud"), append(env, "ARGOCD_CMP_SERVER_LOGLEVEL=debug")...)
	wantCalls := func(n int) {
		t.Helper()
		if got := contentOf(t, cloud+"/calls"); got != strings.Repeat("get "+registry.Host+"\n", n) {
			t.Errorf("want %d calls, got:\n%s", n, got)
		}
	}
	charts := "oci://" + registry.Host + "/charts"
	var calls sync.WaitGroup
	for i := range 8 {
		version := fmt.Sprint("1.0.", i)
		calls.Go(func() {
			s.Want(t, umbrella(charts, version).With("ARGOCD_APP_NAME", fmt.Sprint("app", i)), "db-"+version)
		})
	}
	calls.Wait()
	newest := umbrella(charts, "1.x")
	s.Want(t, newest, "db-1.0.7")
	s.WantError(t, inProject(newest, "stranger"), "wants a login")
	wantCalls(1)

	registry.SetPassword("second-password")
	testenv.Write(t, cloud, files{"password": "second-password"})
	s.Lines("generate", 10)
	if got := outcome(t, s, newest); got != "hit" {
		t.Errorf("a %s after the renewal:\n%s", got, s.Log())
	}
	wantCalls(2)

	registry.SetPassword("unknown-to-the-helper")
	refused := s.Names(t.Context(), inProject(newest, "other"))
	sidecar.CheckError(t, refused, "refused the login (401")
	wantCalls(4)

	// A build can run the helper too, but has neither the operator's variables nor the operator's files.
	s.Want(t, buildApp("env; docker-credential-cloud get </dev/null || true; cat "+cloud+"/password || true"), "built")
	wantCalls(4)
	wantNoLeak(t, s, refused, []string{remote.Password, "second-password"})
}

// Azure's helper gives a refresh token, which the registry's token service exchanges for an access token.
func TestAHelpersIdentityTokenIsExchanged(t *testing.T) {
	t.Parallel()
	registry, front := remote.StartRegistry(t, false), remote.Start(t, remote.Options{TLS: true})
	registry.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	front.Forward(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Host}))
	front.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Header.Get("Authorization") == "Bearer access":
			return false
		case r.PostFormValue("grant_type") == "refresh_token" && r.PostFormValue("refresh_token") == "identity":
			fmt.Fprint(w, `{"access_token": "access"}`)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+front.URL+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	})
	_, env := installHelpers(t, files{"cloud": `echo '{"Username": "<token>", "Secret": "identity"}'`})
	login := helperLogin(front.Host(), "cloud")
	login["tls/127.0.0.1"] = front.Authority()
	withPolicy(t, loginPolicy, login, env...).Want(t, umbrella("oci://"+front.Host()+"/charts", "1.0.0"), "db-1.0.0")
}

func TestAFaultyHelperIsAClearError(t *testing.T) {
	t.Parallel()
	const token = "s3cr3t-0123456789abcdefghij"
	web := remote.Start(t, remote.Options{})
	cases := []struct{ name, script, want string }{
		{"fails", "echo no identity; echo " + token + " >&2; exit 3", "exit status 3: no identity; to see more, run: echo " + web.Host()},
		{"quotes", "echo " + token + " has expired; exit 1", "exit status 1: [hidden] has expired"},
		{"both", `echo '{"Secret": "` + token + `"}'; exit 1`, "failed: exit status 1; to see more"},
		{"bare", "echo " + token, "did not print a login as JSON"},
		{"empty", "echo {}", "has no login for " + web.Host()},
		{"none", "echo credentials not found in native keychain; exit 1", "has no login for " + web.Host()},
		{"endless", "yes", "printed over 1Mi"},
		{"hangs", "sleep 1004 & sleep 1005", "docker-credential-hangs gave no token within 3s"},
		{"absent", "", "docker-credential-absent is not on PATH"},
		{"../fails", "", "credentialHelper must be only the name"},
		{"-v", "", "credentialHelper must be only the name"},
		{"fails get", "", "credentialHelper must be only the name"},
	}
	policy, logins, scripts := "projects:\n", files{}, files{}
	for i, c := range cases {
		policy += fmt.Sprintf("  p%d: {credentials: [p%d.yaml]}\n", i, i)
		logins[fmt.Sprintf("p%d.yaml", i)] = helperLogin(web.Host(), c.name)["login.yaml"]
		if c.script != "" {
			scripts[c.name] = c.script
		}
	}
	_, env := installHelpers(t, scripts)
	s, said := withPolicy(t, policy, logins, append(env, "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=1s")...), ""
	for i, c := range cases {
		got := s.Names(t.Context(), inProject(umbrella("oci://"+web.Host(), "1.0.0"), fmt.Sprint("p", i)))
		sidecar.CheckError(t, got, c.want, fmt.Sprintf("p%d.yaml: ", i))
		said += got
	}
	if seen := web.Requests(); len(seen) > 0 {
		t.Errorf("the registry got %q", seen)
	}
	s.Settle()
	wantNoLeak(t, s, said, []string{token})
}

// Under the stock server, the command runs in the repository, with the Application's variables.
func TestAnAppCannotSteerAHelper(t *testing.T) {
	t.Parallel()
	registry := remote.StartRegistry(t, true)
	registry.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	cloud, env := installHelpers(t, files{"cloud": cloudHelper})
	mounted := testenv.Write(t, t.TempDir(), files{
		"policy.yaml": `projects: {"*": {credentials: [login]}}`, "login/url": registry.Host, "login/credentialHelper": "\ufeffcloud\r\n",
	})
	settings := fmt.Sprintf("helm: {repoURL: %q, chart: db, chartVersion: 1.0.0}", registry.Host+"/charts")
	app := testenv.Write(t, t.TempDir(), files{"slipway.yaml": settings})
	env = append(env, testenv.Isolated(t)...)
	env = append(env, "SLIPWAY_POLICY="+mounted+"/policy.yaml")
	env = append(env, "ARGOCD_APP_NAME=steered", "ARGOCD_ENV_PROFILE=steered", "PARAM_PROFILE=steered")
	if out := testenv.Output(t, app, env, testenv.Binary(t), "generate"); !strings.Contains(out, "db-1.0.0") {
		t.Errorf("generate printed:\n%s", out)
	}
	seen := contentOf(t, cloud+"/env")
	if strings.Contains(seen, "steered") || strings.Contains(seen, "SLIPWAY_POLICY") || !strings.HasSuffix(seen, "directory /\n") {
		t.Errorf("the helper ran with:\n%s", seen)
	}
}
