package lookup

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func filesOf(t *testing.T, text string) (Files, error) {
	t.Helper()
	objects, err := manifest.Parse("objects.yaml", []byte(text))
	testenv.Must(t, err)
	return NewFiles(objects)
}

// outline gives an answer's objects as NAMESPACE/NAME=VALUE, or its error.
func outline(answer manifest.Map, err error) string {
	if err != nil {
		return err.Error()
	}
	if answer == nil {
		return "absent"
	}
	items, isList := answer["items"].([]manifest.Value)
	if !isList {
		o := manifest.Object{Data: answer}
		return o.Kind() + " " + o.Namespace() + "/" + o.Name() + "=" + o.Text("data", "k")
	}
	var names []string
	for _, item := range items {
		names = append(names, outline(manifest.Fields(item), nil))
	}
	return fmt.Sprint(answer["kind"], names)
}

func TestFiles(t *testing.T) {
	files, err := filesOf(t, `
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {k: any}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, data: {k: b2xk}, stringData: {k: own}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cache, namespace: other}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}}`)
	testenv.Must(t, err)
	for q, want := range map[Query]string{
		{"v1", "Secret", "shop", "db"}:         "Secret shop/db=b3du",
		{"v1", "Secret", "other", "db"}:        "Secret other/db=YW55",
		{"v1", "Secret", "shop", "cache"}:      "absent",
		{"v1", "Secret", "", "cache"}:          "absent",
		{"v1", "ConfigMap", "shop", "db"}:      "absent",
		{"x.io/v1", "Secret", "shop", "db"}:    "absent",
		{"v1", "Namespace", "ignored", "shop"}: "Namespace /shop=",
		{"v1", "Secret", "shop", ""}:           "SecretList[Secret shop/db=b3du]",
		{"v1", "Secret", "other", ""}:          "SecretList[Secret other/cache= Secret other/db=YW55]",
		{"v1", "Secret", "", ""}:               "SecretList[Secret /db=YW55 Secret other/cache= Secret shop/db=b3du]",
		{"v1", "Pod", "shop", ""}:              "PodList[]",
		{"autoscaling/v2", "HorizontalPodAutoscaler", "shop", "web"}: "objects.yaml: HorizontalPodAutoscaler/web has apiVersion " +
			"autoscaling/v1, and the chart asks for autoscaling/v2",
	} {
		if got := outline(files.Over(nil)(t.Context(), q)); got != want {
			t.Errorf("%s: got %s, want %s", q, got, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		testenv.ConfigMap("a") + "---\n" + testenv.ConfigMap("a"):                      "ConfigMap/a is also in objects.yaml",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: 1234}}": "stringData",
	} {
		if _, err := filesOf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

const (
	resources = `{"kind": "APIResourceList", "resources": [
		{"name": "secrets/status", "kind": "Secret", "namespaced": true}, {"name": "secrets", "kind": "Secret", "namespaced": true}]}`
	dbSecret = `"metadata": {"name": "db", "namespace": "shop"}, "data": {"k": "live"}`
)

// clusterOf returns a Cluster whose server answers each path with "STATUS BODY". It records the requests.
func clusterOf(t *testing.T, answers map[string]string) (_ *Cluster, requests *[]string) {
	t.Helper()
	requests = new([]string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		*requests = append(*requests, r.Method+" "+r.URL.RequestURI())
		status, body := http.StatusNotFound, "404 page not found"
		if answer, known := answers[r.URL.Path]; known {
			_, _ = fmt.Sscan(answer, &status)
			body = answer[len("200 "):]
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	dir := testenv.Write(t, t.TempDir(), map[string]string{"config": `{apiVersion: v1, kind: Config, current-context: c,
		clusters: [{name: c, cluster: {server: "` + server.URL + `"}}], contexts: [{name: c, context: {cluster: c}}]}`})
	wait := func(string) (func(), error) { return func() {}, nil }
	return &Cluster{Name: "prod", Kubeconfig: Kubeconfig{File: filepath.Join(dir, "config")}, MaxAnswer: 1 << 10, Wait: wait}, requests
}

func TestOnlyTheAPIServerCanSayThatAnObjectIsAbsent(t *testing.T) {
	const path = "/api/v1/namespaces/shop/secrets/db"
	for answer, want := range map[string]string{
		`200 {"kind": "Secret", ` + dbSecret + `}`:       "Secret shop/db=live",
		`404 {"kind": "Status", "reason": "NotFound"}`:   "absent",
		`403 {"kind": "Status", "message": "forbidden"}`: "cannot read v1 Secret shop/db from the cluster prod: status 403: forbidden",
		`404 <html>A proxy's page</html>`:                "does not serve that API",
		`200 <html>Log in</html>`:                        "status 200, with no answer from the Kubernetes API",
		`200 {}`:                                         "status 200, with no answer from the Kubernetes API",
		`302 `:                                           "status 302",
		`500 {"kind": "Secret"}`:                         "status 500",
		`200 ` + strings.Repeat(" ", 2<<10):              "SLIPWAY_MAX_DOWNLOAD_SIZE",
	} {
		cluster, requests := clusterOf(t, map[string]string{"/api/v1": "200 " + resources, path: answer})
		if got := outline(cluster.Lookup(t.Context(), Query{"v1", "Secret", "shop", "db"})); !strings.Contains(got, want) {
			t.Errorf("%.60s: got %s, want %s", answer, got, want)
		}
		if !slices.Equal(*requests, []string{"GET /api/v1", "GET " + path}) {
			t.Errorf("%.60s: the requests were %v", answer, *requests)
		}
	}
}

func TestAWrongServerIsAnError(t *testing.T) {
	for _, answers := range []map[string]string{nil, {"/api/v1": `404 {"kind": "Status"}`}} {
		cluster, _ := clusterOf(t, answers)
		if answer, err := cluster.Lookup(t.Context(), Query{"v1", "Secret", "shop", "db"}); err == nil {
			t.Errorf("%v: got %v", answers, answer)
		}
	}
}

func TestArgumentsStayOnePartOfThePath(t *testing.T) {
	cluster, requests := clusterOf(t, map[string]string{"/api/v1": "200 " + resources})
	for _, q := range []Query{
		{"../logs", "Secret", "", ""}, {"v1/../..", "Secret", "", ""}, {"", "Secret", "", ""}, {"v1", "Secret", "..", "db"},
		{"v1", "Secret", "shop", "db/status"}, {"v1", "Secret", "shop", "%2e%2e"}, {"v1", "Secret", "shop", "db?watch=1"},
	} {
		if _, err := cluster.Lookup(t.Context(), q); err == nil {
			t.Errorf("%s: got no error", q)
		}
	}
	if want := []string{"GET /api/v1", "GET /api/v1/namespaces/shop/secrets/db%3Fwatch=1"}; !slices.Equal(*requests, want) {
		t.Errorf("the requests were %v", *requests)
	}
}

func TestFilesLieOverTheCluster(t *testing.T) {
	cluster, requests := clusterOf(t, map[string]string{
		"/api/v1": "200 " + resources,
		"/api/v1/namespaces/shop/secrets": `200 {"apiVersion": "v1", "kind": "SecretList", "items": [{` + dbSecret + `},
			{"metadata": {"name": "tls", "namespace": "shop"}}]}`,
	})
	files, err := filesOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {k: file}}")
	testenv.Must(t, err)
	for range 2 {
		for q, want := range map[Query]string{
			{"v1", "Secret", "shop", "db"}: "Secret shop/db=file",
			{"v1", "Secret", "shop", ""}:   "SecretList[Secret shop/db=file Secret shop/tls=]",
		} {
			if got := outline(files.Over(cluster.Lookup)(t.Context(), q)); got != want {
				t.Errorf("%s: got %s, want %s", q, got, want)
			}
		}
	}
	if len(*requests) != 2 {
		t.Errorf("the requests were %v", *requests)
	}
}

// silence is a server that never answers.
type silence struct{}

func (silence) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, context.Cause(r.Context())
}

func TestASilentClusterIsAnError(t *testing.T) {
	cluster, _ := clusterOf(t, nil)
	connected, err := cluster.Kubeconfig.connect()
	testenv.Must(t, err)
	connected.client.Transport = silence{}
	cluster.connection, cluster.answers = connected, map[string]manifest.Map{}
	synctest.Test(t, func(t *testing.T) {
		if got := outline(cluster.Lookup(t.Context(), Query{"v1", "Secret", "shop", "db"})); !strings.HasSuffix(got, "no answer came in 15s") {
			t.Error(got)
		}
	})
}

func TestAKubeconfigNeverFallsBack(t *testing.T) {
	cluster, _ := clusterOf(t, nil)
	t.Setenv("KUBECONFIG", cluster.Kubeconfig.File)
	empty := filepath.Join(testenv.Write(t, t.TempDir(), map[string]string{"empty": ""}), "empty")
	for config, want := range map[Kubeconfig]string{
		{File: empty}: "no current context", {File: empty + "-not"}: "no such file", {Context: "other"}: "other",
	} {
		if _, err := config.connect(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", config, err, want)
		}
	}
}

func TestConfidential(t *testing.T) {
	answer, err := manifest.FromJSON(`{"apiVersion": "v1", "kind": "Secret", "data": {"k": "aHVudGVyMg=="}, "spec": [{"port": 31234, "on": true}],
		"metadata": {"name": "db", "namespace": "shop", "labels": {"app.kubernetes.io/name": "redis", "team": "blue"}, "managedFields": [{"a": "b"}]}}`)
	testenv.Must(t, err)
	got := slices.Sorted(slices.Values(Confidential(Query{"v1", "Secret", "shop", "db"}, manifest.Fields(answer))))
	if want := []string{"31234", "aHVudGVyMg==", "blue", "hunter2"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
