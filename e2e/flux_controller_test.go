package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

var helmControllerPeer = testenv.Peer{
	Name: "helm-controller", Variable: "HELM_CONTROLLER_BIN",
	// It has no flag for its version, which is that of its API module.
	Version: func(t testing.TB, path string) string {
		info, err := buildinfo.ReadFile(path)
		testenv.Must(t, err)
		i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "github.com/fluxcd/helm-controller/api" })
		if i < 0 {
			t.Fatalf("%s is not helm-controller", path)
		}
		return info.Deps[i].Version
	},
}

// helmController is Flux's helm-controller on a cluster of its own. The test plays source-controller.
type helmController struct{ cluster }

// startHelmController needs inOwnNetwork.
func startHelmController(t *testing.T, path string) helmController {
	t.Helper()
	testenv.Need(t, "flux")
	releaseCRD := testenv.FromEnv(t, "HELM_CONTROLLER_CRD", "the file with that controller's HelmRelease CRD")
	c := startCluster(t)
	crds := readFile(t, releaseCRD)
	export := testenv.Output(t, "", []string{"KUBECONFIG=" + c.kubeconfig}, "flux", "install", "--export", "--components=source-controller")
	for _, o := range parseManifests(t, export) {
		if o.Kind() == "CustomResourceDefinition" {
			crds += document(o.Data)
		}
	}
	c.define(t, testenv.Write(t, t.TempDir(), map[string]string{"crds.yaml": crds})+"/crds.yaml")
	const health = "127.0.0.1:9440"
	startProcess(t, "tcp", health, []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + t.TempDir()},
		// A refused release is tried again after its chart's server has gone, and must not hold up the others.
		path, "--health-addr", health, "--metrics-addr", "0", "--log-level", "error", "--http-retry", "0")
	return helmController{c}
}

// install applies a HelmRelease and what it reads, and returns what the controller makes of them.
func (c helmController) install(t *testing.T, namespace, name, manifests string, chart []byte) (string, error) {
	t.Helper()
	c.kubectl(t, "create", "namespace", namespace)
	if o := c.try(t, applying(t, manifests)...); o.Status != 0 {
		return "", errors.New(o.Stderr)
	}
	c.serveChart(t, namespace, namespace+"-"+name, chart)
	var release struct {
		Status struct {
			Conditions []struct{ Type, Status, Reason, Message string }
			History    []struct{ Name, Namespace string }
		}
	}
	var refusal error
	poll(t, "the HelmRelease", func() (string, bool) {
		text := c.kubectl(t, "get", "helmrelease", name, "--namespace", namespace, "--output=json")
		testenv.Must(t, json.Unmarshal([]byte(text), &release))
		for _, condition := range release.Status.Conditions {
			if condition.Type == "Ready" && condition.Status != "Unknown" && condition.Reason != "SourceNotReady" {
				if condition.Status == "False" {
					// Helm's log follows, with times.
					message, _, _ := strings.Cut(condition.Message, "\n\nLast Helm logs")
					refusal = errors.New(message)
				}
				return text, true
			}
		}
		return text, false
	})
	if refusal != nil {
		return "", refusal
	}
	installed := release.Status.History[0]
	return c.installed(t, namespace, installed.Name, installed.Namespace) + c.besideRelease(t, namespace, installed.Namespace), nil
}

// serveChart makes the HelmChart that the controller asks for ready.
func (c helmController) serveChart(t *testing.T, namespace, name string, chart []byte) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(chart) }))
	t.Cleanup(server.Close)
	const when = "2026-01-01T00:00:00Z"
	status := fmt.Sprintf(`{"status": {"observedGeneration": 1,
		"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": %[1]q}],
		"artifact": {"path": "chart.tgz", "url": %[2]q, "revision": "1.0.0", "digest": "sha256:%[3]x", "lastUpdateTime": %[1]q}}}`,
		when, server.URL, sha256.Sum256(chart))
	poll(t, "the HelmChart", func() (string, bool) {
		o := c.try(t, "patch", "helmchart", name, "--namespace", namespace, "--subresource=status", "--type=merge", "--patch", status)
		return o.Stderr, o.Status == 0
	})
}

// installed returns the manifest in Helm's storage and the hooks that ran,
// each object with the namespace that it has in the cluster.
func (c helmController) installed(t *testing.T, storage, release, namespace string) string {
	t.Helper()
	data := []byte(c.kubectl(t, "get", "secret", "sh.helm.release.v1."+release+".v1", "--namespace", storage, "--output=jsonpath={.data.release}"))
	// Helm encodes it once, and Kubernetes again.
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data))))
	testenv.Must(t, err)
	var stored struct {
		Manifest string
		Hooks    []struct {
			Manifest string
			LastRun  struct{ Phase string } `json:"last_run"`
		}
	}
	testenv.Must(t, json.NewDecoder(zipped).Decode(&stored))
	objects := parseManifests(t, stored.Manifest)
	for _, hook := range stored.Hooks {
		if hook.LastRun.Phase != "" {
			objects = append(objects, parseManifests(t, hook.Manifest)...)
		}
	}
	var stream string
	for _, o := range objects {
		if o.Namespace() == "" {
			live := c.kubectl(t, "get", o.Kind(), o.Name(), "--namespace", namespace, "--output=jsonpath={.metadata.namespace}")
			if live != "" {
				o.Data["metadata"].(manifest.Map)["namespace"] = live
			}
		}
		stream += document(o.Data)
	}
	return stream
}

// besideRelease returns what the controller creates outside Helm's manifest: CRDs and the target namespace.
func (c helmController) besideRelease(t *testing.T, namespace, target string) string {
	t.Helper()
	objects := parseManifests(t, c.kubectl(t, "get", "crd", "--selector", "helm.toolkit.fluxcd.io/namespace="+namespace, "--output=json"))
	if target != namespace && target != "default" {
		created := parseManifests(t, c.kubectl(t, "get", "namespace", target, "--output=json"))[0]
		delete(manifest.Get(created.Data, "metadata", "labels").(manifest.Map), "kubernetes.io/metadata.name")
		objects = append(objects, created)
	}
	var stream string
	for _, o := range objects {
		stream += document(nameAndLabels(o))
	}
	return stream
}

// nameAndLabels leaves out what the API server fills in.
func nameAndLabels(o manifest.Object) manifest.Map {
	return manifest.Map{
		"apiVersion": o.Data["apiVersion"], "kind": o.Kind(),
		"metadata": manifest.Map{"name": o.Name(), "labels": manifest.Get(o.Data, "metadata", "labels")},
	}
}

func parseManifests(t testing.TB, stream string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("manifests", []byte(stream))
	testenv.Must(t, err)
	return objects
}

func document(data manifest.Map) string { return string(manifest.AppendYAML([]byte("---\n"), data)) }
