package render

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/memory"
)

const chart = "{apiVersion: v2, name: c, version: 1.0.0}"

var cm = testenv.ConfigMap

func request(files memory.Tree) Request {
	return Request{App: App{Path: "app"}, Files: Files{Tree: files}}
}

func TestDetection(t *testing.T) {
	for want, files := range map[string]memory.Tree{
		"directory": {"app/a.yaml": cm("a")},
		"helm":      {"app/Chart.yaml": chart, "app/templates/a.yaml": cm("a")},
		"kustomize": {"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": cm("a")},
		"sources":   {"app/slipway.yaml": "sources: [one]", "app/one/a.yaml": cm("a")},
	} {
		result, err := Run(t.Context(), request(files))
		if err != nil || result.Generator != want || len(result.Manifests) != 1 {
			t.Errorf("%s: got %+v, %v", want, result, err)
		}
	}
}

func TestNothingPartialIsReturned(t *testing.T) {
	for want, files := range map[string]memory.Tree{
		"gave no objects":           {"app/README.md": "Nothing."},
		"is defined twice":          {"app/a.yaml": cm("a"), "app/b.yaml": cm("a") + "data: {k: v}"},
		"has no effect":             {"app/slipway.yaml": "helm: {skipCrds: true}", "app/a.yaml": cm("a")},
		"the sources form a cycle":  {"app/slipway.yaml": "sources: [../other]", "other/slipway.yaml": "sources: [../app]"},
		"placeholder for a secret":  {"app/a.yaml": cm("a") + "data: {k: <path:kv/db#p>}"},
		"rename the file":           {"app/slipway.yml": "strict: true", "app/a.yaml": cm("a")},
		"applies to a whole app":    {"app/slipway.yaml": "sources: [{path: one, strict: true}]", "app/one/a.yaml": cm("a")},
		"leads outside the reposit": {"app/slipway.yaml": "sources: [../..]"},
	} {
		if result, err := Run(t.Context(), request(files)); result != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %+v and %v, want an error with %q", result, err, want)
		}
	}
}

func TestCachesRenderOnlyWhatChanged(t *testing.T) {
	files := memory.Tree{"app/Chart.yaml": chart, "app/templates/a.yaml": cm("'{{ .Release.Namespace }}'"), "other/a.yaml": cm("b")}
	edited := files.With(memory.Tree{"app/templates/a.yaml": cm("edited")})
	random := files.With(memory.Tree{"app/templates/a.yaml": cm("a{{ randAlpha 5 | lower }}")})
	cacheDir := t.TempDir()
	for _, step := range []struct {
		name    string
		files   memory.Tree
		env     map[string]string
		noCache bool
		renders bool
	}{
		{name: "the first request", files: files, renders: true},
		{name: "the same request", files: files},
		{name: "a file that it did not read", files: files.With(memory.Tree{"other/a.yaml": cm("c")})},
		{name: "a variable that it did not read", files: files, env: map[string]string{generators.Revision: "abc"}},
		{name: "a file that it read", files: edited, renders: true},
		{name: "the previous render is kept too", files: files},
		{name: "no cache", files: files, noCache: true, renders: true},
		{name: "a variable that it read", files: files, env: map[string]string{generators.AppNamespace: "shop"}, renders: true},
		{name: "a random chart", files: random, renders: true},
		{name: "the random chart again", files: random, renders: true},
	} {
		req := request(step.files)
		req.App.Env, req.Host.NoCache = step.env, step.noCache
		req.App.Policy.CacheDir, req.App.Policy.CacheSize = cacheDir, 1<<20
		rendered := false
		result, err := Caches{}.Render(t.Context(), req, func(ctx context.Context, req Request) (*Result, error) {
			rendered = true
			return Run(ctx, req)
		})
		testenv.Must(t, err)
		if rendered != step.renders || result.Reused == rendered {
			t.Errorf("%s: rendered is %v, and Reused is %v", step.name, rendered, result.Reused)
		}
	}
}

func TestAnEntrySurvivesEncodingAndNoPartOfItDecodes(t *testing.T) {
	want := entry{Inputs: Inputs{Vars: map[string]string{"A": "1"}}, Scope: "scope"}
	want.Draft.Result.Manifests = []Manifest{{"a.yaml", `{"a":1}`}, {"b.yaml", `{"b":"é"}`}}
	data, err := want.encode()
	testenv.Must(t, err)
	got, err := decodeEntry(data)
	got.Sizes = nil
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for size := range len(data) {
		if _, err := decodeEntry(data[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes decode", size, len(data))
		}
	}
}

func TestPublishedEntriesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Published
		if p.swap("a", true, time.Hour) || !p.swap("a", true, time.Hour) || p.swap("b", true, time.Hour) {
			t.Error("only an entry that was published may count as being in Redis")
		}
		time.Sleep(time.Hour + time.Second)
		if p.swap("a", true, time.Hour) {
			t.Error("an hour later, the entry must be published again")
		}
	})
}

func TestGeneratePaths(t *testing.T) {
	read := func(name string) repo.Read { return repo.Read{Op: repo.OpRead, Name: name} }
	for want, reads := range map[string][]repo.Read{
		".":              {read("apps/web/a.yaml"), read("apps/web/sub/b.yaml"), {Op: repo.OpStat, Name: "elsewhere/c.yaml"}},
		".;/base":        {read("base/a.yaml"), read("base/sub/b.yaml")},
		".;/values.yaml": {read("values.yaml")},
		"/":              {{Op: repo.OpList, Name: "."}},
	} {
		if got := (&Inputs{Reads: reads}).GeneratePaths("apps/web"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestValidAppName(t *testing.T) {
	for text, want := range map[string]string{
		"web": "web", "My_App v2": "my-app-v2", "charts/web": "charts-web", ".hidden-": "hidden", "/": "app",
	} {
		if got := ValidAppName(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
