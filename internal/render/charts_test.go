package render

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func chartWith(settings, data string) memory.Tree {
	return memory.Tree{"app/Chart.yaml": chart, "app/slipway.yaml": settings, "app/templates/a.yaml": cm("a") + "data: {" + data + "}"}
}

// cachedRequest returns a request with a render cache and a seed.
func cachedRequest(t *testing.T, files memory.Tree) Request {
	req := request(files)
	req.App.Policy.CacheDir, req.App.Policy.CacheSize = t.TempDir(), 1<<20
	req.App.Policy.SeedFile = filepath.Join(testenv.Write(t, t.TempDir(), map[string]string{"seed": strings.Repeat("a", 32)}), "seed")
	return req
}

func mustRun(t *testing.T, req Request) *Result {
	t.Helper()
	result, err := Run(t.Context(), req)
	testenv.Must(t, err)
	return result
}

func TestACachedCertificateEndsAtItsRenewal(t *testing.T) {
	req := cachedRequest(t, chartWith("helm: {stable: true}", `ca: {{ (genCAWithKey "ca" 20 (genPrivateKey "ed25519")).Cert | quote }}`))
	synctest.Test(t, func(t *testing.T) {
		last, renewals := mustRun(t, req), 0
		for range 30 {
			time.Sleep(24 * time.Hour)
			result := mustRun(t, req)
			req.Host.NoCache = true
			fresh := mustRun(t, req)
			req.Host.NoCache = false
			if !slices.Equal(result.Manifests, fresh.Manifests) || result.Reused != slices.Equal(result.Manifests, last.Manifests) {
				t.Fatalf("on %s, the cache gives another result than a render, or is not used", time.Now())
			}
			if !result.Reused {
				renewals++
			}
			last = result
		}
		if renewals != 3 {
			t.Errorf("a certificate for 20 days was renewed %d times in 30 days", renewals)
		}
	})
}

func TestACachedResultNeedsItsSeed(t *testing.T) {
	req := cachedRequest(t, chartWith("helm: {stable: true}", "password: '{{ randAlpha 10 }}'"))
	first := mustRun(t, req)
	if again := mustRun(t, req); !again.Reused {
		t.Error("the result is not cached")
	}

	preview := req
	preview.App.Preview, preview.Host.Phase = NewPreview(), DryRun
	for range 2 {
		if result := mustRun(t, preview); result.Reused || slices.Equal(result.Manifests, first.Manifests) {
			t.Error("a preview shows the real values, or is cached")
		}
	}

	testenv.Write(t, filepath.Dir(req.App.Policy.SeedFile), map[string]string{"seed": strings.Repeat("b", 32)})
	if result := mustRun(t, req); result.Reused || slices.Equal(result.Manifests, first.Manifests) {
		t.Error("another seed gives the same result")
	}
	req.App.Policy.SeedFile = ""
	if _, err := Run(t.Context(), req); err == nil || !strings.Contains(err.Error(), "helm.stable: needs a seed") {
		t.Errorf("with no seed, got %v", err)
	}
}

func TestPreviewsShareWhatDoesNotDependOnTheirSeed(t *testing.T) {
	req := cachedRequest(t, chartWith("helm: {stable: true}", "password: fixed"))
	req.App.Policy.SeedFile, req.Host.Phase = "", DryRun
	for _, wantReused := range []bool{false, true} {
		req.App.Preview = NewPreview()
		if result := mustRun(t, req); result.Reused != wantReused {
			t.Errorf("it is %v that the result is reused", result.Reused)
		}
	}
	if _, err := Run(t.Context(), Request{App: App{Path: "app", Policy: req.App.Policy}, Files: req.Files}); err == nil {
		t.Error("a preview's result lets generate do without a seed")
	}
}

func TestVariation(t *testing.T) {
	const data = "fixed: a, password: '{{ randAlpha 10 }}', coin: '{{ randInt 0 2 }}', year: '{{ now.Year }}'"
	const overwrite = "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: set}}'}]"
	job := "{apiVersion: batch/v1, kind: Job, metadata: {name: 'j-{{ randAlpha 5 | lower }}'}}"
	for name, c := range map[string]struct {
		files memory.Tree
		want  string
	}{
		"without the setting": {chartWith("", data), "varying [data.coin, data.password, data.year], derived []"},
		"with the setting":    {chartWith("helm: {stable: true}", data), "varying [data.year], derived [data.coin, data.password]"},
		"under Helm 3":        {chartWith("helm: {version: v3}", data), "varying [data.coin, data.password, data.year], derived []"},
		"after a patch":       {chartWith(overwrite, data), "varying [data.coin, data.year], derived []"},
		"a random name":       {chartWith("", "").With(memory.Tree{"app/templates/job.yaml": job}), "varying [metadata.name], derived []"},
		"an unused call":      {chartWith("", "a: '{{ default (randAlpha 3) `b` }}'"), "varying [], derived []"},
	} {
		req := request(c.files)
		req.App.Preview = NewPreview()
		result := mustRun(t, req)
		fields := func(derived bool) string {
			var names []string
			for _, field := range result.Variation.Fields {
				if field.Derived == derived {
					names = append(names, field.Path.String())
				}
			}
			return strings.Join(names, ", ")
		}
		if got := fmt.Sprintf("varying [%s], derived [%s]", fields(false), fields(true)); got != c.want || result.Variation.Incomplete {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if again := mustRun(t, req); !slices.Equal(again.Manifests, result.Manifests) {
			t.Errorf("%s: one preview gives two results", name)
		}
	}
}

func TestAPreviewRefusesOnlyWhatTheSidecarWould(t *testing.T) {
	const steered = "a: '{{ range until (randInt 1 9) }}{{ randAlpha 1 }}{{ end }}'"
	req := request(chartWith("", steered))
	req.App.Preview = NewPreview()
	if result := mustRun(t, req); len(result.Volatile) == 0 {
		t.Error("the result is not marked as volatile")
	}
	req.Files.Tree = chartWith("helm: {stable: true}", steered)
	if _, err := Run(t.Context(), req); err == nil || !strings.Contains(err.Error(), "a random value decides") {
		t.Errorf("with helm.stable, got %v", err)
	}
}
