package plugin_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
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
