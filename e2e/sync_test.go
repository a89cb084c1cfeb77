package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const argocdSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: test}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
`

// With allowEmpty, only the plugin stands between a broken build and a prune.
// A foreground prune would wait for a garbage collector, which this cluster lacks.
const prunedApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {prune: true, allowEmpty: true}, syncOptions: [PrunePropagationPolicy=background]}
  source: {repoURL: "file://%s", path: apps/web, plugin: {name: slipway}}
`

// startArgoCD runs Redis, the repo-server with `slipway serve`, and the application controller. Env is the sidecar's.
func startArgoCD(t *testing.T, c cluster, env ...string) *sidecar.Server {
	t.Helper()
	s := startController(t, c, "ARGOCD_REPO_SERVER_PLUGIN_TAR_EXCLUSIONS=.git")
	env = slices.Concat(helmValuesPod(t).slipway(t).environment(), []string{"SLIPWAY_ALLOW_BUILD=file:///*"}, env)
	return startServe(t, s, "slipway", env...)
}

// startController runs Redis, a repo-server with no plugin, and the application controller. Env is the repo-server's.
func startController(t *testing.T, c cluster, env ...string) *repoServer {
	t.Helper()
	c.define(t, argocdManifests(t, "crds/application-crd.yaml"))
	c.define(t, argocdManifests(t, "crds/appproject-crd.yaml"))
	c.kubectl(t, applying(t, argocdSettings)...)
	const redis = "127.0.0.1:6379"
	startProcess(t, "tcp", redis, nil, "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir())
	s := startRepoServer(t, env, "--redis", redis)
	startProcess(t, "tcp", "127.0.0.1:8082", []string{
		"ARGOCD_BINARY_NAME=argocd-application-controller", "ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + c.kubeconfig,
		"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(),
	}, argocdBin(t), "--repo-server", strings.TrimPrefix(s.conn.Target(), "passthrough:///"), "--repo-server-plaintext", "--redis", redis)
	return s
}

// refresh has the controller look at an Application's repository again, and returns what it then says. The kind is "normal" or "hard".
func (c cluster) refresh(t *testing.T, app, kind string) string {
	t.Helper()
	app = "application/" + app
	c.kubectl(t, "annotate", "--overwrite", app, "argocd.argoproj.io/refresh="+kind)
	poll(t, "the refresh", func() (string, bool) {
		left := c.kubectl(t, "get", app, "-o", `jsonpath={.metadata.annotations.argocd\.argoproj\.io/refresh}`)
		return left, left == ""
	})
	return c.kubectl(t, "get", app, "-o",
		"jsonpath={.status.sync.status} {.status.sync.revision} {.status.operationState.phase} {.status.conditions[*].message}")
}

// await refreshes an Application until its status holds a text.
func (c cluster) await(t *testing.T, app, text string) string {
	t.Helper()
	return poll(t, text, func() (string, bool) {
		got := c.refresh(t, app, "normal")
		return got, strings.Contains(got, text)
	})
}

func TestSync(t *testing.T) {
	argocdBin(t)
	argocdManifests(t, "")
	testenv.Need(t, append(buildTools, "redis-server")...)
	if !inOwnNetwork(t) {
		return
	}
	c := startCluster(t)
	startArgoCD(t, c)
	repo := commit(t, copyOf(t, example("autotools")))

	await := func(text string) string { return c.await(t, "web", text) }
	synced := func() {
		await("Synced " + strings.TrimSpace(testenv.Output(t, repo, nil, "git", "rev-parse", "HEAD")) + " Succeeded")
	}
	live := func() objects {
		return parseObjects(t, c.kubectl(t, "get", "deployments,services,configmaps", "--namespace", "default", "-o", "json"))
	}
	edit := func(name, old, with string) {
		commit(t, testenv.Write(t, repo, map[string]string{name: strings.ReplaceAll(readFile(t, filepath.Join(repo, name)), old, with)}))
	}
	const deployment, settings, image = "Deployment/default/web", "ConfigMap/default/web-settings", ".spec.template.spec.containers[0].image"

	c.kubectl(t, applying(t, fmt.Sprintf(prunedApplication, repo))...)
	synced()
	wantLeaf(t, live(), deployment, image, `"registry.example/web:1.4.2"`)
	wantLeaf(t, live(), settings, ".data.domain", `"shop.example"`)

	edit("configure.ac", "1.4.2", "1.5.0")
	synced()
	before := live()
	wantLeaf(t, before, deployment, image, `"registry.example/web:1.5.0"`)

	// Plain make would exit 0 here, with the ConfigMap and an empty web.yaml.
	edit("apps/web/web.jsonnet", "workload.libsonnet", "missing.libsonnet")
	shown := await(`build step "make"`)
	t.Log("the Application shows: ", shown)
	if !strings.HasPrefix(shown, "Unknown ") || !strings.Contains(shown, "missing.libsonnet") {
		t.Error("the Application does not show the cause")
	}
	await("Manifest generation error (cached)")
	wantSame(t, live(), before)

	// Pruning was on all along: an object that is really removed goes.
	testenv.Must(t, os.Remove(filepath.Join(repo, "apps/web/settings.yaml.in")))
	edit("configure.ac", " apps/web/settings.yaml", "")
	edit("apps/web/web.jsonnet", "missing.libsonnet", "workload.libsonnet")
	synced()
	if live()[settings] != nil {
		t.Errorf("%s was not pruned", settings)
	}
	wantLeaf(t, live(), deployment, ".metadata.uid", before[deployment][".metadata.uid"])
}
