package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/plugin"
)

func TestErrorsKeepTheirCause(t *testing.T) {
	stalled := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer stalled.Close()
	const chart = "{apiVersion: v2, name: c, version: 1.0.0}"
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"values/Chart.yaml": chart, "values/slipway.yaml": "helm.valueFiles: [absent.yaml]",
		"file/Chart.yaml": chart, "file/slipway.yaml": "helm.fileParameters: {a: absent.txt}",
		"resource/kustomization.yaml": "resources: [absent.yaml]",
		"import/a.jsonnet":            "import 'absent.libsonnet'",
		"patch/a.yaml":                testenv.ConfigMap("a"), "patch/slipway.yaml": "patches: [{path: absent.yaml}]",
		"source/slipway.yaml":     "sources: [absent]",
		"slow/kustomization.yaml": "resources: [" + stalled.URL + "/a.yaml]",
	})
	render := func(ctx context.Context, path string, timeout time.Duration) error {
		_, err := plugin.Render(ctx, plugin.Request{Root: root, Path: path, WorkDir: t.TempDir(), Policy: &plugin.Policy{CacheDir: t.TempDir(), Timeout: timeout}})
		return err
	}
	for _, path := range []string{"absent", "values", "file", "resource", "import", "patch", "source"} {
		if err := render(t.Context(), path, 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v is not fs.ErrNotExist", path, err)
		}
	}

	const soon = 50 * time.Millisecond
	expiring, cancel := context.WithTimeout(t.Context(), soon)
	defer cancel()
	for _, err := range []error{render(expiring, "slow", 0), render(t.Context(), "slow", soon)} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v is not context.DeadlineExceeded", err)
		}
	}
}

// Kustomize would fetch each of these URLs with http.DefaultTransport, past the policy.
func TestRenderLeavesTheDefaultTransportAlone(t *testing.T) {
	files := map[string]string{
		"/a.yaml":     testenv.ConfigMap("a"),
		"/patch.yaml": testenv.ConfigMap("a") + "data: {patched: \"yes\"}",
		"/json.yaml":  "- {op: add, path: /data/json, value: too}",
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, files[r.URL.Path]) }))
	defer web.Close()
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"kustomization.yaml": fmt.Sprintf("{resources: [%[1]q], patches: [{path: %[2]q}], transformers: [t.yaml]}", web.URL+"/a.yaml", web.URL+"/patch.yaml"),
		"t.yaml":             fmt.Sprintf("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, target: {name: a}, path: %q}", web.URL+"/json.yaml"),
	})
	refusing := &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return nil, errors.New("the host program's transport was used") }}
	original := http.DefaultTransport
	http.DefaultTransport = refusing
	defer func() { http.DefaultTransport = original }()

	result, err := plugin.Render(t.Context(), plugin.Request{Root: root, WorkDir: t.TempDir(), Policy: &plugin.Policy{CacheDir: t.TempDir()}})
	testenv.Must(t, err)
	if got := result.Manifests[0].JSON; !strings.Contains(got, `"data":{"json":"too","patched":"yes"}`) {
		t.Errorf("the patches were not applied: %s", got)
	}
	if http.DefaultTransport != refusing {
		t.Error("http.DefaultTransport was replaced")
	}
}

func TestTheDockerfilesFlagStampsTheVersion(t *testing.T) {
	testenv.Need(t, "go")
	dockerfile, err := os.ReadFile("../Dockerfile")
	testenv.Must(t, err)
	flag := regexp.MustCompile(`-X \S+=`).Find(dockerfile)
	got := testenv.Output(t, "..", nil, "go", "run", "-ldflags", "-s -w "+string(flag)+"v9.8.7", "./cmd/slipway", "version")
	if !strings.HasPrefix(got, "slipway    v9.8.7\n") {
		t.Errorf("got %q", got)
	}
}
