package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// cpuOf returns each command's median CPU seconds in five runs, and its last outcome.
func cpuOf(b *testing.B, dir string, commands ...[]string) (seconds []float64, last []testenv.Outcome) {
	times, last := make([][]time.Duration, len(commands)), make([]testenv.Outcome, len(commands))
	for range 5 {
		for i, argv := range commands {
			if len(times[i]) > 0 && times[i][0] > 20*time.Second {
				continue
			}
			last[i] = testenv.Run(b, dir, testenv.Isolated(b), argv...)
			if last[i].Status != 0 {
				b.Fatalf("%s: %s", argv[0], last[i].Stderr)
			}
			times[i] = append(times[i], last[i].CPU)
		}
	}
	for _, samples := range times {
		slices.Sort(samples)
		seconds = append(seconds, samples[len(samples)/2].Seconds())
	}
	return seconds, last
}

func uncached(t testing.TB, path string, flags ...string) []string {
	return append([]string{testenv.Binary(t), "generate", "--no-cache", path}, flags...)
}

// overlaid has Deployments, Services and ConfigMaps behind a namespace, a prefix and labels.
func overlaid(t testing.TB, count int) string {
	var objects strings.Builder
	for i := range count / 3 {
		fmt.Fprintf(&objects, `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings%[1]d}, data: {mode: live}}
---
{apiVersion: v1, kind: Service, metadata: {name: web%[1]d}, spec: {selector: {app: web%[1]d}, ports: [{port: 80}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web%[1]d}
spec:
  selector: {matchLabels: {app: web%[1]d}}
  template:
    metadata: {labels: {app: web%[1]d}}
    spec:
      containers: [{name: web, image: web, envFrom: [{configMapRef: {name: settings%[1]d}}]}]
`, i)
	}
	return testenv.Write(t, t.TempDir(), map[string]string{
		"objects.yaml":       objects.String(),
		"kustomization.yaml": "{resources: [objects.yaml], namespace: shop, namePrefix: live-, labels: [{pairs: {team: a}, includeSelectors: true}]}",
	})
}

// BenchmarkKustomize compares the command's CPU time and memory with those of kustomize build.
func BenchmarkKustomize(b *testing.B) {
	testenv.Need(b, "kustomize")
	compare := func(b *testing.B, dir string) {
		cpu, last := cpuOf(b, dir, []string{"kustomize", "build", "."}, uncached(b, "."))
		wantSame(b, parseObjects(b, last[1].Stdout), parseObjects(b, last[0].Stdout))
		report(b, map[string]float64{"peer-cpu-s": cpu[0], "cpu-s": cpu[1], "times-less-cpu": cpu[0] / cpu[1], "peer-MB": last[0].PeakMB, "MB": last[1].PeakMB})
	}
	for _, count := range []int{1500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { compare(b, overlaid(b, count)) })
	}
	for _, dir := range filepath.SplitList(testenv.FromEnv(b, "BENCH_KUSTOMIZE", "large kustomizations, each in a Git checkout")) {
		b.Run(filepath.Base(dir), func(b *testing.B) { compare(b, dir) })
	}
}

// BenchmarkScaling reports how much more CPU time ten times the input takes.
func BenchmarkScaling(b *testing.B) {
	each := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	write := func(files map[string]string) string { return testenv.Write(b, b.TempDir(), files) }
	releases := func(count int) string {
		return write(map[string]string{
			"slipway.yaml": "generator: flux", "kustomization.yaml": "resources: [releases.yaml]",
			"chart/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "chart/templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}"),
			"releases.yaml": each(count, "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r%d, namespace: flux-system},"+
				" spec: {chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}\n"),
		})
	}
	selectors := func(count int) string {
		return write(map[string]string{
			"a.yaml":       each(count, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a%[1]d, labels: {app: a%[1]d}}}\n"),
			"slipway.yaml": "patches:\n" + each(count, "- {target: {labelSelector: app=a%d}, patch: 'data: {a: b}'}\n"),
		})
	}
	longList := func(count int) string {
		pod := "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    env:\n"
		return write(map[string]string{
			"a.yaml": pod + each(count, "    - {name: A%d, value: old}\n"), "patch.yaml": pod + each(count, "    - {name: A%d, value: new}\n"),
			"slipway.yaml": "patches: [{path: patch.yaml}]",
		})
	}
	objects := func(count int) string { return overlaid(b, count) }
	for _, row := range []struct {
		name  string
		count int
		app   func(count int) string
	}{{"kustomize", 150, objects}, {"kustomize", 500, objects}, {"flux", 50, releases}, {"selectors", 300, selectors}, {"list", 500, longList}} {
		b.Run(fmt.Sprint(row.name, "-", row.count), func(b *testing.B) {
			cpu, _ := cpuOf(b, "", uncached(b, row.app(row.count)), uncached(b, row.app(10*row.count)))
			report(b, map[string]float64{"cpu-s": cpu[0], "10x-cpu-s": cpu[1], "times-for-10x": cpu[1] / cpu[0]})
		})
	}
}

// BenchmarkCorpus sums the CPU time of one run for each public app that both sides render.
func BenchmarkCorpus(b *testing.B) {
	testenv.Need(b, "helm", "kustomize")
	sums, env := map[string]float64{}, append(testenv.Isolated(b), helmHome(b)...)
	add := func(root string, peer, own []string) {
		theirs, ours := testenv.Run(b, root, env, peer...), testenv.Run(b, root, env, own...)
		if theirs.Status == 0 && ours.Status == 0 {
			sums[peer[0]+"-renders"]++
			sums[peer[0]+"-peer-cpu-s"] += theirs.CPU.Seconds()
			sums[peer[0]+"-cpu-s"] += ours.CPU.Seconds()
		}
	}
	for _, dir := range filepath.SplitList(testenv.FromEnv(b, "SLIPWAY_CORPUS", "directories with charts and kustomizations")) {
		root := commit(b, copyOf(b, dir))
		for _, path := range findApps(b, root) {
			app := filepath.Join(root, path)
			isChart, peer := exists(filepath.Join(app, "Chart.yaml")), []string{"kustomize", "build", path}
			if isChart == (kustomizationIn(app) != "") || chartIsRemote(b, app) || kustomizationIsRemote(b, app) {
				continue
			} else if isChart {
				peer = []string{"helm", "template", appName, "./" + path, "--include-crds"}
			}
			own := uncached(b, path, "--name", appName)
			add(root, peer, own)
			variants, _ := filepath.Glob(filepath.Join(app, "ci", "*.yaml"))
			for _, values := range variants {
				add(root, append(peer, "--values", values), append(own, "-p", "helm.valueFiles=ci/"+filepath.Base(values)))
			}
		}
	}
	report(b, sums)
}
