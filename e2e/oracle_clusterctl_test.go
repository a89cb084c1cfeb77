package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

var clusterctlPeer = testenv.Peer{Name: "clusterctl", Variable: "CLUSTERCTL_BIN", Version: func(t testing.TB, path string) string {
	return runClusterctl(t, path, "", "version", "--output", "short").Stdout
}}

// runClusterctl empties the environment, all of which clusterctl takes for variables.
func runClusterctl(t testing.TB, path, dir string, args ...string) testenv.Outcome {
	t.Helper()
	return testenv.Run(t, dir, nil, append([]string{"env", "-i", "HOME=" + t.TempDir(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true", path}, args...)...)
}

// noCluster returns a kubeconfig whose server is not a cluster.
func noCluster(t testing.TB) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return testenv.Write(t, t.TempDir(), map[string]string{"kubeconfig": fmt.Sprintf(
		"{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)}) + "/kubeconfig"
}

func thing(spec string) string {
	return "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: t, namespace: old}\nspec:\n" + spec
}

const clusterctlConfig = `A: alpha/Beta
EMPTY: ""
UNSET:
lower: low
NUMBER: 12
FLAG: true
RANGES: '["10.0.0.0/8", "fd00::/8"]'
LINES: "one\n    two"
WORKER_MACHINE_COUNT: "+03"
providers: [{name: mine, type: InfrastructureProvider, url: /none/v1.0.0/components.yaml}]
`

var clusterctlOracles = map[string]string{
	"built in": thing("  v: [${CLUSTER_NAME}, ${NAMESPACE}, ${CONTROL_PLANE_MACHINE_COUNT}, ${WORKER_MACHINE_COUNT}]\n"),
	"forms": thing(`  v: ${#A} ${A^^} ${A^} ${A,,} ${A:2} ${A:1:3} ${A#*/} ${A%%/*} ${A//a/o} ${A/#al/x} ${A/\//-}
  text: $A $(A) $${A} $$${A} pa$$word a\\b ${ A } ${A } ${LOWER} ${a}
`),
	"defaults": thing(`  v: ${X=1} ${EMPTY:=2} ${UNSET:-3} ${Y:+4} ${A:?5} ${Z:=${A}-${INNER}} ${X} ${W/a/b}.
  quotes: ${Q:=""}
  list: ${L:=[a, b]}
`),
	"types":   thing("  n: ${NUMBER}\n  s: \"${NUMBER}\"\n  b: ${FLAG}\n  e: ${EMPTY}\n  l: ${RANGES}\n  ${lower}: no\n  t: |\n    ${LINES}\n"),
	"streams": "---\n# ${A}\n---\n" + thing("  k: 1\n  k: 2\n") + "---\n",
	"namespaces": `{apiVersion: v1, kind: Namespace, metadata: {name: old}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: s}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterRoleIdentity, metadata: {name: i}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c, namespace: old}, spec: {dnsNames: [a.old.svc, old.example]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: r}
subjects: [{kind: ServiceAccount, name: a, namespace: old}, {kind: User, name: u}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: w, annotations: {cert-manager.io/inject-ca-from: old/c}}
webhooks: [{name: w, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: s, namespace: old}}}]
`,
	"missing": thing("  v: ${ZONE} ${UNSET} ${B:=} ${C} ${C:=x} ${#D} ${E^^} # ${NOTE}\n"),
}

var missingNames = regexp.MustCompile(`value for variables \[(.*)\] is not set`)

// compareClusters renders a template with both programs, and returns the names that both miss, if any.
func compareClusters(t *testing.T, clusterctl *testenv.Record, template, config string) []string {
	t.Helper()
	dir := newRepo(t, map[string]string{
		"cluster-template.yaml": template, "clusterctl.yaml": config,
		"slipway.yaml": "generator: clusterapi\nclusterapi: {variablesFile: clusterctl.yaml, link: none}",
	})
	args := []string{"generate", "cluster", "blue", "--target-namespace", "fleet", "--from", "cluster-template.yaml", "--config", "clusterctl.yaml"}
	want, wantErr := clusterctl.Answer(t, fmt.Sprint(args, template, config), func() (string, error) {
		o := runClusterctl(t, clusterctl.Path, dir, append(args, "--kubeconfig", noCluster(t))...)
		if o.Status != 0 {
			return "", errors.New(o.Stderr)
		}
		return o.Stdout, nil
	})
	got, err := renderWith(t, dir, testenv.Isolated(t), testenv.Binary(t), "generate", "--name", "blue", "--namespace", "fleet")
	if m := missingNames.FindStringSubmatch(fmt.Sprint(wantErr)); m != nil {
		wantError(t, err, m[0])
		return strings.Split(m[1], ", ")
	}
	refusal{}.check(t, err, wantErr)
	if len(got) == 0 {
		t.Error("the template gave no objects")
	}
	wantSame(t, got, parseObjects(t, want))
	return nil
}

func TestClusterctlOracle(t *testing.T) {
	clusterctl := clusterctlPeer.Record(t)
	for name, template := range clusterctlOracles {
		t.Run(name, func(t *testing.T) {
			if missing := compareClusters(t, clusterctl, template, clusterctlConfig); (missing != nil) != (name == "missing") {
				t.Errorf("the missing names are %v", missing)
			}
		})
	}
}

// Each template is rendered with no variables, then with those it asked for.
func TestProvidersTemplatesMatchClusterctl(t *testing.T) {
	clusterctl := clusterctlPeer.Live(t)
	dir := testenv.FromEnv(t, "SLIPWAY_CLUSTER_TEMPLATES", "a Cluster API provider's templates directory")
	files, _ := filepath.Glob(filepath.Join(dir, "cluster-template*.yaml"))
	if len(files) == 0 {
		t.Fatalf("%s has no templates", dir)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			template, config := readFile(t, file), ""
			for _, name := range compareClusters(t, clusterctl, template, config) {
				config += name + ": " + strings.ToLower(strings.ReplaceAll(name, "_", "-")) + "\n"
			}
			if missing := compareClusters(t, clusterctl, template, config); missing != nil {
				t.Errorf("%v are still missing", missing)
			}
		})
	}
}
