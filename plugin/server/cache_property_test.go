package server_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// contents holds each file that may exist, with # where its version goes. Between
// them they switch the generator, shadow imports, match globs and serve as bases.
var contents = files{
	"app/a.yaml":              cm("a#"),
	"app/b.yml":               cm("b#"),
	"app/sub/c.yaml":          cm("c#"),
	"app/notes.txt":           "#",
	"app/main.jsonnet":        "{apiVersion: 'v1', kind: 'K', metadata: {name: 'j#' + import 'x.libsonnet'}}",
	"app/x.libsonnet":         "'app#'",
	"app/vendor/x.libsonnet":  "'vendor#'",
	"lib/x.libsonnet":         "'lib#'",
	"jsonnetfile.json":        "{}",
	"app/Chart.yaml":          "{apiVersion: v2, name: c, version: 1.0.#}",
	"app/values.yaml":         "v: chart#",
	"app/templates/t.yaml":    cm(`"{{ .Values.v }}-{{ .Release.Namespace }}-{{ .Capabilities.KubeVersion }}-{{ .Files.Get "notes.txt" }}-#"`),
	"app/.helmignore":         "notes.txt",
	"values/1.yaml":           "v: one#",
	"values/2.yaml":           "v: two#",
	"app/kustomization.yaml":  "{resources: [../base], namePrefix: k#-}",
	"base/kustomization.yaml": "{resources: [d.yaml], nameSuffix: -s#}",
	"base/d.yaml":             cm("d#"),
	"app/slipway.yaml":        "{allowEmpty: true, directory: {recurse: true, exclude: '{templates/*,*#.yaml}'}}",
	"other/e.yaml":            cm("e#"),
}

var layouts = [][]string{
	{"app/a.yaml", "app/sub/c.yaml"},
	{"app/main.jsonnet", "app/vendor/x.libsonnet"},
	{"app/Chart.yaml", "app/values.yaml", "app/templates/t.yaml", "app/notes.txt", "values/1.yaml"},
	{"app/kustomization.yaml", "base/kustomization.yaml", "base/d.yaml"},
}

var variables = map[string][]string{
	"ARGOCD_APP_REVISION": {"r1", "r2"}, "ARGOCD_APP_NAMESPACE": {"n1", "n2"}, "KUBE_VERSION": {"1.30.0", "1.31.0"},
	"ARGOCD_APP_PARAMETERS": {
		"null", `[{"name":"directory.recurse","string":"true"}]`, `[{"name":"helm.valueFiles","array":["/values/*.yaml"]}]`,
		`[{"name":"helm.parameters","map":{"v":"$ARGOCD_APP_REVISION"}}]`, `[{"name":"jsonnet.libs","array":["/lib"]}]`,
		`[{"name":"kustomize.commonLabels","map":{"rev":"$ARGOCD_APP_REVISION"}}]`,
	},
}

type history struct {
	entries map[string]sidecar.Entry
	env     map[string]string
}

func newHistory(t *rapid.T) history {
	h := history{map[string]sidecar.Entry{}, map[string]string{"ARGOCD_APP_PARAMETERS": "null"}}
	for _, name := range rapid.SampledFrom(layouts).Draw(t, "layout") {
		h.entries[name] = sidecar.Entry{Name: name, Content: strings.ReplaceAll(contents[name], "#", "1")}
	}
	return h
}

func (h history) change(t *rapid.T) {
	present := rapid.SampledFrom(slices.Sorted(maps.Keys(h.entries)))
	possible := rapid.SampledFrom(slices.Sorted(maps.Keys(contents)))
	write := func(name string) {
		h.entries[name] = sidecar.Entry{Name: name, Content: strings.ReplaceAll(contents[name], "#", fmt.Sprint(rapid.IntRange(1, 3).Draw(t, "version")))}
	}
	switch rapid.SampledFrom([]string{"edit", "edit", "add", "add", "remove", "rename", "link", "set", "set", "set"}).Draw(t, "change") {
	case "edit":
		write(present.Draw(t, "file"))
	case "add":
		write(possible.Draw(t, "file"))
	case "remove":
		if len(h.entries) > 1 {
			delete(h.entries, present.Draw(t, "file"))
		}
	case "rename":
		e := h.entries[present.Draw(t, "from")]
		delete(h.entries, e.Name)
		e.Name = possible.Draw(t, "to")
		h.entries[e.Name] = e
	case "link":
		h.entries["app/b.yml"] = sidecar.Entry{Name: "app/b.yml", Target: "../" + present.Draw(t, "target")}
	case "set":
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(variables))).Draw(t, "variable")
		h.env[name] = rapid.SampledFrom(variables[name]).Draw(t, "value")
	}
}

func TestACachedResultAlwaysEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	cached, fresh := sidecar.Start(t), sidecar.Start(t, "SLIPWAY_CACHE_SIZE=0")
	ctx, requests := t.Context(), 0
	testenv.Property(t, func(t *rapid.T) {
		h := newHistory(t)
		for range 10 {
			app := sidecar.App{Archive: sidecar.Pack(slices.Collect(maps.Values(h.entries))...), Env: h.env}
			got, gotErr := cached.Generate(ctx, app)
			want, wantErr := fresh.Generate(ctx, app)
			if requests++; !slices.Equal(got, want) || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("cached: %v, %v\nfresh: %v, %v", got, gotErr, want, wantErr)
			}
			h.change(t)
		}
	})
	hits := map[string]int{}
	for _, line := range cached.Lines("generate", requests) {
		if line.Cache == "hit" {
			hits[line.Generator]++
		}
	}
	for _, generator := range []string{"directory", "helm", "kustomize"} {
		if hits[generator] < 10 {
			t.Errorf("too few hits to show anything: %v", hits)
		}
	}
}
