package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// databaseChart keeps its password with lookup, as public charts do, and makes a CA and a certificate.
var databaseChart = map[string]string{
	"db/Chart.yaml": chartFile("db"),
	"db/templates/secret.yaml": `
{{- $live := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
{{- $ca := genCA "db-ca" 365 }}
{{- $server := genSignedCert "db" nil (list "db.default") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $live }}
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
stringData:
  token: {{ uuidv4 }}
`,
	"db/templates/workload.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata:
      labels: {app: db}
      annotations: {checksum/secret: "{{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}"}
    spec: {containers: [{name: db, image: registry.example/db:1}]}
`,
}

// databaseApp has no automated sync, so it stays Synced only if its manifests stay the same. Source and spec are more YAML fields.
func databaseApp(name, repo, source, spec string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s}
operation: {sync: {}}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  source: {repoURL: "file://%s", path: db, %s}
%s`, name, repo, source, spec)
}

func withSettings(entries string) string { return "plugin: {name: slipway, env: [" + entries + "]}" }

func TestStableSync(t *testing.T) {
	argocdBin(t)
	argocdManifests(t, "")
	testenv.Need(t, "redis-server", "helm", "git")
	if !inOwnNetwork(t) {
		return
	}
	c := startCluster(t)
	server := startArgoCD(t, c, seedVariable(t), c.policyFor(t))
	repo := newRepo(t, databaseChart)
	password := func(name string) string {
		return c.kubectl(t, "get", "secret", name, "--namespace", "default", "-o", "jsonpath={.data.password}")
	}

	helmEnv := append(helmHome(t), "KUBECONFIG="+c.kubeconfig, "KUBECACHEDIR="+t.TempDir())
	testenv.Output(t, repo, helmEnv, "helm", "install", "adopted", "db", "--namespace", "default")
	installed := password("adopted")

	explained := testenv.Output(t, repo, testenv.Isolated(t), testenv.Binary(t), "explain", "db", "--name", "native")
	_, advice, _ := strings.Cut(explained, "spec instead\n")
	advice, _, _ = strings.Cut(advice, "\n\n")

	const stable, lookUp = `{name: helm.stable, value: "true"}`, `{name: helm.lookupCluster, value: prod}`
	for _, app := range []string{
		databaseApp("stable", repo, withSettings(stable), ""),
		databaseApp("adopted", repo, withSettings(stable+", "+lookUp), ""),
		databaseApp("native", repo, "", advice),
		databaseApp("random", repo, withSettings(""), ""),
	} {
		c.kubectl(t, applying(t, app)...)
	}
	inSync := []string{"stable", "adopted", "native"}
	for _, app := range append(inSync, "random") {
		c.await(t, app, "Succeeded")
	}
	derived := password("stable")

	wantStatuses := func(after, refresh string) {
		t.Helper()
		for _, app := range inSync {
			if got := c.refresh(t, app, refresh); !strings.HasPrefix(got, "Synced "+headOf(t, repo)) {
				t.Errorf("after %s, %s is %s", after, app, got)
			}
		}
		if got := c.refresh(t, "random", refresh); !strings.HasPrefix(got, "OutOfSync "+headOf(t, repo)) {
			t.Errorf("after %s, the app without the setting is %s", after, got)
		}
	}
	for i := range 3 {
		commit(t, testenv.Write(t, repo, map[string]string{"unrelated.txt": fmt.Sprint(i)}))
		wantStatuses("an unrelated commit", "normal")
	}
	server.Stop(syscall.SIGTERM)
	testenv.Must(t, os.RemoveAll(server.CacheDir))
	server.Run("slipway")
	wantStatuses("a restart", "hard")

	if got := password("adopted"); got != installed || got == "" {
		t.Errorf("Helm installed the password %q, and it is now %q", installed, got)
	}
	adopted := c.kubectl(t, "get", "secret/adopted", "--namespace", "default", "-o", "yaml")
	if !strings.Contains(adopted, "argocd.argoproj.io") {
		t.Errorf("Argo CD has not adopted the Secret:\n%s", adopted)
	}
	if got := password("stable"); got != derived || got == "" {
		t.Errorf("the password was %q, and is now %q", derived, got)
	}
}
