package main

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

// live returns an app that Argo CD has compared at the checkout's commit.
func (f testFleet) live(name, fields, manifests string) remote.LiveApp {
	return remote.LiveApp{Definition: application(name, fields), Revision: remote.Git(f, f.dir, "rev-parse", "HEAD"), Manifests: manifests}
}

// serve starts a server that has the apps, and gives the user its token and no config file.
func (f *testFleet) serve(options remote.Options, apps ...remote.LiveApp) *remote.Server {
	f.env = append(f.env, api.TokenVariable+"="+remote.ArgoCDToken, "ARGOCD_CONFIG_DIR="+f.TempDir())
	return remote.StartArgoCD(f, options, apps...)
}

func TestVerifyLeadsWithWhatWouldHappen(t *testing.T) {
	const kept = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept,\n" +
		"  annotations: {argocd.argoproj.io/sync-options: Prune=false}}}\n"
	const claim = "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: swordfish}}\n"
	f := newFleet(t, map[string]string{
		"same/a.yaml": cm("a"), "web/a.yaml": deployment("web", "v1", "web:2") + deployment("api", "v1", "api:1"),
	})
	scaled := strings.Replace(deployment("api", "v1", "api:1"), "spec: {", "spec: {replicas: 2, ", 1)
	server := f.serve(remote.Options{},
		f.live("same", "path: same", cm("a")), f.live("web", "path: web", deployment("web", "v1", "web:1")+scaled+kept+claim))

	f.shows(f.run(1, "verify", "--server", server.URL).Stdout,
		`\A1 of 2 apps equal, 1 different; 1 object would be pruned, 1 workload would restart\n`,
		`Would be pruned\n  PersistentVolumeClaim argocd/data \(web\): this may delete the volume's data\n`,
		`Would restart\n  Deployment argocd/web \(web\)\nApps that differ\n  web\n`, "web:1 → web:2", "because of Prune=false",
		"!swordfish")
	f.shows(f.run(1, "verify", "--server", server.URL, "-o", "markdown").Stdout,
		`\A\*\*1 of 2 apps equal`, "Would be pruned", "Would restart", "```diff")
	f.shows(f.run(1, "verify", "--server", server.URL, "-o", "html").Stdout, "<title>slipway verify</title>", "Would restart")
	f.shows(f.run(0, "verify", "--server", server.URL, "--only", "same").Stdout, `\A1 of 1 app equal\n\z`)
	f.shows(f.run(2, "verify", "--server", server.URL, "--only", "other").Stderr,
		"--only other matches no Application that the token may read")
}

func TestVerifySaysWhatItCouldNotCompare(t *testing.T) {
	f := newFleet(t, map[string]string{"good/a.yaml": cm("a"), "bad/a.yaml": cm("[")})
	withStatus := func(name, status string) remote.LiveApp {
		return remote.LiveApp{Definition: strings.Replace(application(name, "path: good"), "spec: {", "status: "+status+", spec: {", 1)}
	}
	elsewhere := f.live("lost-commit", "path: good", cm("a"))
	elsewhere.Revision = strings.Repeat("a", 40)
	server := f.serve(remote.Options{},
		f.live("good", "path: good", cm("a")), f.live("bad", "path: bad", cm("a")), f.live("refused", "path: good", cm("a")),
		f.live("failing", "path: good", cm("a")), f.live("cut-short", "path: good", cm("a")), elsewhere,
		withStatus("new", "{}"), withStatus("unreachable", "{conditions: [{type: ComparisonError, message: no route}]}"),
		withStatus("edited", fmt.Sprintf("{sync: {revision: %s, comparedTo: {source: {repoURL: %q, targetRevision: old}}}}",
			elsewhere.Revision, fleetURL)))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch path.Base(path.Dir(r.URL.Path)) {
		case "refused":
			http.Error(w, `{"message": "permission denied"}`, http.StatusForbidden)
		case "failing":
			http.Error(w, `{"message": "helm failed at https://user:swordfish@charts.example"}`, http.StatusInternalServerError)
		case "cut-short":
			fmt.Fprint(w, `{"manifests": [`)
		default:
			return false
		}
		return true
	})
	f.shows(f.run(2, "verify", "--server", server.URL, "--skip-unsupported", "--repo-map", fleetURL+"=.").Stdout,
		`\AINCOMPLETE: 1 of 9 apps equal, 8 not compared\nCould not be compared\n`,
		"bad: it fails in slipway: bad/a.yaml", "refused: .*the token may not read it", "failing: Argo CD at .* gives no manifests: helm failed",
		"cut-short: Argo CD at", "lost-commit: .*lacks the commit aaaa", "new: Argo CD has not compared its present sources yet",
		"unreachable: Argo CD has no revision for it: no route", "edited: Argo CD has not compared", "!swordfish")
}

func TestAServerThatCannotBeReadIsAnError(t *testing.T) {
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	app := f.live("web", "path: web", cm("a"))
	answering := func(path string, answer http.HandlerFunc) string {
		server := f.serve(remote.Options{}, app)
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, path) {
				answer(w, r)
			}
			return strings.HasSuffix(r.URL.Path, path)
		})
		return server.URL
	}
	with := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	closed := f.serve(remote.Options{})
	closed.Close()
	for url, want := range map[string]string{
		closed.URL: "connection refused",
		f.serve(remote.Options{TLS: true}, app).URL:                                             "SSL_CERT_FILE, or give --insecure",
		f.serve(remote.Options{}).URL:                                                           "lists no Application; the token needs",
		answering("", with(http.StatusOK, "<html>Sign in</html>")):                              "does not answer as Argo CD's API does",
		answering("", with(http.StatusOK, "{}")):                                                "does not answer as Argo CD's API does",
		answering("/userinfo", with(http.StatusOK, "{}")):                                       "the token in ARGOCD_AUTH_TOKEN has expired",
		answering("/manifests", with(http.StatusUnauthorized, "")):                              "the token in ARGOCD_AUTH_TOKEN has expired",
		answering("/applications", with(http.StatusForbidden, "")):                              "the answer is 403 Forbidden",
		answering("", http.RedirectHandler("/sso?state=swordfish", http.StatusFound).ServeHTTP): "redirects to /sso; give --server",
		"ftp://127.0.0.1": "--server must be a URL", "http://me:swordfish@127.0.0.1": "cannot hold a login",
	} {
		o := f.run(2, "verify", "--server", url)
		f.shows(o.Stdout+o.Stderr, want, "!equal|swordfish|"+remote.ArgoCDToken)
	}
}

func TestTheLoginComesFromTheConfigFileOfArgoCD(t *testing.T) {
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	app := f.live("web", "path: web", cm("a"))
	known, stranger := remote.StartArgoCD(t, remote.Options{TLS: true}, app), remote.StartArgoCD(t, remote.Options{}, app)
	home := testenv.Write(t, t.TempDir(), map[string]string{".config/argocd/config": fmt.Sprintf(`current-context: work
contexts: [{name: work, server: %[1]q, user: me}]
servers: [{server: %[1]q, insecure: true, grpc-web-root-path: ""}]
users: [{name: me, auth-token: %[2]s}]`, known.Host(), remote.ArgoCDToken)})
	f.env = append(f.env, "HOME="+home, "XDG_CONFIG_HOME=", "ARGOCD_CONFIG_DIR=", api.TokenVariable+"=")
	f.run(0, "verify", "--server", known.Host())
	f.run(0, "export", "--server", known.URL, "--header", "Authorization: Bearer for-the-proxy")
	f.shows(f.run(2, "verify", "--server", stranger.URL).Stderr, "there is no token for this server; log in with `argocd login`")
	f.shows(strings.Join(stranger.Requests(), "\n"), "/api/version", "!"+remote.ArgoCDToken)
	f.shows(strings.Join(known.Requests(), "\n"), "Bearer "+remote.ArgoCDToken, "Bearer for-the-proxy")
}

func TestVerifyBoundsItsRequestsAndTriesAgain(t *testing.T) {
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	app := f.live("NAME", "path: web", cm("a"))
	var apps []remote.LiveApp
	for i := range 4 * api.MaxRequests {
		apps = append(apps, app)
		apps[i].Definition = strings.Replace(app.Definition, "NAME", fmt.Sprint("app", i), 1)
	}
	server := f.serve(remote.Options{}, apps...)
	var open, most atomic.Int64
	var asked sync.Map
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		most.Store(max(most.Load(), open.Add(1)))
		defer open.Add(-1)
		time.Sleep(20 * time.Millisecond)
		_, isRepeated := asked.LoadOrStore(r.URL.Path, true)
		if !isRepeated {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return !isRepeated
	})
	f.shows(f.run(0, "verify", "--server", server.URL).Stdout, "32 of 32 apps equal")
	if most.Load() > api.MaxRequests {
		t.Errorf("%d requests were open at once", most.Load())
	}
}

func TestVerifyShowsNoSecretOfEitherSide(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: %q, level: %q}}\n"
	const viaSlipway = ", plugin: {name: slipway}"
	inline := func(password string) string { return "path: child, helm: {valuesObject: {word: " + password + "}}" }
	files := map[string]string{
		"web/templates/a.yaml":    fmt.Sprintf(settings, "{{ .Values.password }}", "new"),
		"parent/templates/a.yaml": application("child", inline("{{ .Values.password }}")),
		"child/templates/a.yaml":  fmt.Sprintf(settings, "{{ .Values.word }}", "new"),
		"vault/a.yaml":            fmt.Sprintf(settings, "left for a plugin", "new"),
	}
	for _, chart := range []string{"web", "parent", "child"} {
		files[chart+"/Chart.yaml"] = "{apiVersion: v2, name: c, version: 1.0.0}"
		files[chart+"/slipway.yaml"], files[chart+"/secrets.yaml"] = "helm: {valueFiles: [secrets.yaml]}", sopsfile.Values("password: swordfish")
	}
	f := newFleet(t, files)
	vault := f.live("vault", "path: vault", fmt.Sprintf(settings, "tunafish", "new"))
	status := fmt.Sprintf("status: {sourceType: Plugin, sync: {revision: %s, comparedTo: {source: {repoURL: %q}}}}, spec: {",
		vault.Revision, fleetURL)
	vault.Definition = strings.Replace(vault.Definition, "spec: {", status, 1)
	server := f.serve(remote.Options{}, vault,
		f.live("same", "path: web"+viaSlipway, fmt.Sprintf(settings, "swordfish", "new")),
		f.live("other-secret", "path: web"+viaSlipway, fmt.Sprintf(settings, "tunafish", "new")),
		f.live("other-field", "path: web"+viaSlipway, fmt.Sprintf(settings, "swordfish", "old")),
		f.live("parent", "path: parent"+viaSlipway, application("child", inline("swordfish"))),
		f.live("child", inline("swordfish"), fmt.Sprintf(settings, "swordfish", "old")))

	o := f.run(2, "verify", "--server", server.URL, "--secrets", "placeholder", "--exclude", "child")
	f.shows(o.Stdout+o.Stderr, "0 of 5 apps equal, 1 different, 4 not compared",
		"same: these fields depend on placeholders for secrets: ConfigMap a: data.password", `\+  level: new`, "!fish")
	f.env = append(f.env, sopsfile.KeyVariable+"="+sopsfile.Key())
	for _, format := range []string{"markdown", "json", "html", "text"} {
		o = f.run(1, "verify", "--server", server.URL, "--full", "-o", format)
		f.shows(o.Stdout+o.Stderr, "!fish")
	}
	f.shows(o.Stdout, "2 of 6 apps equal", "Apps that differ\n  vault\n  other-secret\n  other-field\n  child\n",
		`password: \(hidden, changed\)`)
	f.shows(o.Stderr, "vault: Argo CD renders it with a plugin, but no plugin in --plugins or .slipway/ takes it")
}

func TestVerifyRefusesFlagsThatItWouldIgnore(t *testing.T) {
	f := newFleet(t, nil)
	for flags, want := range map[string]string{
		"":                             "at least one of the flags",
		"--server a --against b":       "none of the others can be",
		"--server a --app .":           "--app cannot go with --server",
		"--server a web":               "either a directory or --server",
		"--against a":                  "--against needs --app",
		"--against-helm v5":            "v3",
		"--against-helm v3 --insecure": "--insecure needs --server",
		"--server a --header b":        "NAME: VALUE",
	} {
		f.shows(f.run(2, append([]string{"verify"}, strings.Fields(flags)...)...).Stderr, want, "--help")
	}
}

func TestVerifyHidesTheErrorsOfAppsThatAParentGaveASecret(t *testing.T) {
	set := func(password string) string {
		return applicationSet("shops", "list: {elements: [{word: "+password+"}]}", "shop", "web")
	}
	f := newFleet(t, map[string]string{
		"parent/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "parent/slipway.yaml": "helm: {valueFiles: [secrets.yaml]}",
		"parent/secrets.yaml": sopsfile.Values("password: swordfish"), "parent/templates/a.yaml": set("{{ .Values.password }}"),
	})
	const failing = `{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {},
  metadata: {name: shop, ownerReferences: [{kind: ApplicationSet, name: shops}]},
  status: {conditions: [{type: ComparisonError, message: helm --set word=swordfish failed}]}}`
	parent := func(name string) remote.LiveApp {
		return f.live(name, "path: parent, plugin: {name: slipway}", set("swordfish"))
	}
	server := f.serve(remote.Options{}, parent("parent"), parent("refused"), parent("broken"), remote.LiveApp{Definition: "---\n" + failing})
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		status := map[string]int{"refused": http.StatusForbidden, "broken": http.StatusInternalServerError}[path.Base(path.Dir(r.URL.Path))]
		if status != 0 {
			http.Error(w, `{"message": "cannot use swordfish"}`, status)
		}
		return status != 0
	})
	f.env = append(f.env, sopsfile.KeyVariable+"="+sopsfile.Key())
	o := f.run(2, "verify", "--server", server.URL)
	f.shows(o.Stdout+o.Stderr, "1 of 4 apps equal", "refused: .*the token may not read it", "broken: .*the error is hidden",
		"shop: Argo CD has no revision for it\n", "!swordfish")
}
