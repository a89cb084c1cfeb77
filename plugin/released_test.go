package plugin_test

import (
	"context"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/plugin"
)

// TestReleasedAPI uses all that the first release offered. It must pass unchanged.
func TestReleasedAPI(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"app/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"app/templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}") + "data: {a: first, a: {{ .Values.a }} }",
	})
	policy, err := plugin.PolicyFromEnv()
	testenv.Must(t, err)
	own := plugin.Policy{
		Enforced: true, AllowBuild: []string{"*"}, Timeout: time.Minute, Path: policy.Path, CacheDir: t.TempDir(), CacheSize: 1 << 20,
		DownloadCacheSize: policy.DownloadCacheSize, File: "", PlainJsonnet: true, Limits: policy.Limits, Sandbox: policy.Sandbox,
	}
	own.Limits.Output, own.Sandbox.Network = 1<<20, false
	ctx, cancel := own.WithTimeout(context.Background())
	defer cancel()
	var events []plugin.Event
	req := plugin.Request{
		Root: root, Path: "app", Env: map[string]string{"ARGOCD_APP_NAME": "shop"}, Params: []string{"helm.parameters=a=b"}, Policy: &own,
		WorkDir: t.TempDir(), Init: false, Offline: true, NoCache: false, Observe: func(e plugin.Event) { events = append(events, e) },
	}
	want := plugin.Result{
		Manifests: []plugin.Manifest{{Source: "app/templates/a.yaml", JSON: `{"apiVersion":"v1","data":{"a":"b"},"kind":"ConfigMap","metadata":{"name":"shop"}}`}},
		Generator: "helm", Warnings: []string{`app/templates/a.yaml (rendered):5: key "a" is repeated; the last one wins`}, Volatile: nil,
	}
	for _, want.Reused = range []bool{false, true} {
		got, err := plugin.Render(ctx, req)
		testenv.Must(t, err)
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("got  %#v\nwant %#v", *got, want)
		}
	}
	if !slices.Equal(events, []plugin.Event{{Step: "helm template app", Output: "", Progress: "", Trouble: ""}}) {
		t.Errorf("got the events %+v", events)
	}

	objects, err := want.Objects()
	testenv.Must(t, err)
	text, err := want.Encode(plugin.YAML)
	testenv.Must(t, err)
	if objects[0].Name() != "shop" || string(text) != "---\napiVersion: v1\ndata:\n  a: b\nkind: ConfigMap\nmetadata:\n  name: shop\n" {
		t.Errorf("got %v, and\n%s", objects, text)
	}
}
