package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// apiServerURL is where startAPIServer listens, in a network namespace of the test's own.
const apiServerURL = "http://127.0.0.1:8080"

// liveArgoCD is Argo CD with its controller and its API server.
type liveArgoCD struct {
	cluster    cluster
	repoServer *repoServer
	// adminToken may do everything.
	adminToken string
}

// startAPIServer starts all of Argo CD. The controller refreshes an app only when asked, so that a test can move a branch ahead of it.
// Env is the repo-server's.
func startAPIServer(t testing.TB, settings string, env ...string) *liveArgoCD {
	t.Helper()
	a := &liveArgoCD{cluster: startCluster(t)}
	for _, kind := range []string{"application", "applicationset", "appproject"} {
		a.cluster.define(t, argocdManifests(t, "crds/"+kind+"-crd.yaml"))
	}
	a.cluster.kubectl(t, applying(t, argocdSettings)...)
	if settings != "" {
		a.cluster.kubectl(t, applying(t, settings)...)
	}
	const redis = "127.0.0.1:6379"
	startProcess(t, "tcp", redis, nil, "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir())
	a.repoServer = startRepoServer(t, env, "--redis", redis)
	start := func(name, address string, flags ...string) {
		env := []string{
			"ARGOCD_BINARY_NAME=" + name, "ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + a.cluster.kubeconfig,
			"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(),
		}
		repoServer := strings.TrimPrefix(a.repoServer.conn.Target(), "passthrough:///")
		common := []string{argocdBin(t), "--repo-server", repoServer, "--repo-server-plaintext", "--redis", redis, "--loglevel", "warn"}
		startProcess(t, "tcp", address, env, append(common, flags...)...)
	}
	start("argocd-server", "127.0.0.1:8080", "--insecure", "--address", "127.0.0.1", "--metrics-address", "127.0.0.1")
	start("argocd-application-controller", "127.0.0.1:8082", "--app-resync", "0")

	encoded := a.cluster.kubectl(t, "get", "secret", "argocd-initial-admin-secret", "-o", "jsonpath={.data.password}")
	password, err := base64.StdEncoding.DecodeString(encoded)
	testenv.Must(t, err)
	a.adminToken = a.newToken(t, "/api/v1/session", fmt.Sprintf(`{"username": "admin", "password": %q}`, password))
	return a
}

// call returns the status and the body of the API server's answer.
func (a *liveArgoCD) call(t testing.TB, method, path, token, body string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(t.Context(), method, apiServerURL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func (a *liveArgoCD) newToken(t testing.TB, path, request string) string {
	t.Helper()
	var answer struct{ Token string }
	poll(t, "a token from "+path, func() (string, bool) {
		_, text, err := a.call(t, http.MethodPost, path, a.adminToken, request)
		return text, err == nil && json.Unmarshal([]byte(text), &answer) == nil && answer.Token != ""
	})
	return answer.Token
}

// await waits until the API server's answer holds a text so many times.
func (a *liveArgoCD) await(t testing.TB, path, text string, times int) {
	t.Helper()
	for seen := 0; seen < times; {
		before := seen
		poll(t, text+" in "+path, func() (string, bool) {
			_, answer, _ := a.call(t, http.MethodGet, path, a.adminToken, "") // A failure is tried again.
			seen = strings.Count(answer, text)
			return answer[:min(len(answer), 20_000)], seen > before
		})
	}
}
