package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// nowhere is a kubeconfig whose cluster does not exist.
const nowhere = `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]}`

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

// generateCluster renders a template with both programs.
func generateCluster(t *testing.T, template, config string) (ours, theirs testenv.Outcome) {
	t.Helper()
	dir := newRepo(t, map[string]string{
		"cluster-template.yaml": template, "clusterctl.yaml": config, "kubeconfig": nowhere,
		"slipway.yaml": "generator: clusterapi\nclusterapi: {variablesFile: clusterctl.yaml, link: none}",
	})
	ours = testenv.Run(t, dir, testenv.Isolated(t), testenv.Binary(t), "generate", "--name", "blue", "--namespace", "fleet")
	// clusterctl takes the whole environment for variables.
	theirs = testenv.Run(t, dir, nil, "sh", "-c", `exec env -i HOME="$0" CLUSTERCTL_DISABLE_VERSIONCHECK=true "$(command -v clusterctl)" "$@"`, t.TempDir(),
		"generate", "cluster", "blue", "--target-namespace", "fleet", "--from", "cluster-template.yaml", "--config", "clusterctl.yaml", "--kubeconfig", "kubeconfig")
	return ours, theirs
}

var missingNames = regexp.MustCompile(`value for variables \[(.*)\] is not set`)

// compareClusters returns the names that both programs miss, if any.
func compareClusters(t *testing.T, template, config string) []string {
	t.Helper()
	ours, theirs := generateCluster(t, template, config)
	if m := missingNames.FindStringSubmatch(theirs.Stderr); m != nil && strings.Contains(ours.Stderr, m[0]) {
		return strings.Split(m[1], ", ")
	}
	if ours.Status != 0 || theirs.Status != 0 {
		t.Fatalf("slipway says: %s\nclusterctl says: %s", ours.Stderr, theirs.Stderr)
	}
	wantSame(t, parseObjects(t, ours.Stdout), parseObjects(t, theirs.Stdout))
	return nil
}

func TestClusterctlOracle(t *testing.T) {
	testenv.Need(t, "clusterctl")
	for name, template := range clusterctlOracles {
		t.Run(name, func(t *testing.T) {
			if missing := compareClusters(t, template, clusterctlConfig); (missing != nil) != (name == "missing") {
				t.Errorf("the missing names are %v", missing)
			}
		})
	}
}

// Each template is rendered with no variables, then with those it asked for.
func TestProvidersTemplatesMatchClusterctl(t *testing.T) {
	testenv.Need(t, "clusterctl")
	dir := testenv.FromEnv(t, "SLIPWAY_CLUSTER_TEMPLATES", "a Cluster API provider's templates directory")
	files, _ := filepath.Glob(filepath.Join(dir, "cluster-template*.yaml"))
	if len(files) == 0 {
		t.Fatalf("%s has no templates", dir)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			template, config := readFile(t, file), ""
			for _, name := range compareClusters(t, template, config) {
				config += name + ": " + strings.ToLower(strings.ReplaceAll(name, "_", "-")) + "\n"
			}
			if missing := compareClusters(t, template, config); missing != nil {
				t.Errorf("%v are still missing", missing)
			}
		})
	}
}
