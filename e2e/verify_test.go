package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// verifier runs slipway against Argo CD's API server, or against the answers that it has given.
type verifier struct {
	record *testenv.Record
	// live is nil if the answers come from the record.
	live *liveArgoCD
	// tokens maps the names that slipway sends as its token to real tokens, so that the record holds none.
	tokens map[string]string
	git    *remote.Server
	// checkout is the repository that the Git server serves.
	checkout string
}

func startVerifier(t *testing.T) *verifier {
	v := &verifier{record: argocdPeer.Record(t), git: remote.Start(t, remote.Options{})}
	v.git.Publish("db", "1.2.0", remote.Chart("db", "1.2.0", nil))
	v.checkout = commit(t, testenv.Write(t, filepath.Join(v.git.Dir, "shop.git"), verifiedFiles()))
	if v.record.Path == "" {
		return v
	}
	testenv.Need(t, "helm", "kustomize")
	v.live = startAPIServer(t, verifiedSettings, "http_proxy="+v.git.URL)
	lovely := testenv.FromEnv(t, "LOVELY_BIN", "the argocd-lovely-plugin program")
	const plugin = "{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: %s}, spec: {generate: {command: [%q]}}}"
	shipped := asShipped(t, map[string]string{})
	startStockServer(t, v.live.repoServer, fmt.Sprintf(plugin, "lovely", lovely), shipped)
	startStockServer(t, v.live.repoServer, fmt.Sprintf(plugin, "argocd-lovely-plugin", lovely), shipped,
		"ARGOCD_ENV_LOVELY_HELM_MERGE=image: web:planted")
	v.tokens = map[string]string{
		"admin":   v.live.adminToken,
		"reader":  v.live.newToken(t, "/api/v1/account/reader/token", "{}"),
		"expired": v.live.newToken(t, "/api/v1/account/reader/token", `{"expiresIn": 1}`),
	}
	v.live.cluster.kubectl(t, applying(t, verifiedApps())...)
	v.live.await(t, "/api/v1/applications", `"reconciledAt"`, verifiedAppCount)
	v.live.cluster.await(t, "parent", "Synced")
	v.live.await(t, "/api/v1/clusters", `"apiVersions"`, 1)
	return v
}

// run runs slipway in the checkout, with a server that passes each request on to Argo CD or to the record.
func (v *verifier) run(t *testing.T, token string, wantStatus int, args ...string) testenv.Outcome {
	t.Helper()
	state := fmt.Sprint(verifiedFiles(), verifiedApps(), verifiedSettings)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s is not a read", r.Method, r.URL)
		}
		name := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		answer, err := v.record.Answer(t, fmt.Sprint(state, name, r.URL), func() (string, error) {
			status, body, err := v.live.call(t, http.MethodGet, r.URL.String(), v.tokens[name], "")
			if !json.Valid([]byte(body)) {
				body = "(not JSON)"
			}
			return fmt.Sprint(status, " ", r.URL, "\n", body), err
		})
		heading, body, _ := strings.Cut(answer, "\n")
		status, statusErr := strconv.Atoi(strings.Fields(heading + " none")[0])
		if err != nil || statusErr != nil {
			t.Errorf("%s: %v %v", r.URL, err, statusErr)
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	defer proxy.Close()
	for i, arg := range args {
		args[i] = strings.Replace(arg, "SERVER", proxy.URL, 1)
	}
	env := append(testenv.Isolated(t), "ARGOCD_AUTH_TOKEN="+token, "ARGOCD_CONFIG_DIR="+t.TempDir())
	env = append(env, "http_proxy="+v.git.URL, "HTTP_PROXY="+v.git.URL)
	o := testenv.Run(t, v.checkout, env, append([]string{testenv.Binary(t)}, args...)...)
	if o.Status != wantStatus {
		t.Fatalf("slipway %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), o.Status, wantStatus, o.Stdout, o.Stderr)
	}
	return o
}

func (v *verifier) verify(t *testing.T, token string, wantStatus int, flags ...string) testenv.Outcome {
	t.Helper()
	args := append([]string{"verify", "--server", "SERVER", "--plugins", deployed("plugins/lovely.yaml")}, flags...)
	return v.run(t, token, wantStatus, args...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, mustLack := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == mustLack {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// TestVerify holds verify and export to Argo CD's API server, with native apps and the real lovely.
func TestVerify(t *testing.T) {
	if os.Getenv(argocdPeer.Variable) != "" && !inOwnNetwork(t) {
		return
	}
	v := startVerifier(t)
	allEqual := fmt.Sprintf("%d of %[1]d apps equal\n", verifiedAppCount)

	t.Run("equal", func(t *testing.T) {
		o := v.verify(t, "admin", 0)
		if !strings.HasPrefix(o.Stdout, allEqual) {
			t.Errorf("the report does not start with %q", allEqual)
		}
		wantText(t, o.Stdout, "Secret plain (plain), Secret random (random)", "random: ConfigMap random: data.settings differs on every render",
			"metadata.name differs on every render", "!tangerine")
	})
	t.Run("export", func(t *testing.T) { checkExport(t, v) })
	t.Run("without_the_plugin", func(t *testing.T) {
		o := v.run(t, "admin", 2, "verify", "--server", "SERVER")
		wantText(t, o.Stdout, "INCOMPLETE: 8 of 10 apps equal, 2 not compared", "lovely-web: the plugin lovely is not slipway")
	})
	t.Run("forbidden", func(t *testing.T) {
		wantText(t, v.verify(t, "reader", 2).Stderr, "child could not be compared: the token may not read it")
	})
	t.Run("expired", func(t *testing.T) {
		o := v.verify(t, "expired", 2)
		wantText(t, o.Stdout+o.Stderr, "the token in ARGOCD_AUTH_TOKEN has expired", "!equal")
	})
	t.Run("no_token", func(t *testing.T) { wantText(t, v.verify(t, "", 2).Stderr, "there is no token for this server") })
	t.Run("wrong_URL", func(t *testing.T) {
		wantText(t, v.run(t, "admin", 2, "verify", "--server", "SERVER/applications").Stderr, "does not answer as Argo CD's API does")
	})
	t.Run("label_tracking", func(t *testing.T) {
		if v.live != nil {
			const patch = `{"data": {"application.resourceTrackingMethod": "annotation+label", "installationID": "ours"}}`
			v.live.cluster.kubectl(t, "patch", "configmap", "argocd-cm", "--patch", patch)
			v.live.await(t, "/api/v1/settings", "annotation+label", 1)
		}
		wantText(t, v.verify(t, "admin", 0).Stdout, allEqual)
	})
	t.Run("planted", func(t *testing.T) {
		if v.live != nil {
			v.live.cluster.kubectl(t, applying(t, verifiedApp("lovely-web", inGit("web", "plugin: {name: argocd-lovely-plugin}")))...)
			v.live.await(t, "/api/v1/applications", `"plugin":{"name":"argocd-lovely-plugin"}`, 2)
		}
		checkPlanted(t, v)
	})
	t.Run("branch_has_moved", func(t *testing.T) {
		commit(t, testenv.Write(t, v.checkout, map[string]string{"web/values.yaml": "image: web:2\n", "values/db.yaml": "suffix: -green\n"}))
		testenv.Write(t, v.checkout, map[string]string{"base/a.yaml": "uncommitted"})
		v.git.Publish("db", "1.3.0", remote.Chart("db", "1.3.0", nil))
		wantText(t, v.verify(t, "admin", 0, "--exclude", "lovely-web").Stdout, "9 of 9 apps equal")
	})
}

func checkPlanted(t *testing.T, v *verifier) {
	type change struct {
		Action, App, Kind, Name, Diff string
		Restarts                      bool
	}
	report := decode[struct {
		Result  string
		Changes []change
	}](t, v.verify(t, "admin", 1, "-o", "json").Stdout)
	if len(report.Changes) != 1 || report.Result != "different" {
		t.Fatalf("want one difference: %+v", report)
	}
	got := report.Changes[0]
	isContext := func(line string) bool { return !strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "+") }
	edited := slices.DeleteFunc(strings.Split(got.Diff, "\n"), isContext)
	got.Diff = strings.Join(strings.Fields(strings.Join(edited, " ")), " ")
	if want := (change{"changed", "lovely-web", "Deployment", "lovely-web", "- - image: web:planted + - image: web:1", true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	const head = `9 of 10 apps equal, 1 different; 0 objects would be pruned, 1 workload would restart
Would restart
  Deployment lovely-web/lovely-web (lovely-web)
`
	if text := v.verify(t, "admin", 1).Stdout; !strings.HasPrefix(text, head) {
		t.Errorf("want the start\n%s\nin\n%s", head, text)
	}
}

// checkExport makes sure that the export holds no credential, and gives a dry run the cluster's labels and capabilities with no flag.
func checkExport(t *testing.T, v *verifier) {
	o := v.run(t, "admin", 0, "export", "--server", "SERVER")
	wantText(t, o.Stdout+o.Stderr, "!credential-")
	wantText(t, o.Stderr, "the cluster north lacks the annotations that may hold a credential: datadog_api_key",
		"argocd-lovely-plugin, lovely")
	wantText(t, o.Stdout, "external_secrets_namespace: secrets", "kustomize.buildOptions: --enable-helm", "/spec/replicas", "!Gauge",
		"kind: AppProject", "url: http://127.0.0.1:1/scoped.git")

	const set = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: prod}, spec: {
  generators: [clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}],
  template: {metadata: {name: "{{name}}-{{metadata.labels.tier}}"},
    spec: {project: default, destination: {name: "{{name}}", namespace: shop}, %s}}}}`
	dir := copyOf(t, v.checkout)
	commit(t, testenv.Write(t, dir, map[string]string{
		".slipway/argocd.yaml": o.Stdout, "apps.yaml": fmt.Sprintf(set, inGit("base", "")) + "\n" + verifiedApp("random", inGit("random", "")),
	}))
	dryRun := func(args ...string) string {
		args = append(args, "--app", "apps.yaml", "--repo-map", gitServer+"/shop.git=.")
		return testenv.Output(t, dir, testenv.Isolated(t), append([]string{testenv.Binary(t)}, args...)...)
	}
	wantText(t, dryRun("generate"), "name: north-prod", "!in-cluster-", "kubernetes: v1.34.3", `hasArgo: "true"`)
	dryRun("check")
}
