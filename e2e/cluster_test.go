package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// inOwnNetwork runs a top-level test or benchmark again in a network namespace that has only
// loopback, as Argo CD's controller listens on every interface. It reports
// whether this is that second run.
func inOwnNetwork(t testing.TB) bool {
	t.Helper()
	const mark = "SLIPWAY_TEST_OWN_NETWORK"
	if os.Getenv(mark) != "" {
		testenv.Output(t, "", nil, "ip", "link", "set", "lo", "up")
		return true
	}
	testenv.Need(t, "unshare", "ip", "etcd", "kube-apiserver", "kubectl")
	if o := testenv.Run(t, "", nil, "unshare", "--net", "--map-root-user", "true"); o.Status != 0 {
		t.Skipf("this user cannot make a network namespace: %s", o.Stderr)
	}
	flags := []string{"-test.timeout=8m", fmt.Sprint("-update=", *testenv.Update), "-test.run=^" + t.Name() + "$"}
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		flags = []string{"-test.run=^$", "-test.benchtime=1x", "-test.bench=^" + t.Name() + "$"}
	}
	o := testenv.Run(t, "", []string{mark + "=1"}, append([]string{"unshare", "--net", "--map-root-user", os.Args[0], "-test.v"}, flags...)...)
	t.Log("\n" + o.Stdout + o.Stderr)
	switch {
	case o.Status != 0:
		t.Fail()
	case strings.Contains(o.Stdout, "--- SKIP: "+t.Name()+" "):
		t.SkipNow()
	}
	return false
}

// cluster is an API server with no nodes, so no pod runs. It has the namespace argocd.
type cluster struct{ kubeconfig string }

// startCluster uses the usual ports, and so needs inOwnNetwork.
func startCluster(t testing.TB) cluster {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	token := rand.Text()
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"key":    string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"tokens": token + ",admin,admin,system:masters\n",
		"kubeconfig": fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
			clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: apiserver.crt}}],
			users: [{name: test, user: {token: %q}}],
			contexts: [{name: test, context: {cluster: test, user: test, namespace: argocd}}]}`, token),
	})
	in := func(name string) string { return filepath.Join(dir, name) }
	const etcd = "http://127.0.0.1:2379"
	startProcess(t, "tcp", "127.0.0.1:2379", nil, "etcd", "--data-dir", in("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd)
	startProcess(t, "tcp", "127.0.0.1:6443", nil, "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.96.0.0/24", "--token-auth-file", in("tokens"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://127.0.0.1:6443", "--service-account-key-file", in("key"), "--service-account-signing-key-file", in("key"))
	c := cluster{in("kubeconfig")}
	poll(t, "the API server", func() (string, bool) {
		o := c.try(t, "get", "--raw", "/readyz")
		return o.Stderr, o.Status == 0
	})
	c.kubectl(t, "create", "namespace", "argocd")
	return c
}

func (c cluster) try(t testing.TB, args ...string) testenv.Outcome {
	t.Helper()
	return testenv.Run(t, "", []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + filepath.Dir(c.kubeconfig)}, append([]string{"kubectl"}, args...)...)
}

func (c cluster) kubectl(t testing.TB, args ...string) string {
	t.Helper()
	o := c.try(t, args...)
	if o.Status != 0 {
		t.Fatalf("kubectl %s:\n%s", strings.Join(args, " "), o.Stderr)
	}
	return o.Stdout
}

// applying returns kubectl's arguments to apply manifests, with no unknown field.
func applying(t testing.TB, manifests string, flags ...string) []string {
	t.Helper()
	dir := testenv.Write(t, t.TempDir(), map[string]string{"all.yaml": manifests})
	return append([]string{"apply", "--server-side", "--force-conflicts", "--validate=strict", "--filename", dir}, flags...)
}

// define adds the CustomResourceDefinitions of a file, and waits until they are served.
func (c cluster) define(t testing.TB, file string) {
	t.Helper()
	c.kubectl(t, applying(t, readFile(t, file))...)
	poll(t, "the definitions in "+file, func() (string, bool) {
		o := c.try(t, "wait", "--for=condition=Established", "--filename", file)
		return o.Stderr, o.Status == 0
	})
}

// poll waits for something that is slow to ask about, and returns the last answer.
func poll(t testing.TB, what string, ask func() (answer string, done bool)) string {
	t.Helper()
	for limit := time.Now().Add(patience); ; time.Sleep(300 * time.Millisecond) {
		answer, done := ask()
		if done {
			return answer
		}
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting for %s; the last answer was:\n%s", what, answer)
		}
	}
}

// argocdManifests returns a path in the manifests directory of Argo CD's source.
func argocdManifests(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(testenv.FromEnv(t, "ARGOCD_MANIFESTS", "the manifests directory of Argo CD's source"), name)
}
