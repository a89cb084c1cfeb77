package e2e

import (
	"crypto/rand"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// BenchmarkDryRun compares tree and diff on 500 apps with kustomize build for each, on all cores.
func BenchmarkDryRun(b *testing.B) {
	testenv.Need(b, "kustomize")
	dir := monorepo(b, 500)
	commit(b, testenv.Write(b, dir, map[string]string{"root.yaml": allApps(dir)}))
	env := testenv.Isolated(b)
	slipway := func(want string, args ...string) {
		if o := testenv.Run(b, dir, env, append([]string{testenv.Binary(b)}, args...)...); !strings.Contains(o.Stdout, want) {
			b.Fatalf("%+v", o)
		}
	}
	patch := monorepoApp(250) + "/replicas.yaml"
	original := readFile(b, dir+"/"+patch)
	ms := medians(func(int) {
		slipway("501 apps, 2500 objects", "tree", "--app", "root.yaml", "--no-cache")
	}, func(round int) {
		testenv.Write(b, dir, map[string]string{patch: strings.Replace(original, "replicas: 3", fmt.Sprint("replicas: ", 4+round), 1)})
		slipway("0 deleted, 1 changed, 0 added", "diff", "HEAD", "--app", "root.yaml")
	})
	// The loop is so slow that once is enough.
	began := time.Now()
	testenv.Output(b, dir, nil, "sh", "-c", fmt.Sprintf("ls -d apps/*/prod | xargs -n 1 -P %d kustomize build", runtime.NumCPU()))
	loop := float64(time.Since(began).Milliseconds())
	report(b, map[string]float64{"loop-ms": loop, "tree-ms": ms[0], "diff-ms": ms[1], "tree-times-faster": loop / ms[0], "diff-times-faster": loop / ms[1]})
}

// BenchmarkColdDiff compares a diff of a change to one app of 1,000 with a tree of those apps. Both start with an empty cache.
func BenchmarkColdDiff(b *testing.B) {
	dir := monorepo(b, 1000)
	commit(b, testenv.Write(b, dir, map[string]string{"root.yaml": allApps(dir)}))
	patch := monorepoApp(500) + "/replicas.yaml"
	testenv.Write(b, dir, map[string]string{patch: strings.Replace(readFile(b, dir+"/"+patch), "replicas: 3", "replicas: 4", 1)})
	cold := func(want string, args ...string) func(int) {
		return func(int) {
			o := testenv.Run(b, dir, testenv.Isolated(b), slices.Concat([]string{testenv.Binary(b)}, args, []string{"--app", "root.yaml"})...)
			if !strings.Contains(o.Stdout, want) {
				b.Fatalf("%+v", o)
			}
		}
	}
	ms := medians(cold("1001 apps", "tree"), cold("0 deleted, 1 changed, 0 added", "diff", "HEAD"))
	report(b, map[string]float64{"tree-ms": ms[0], "diff-ms": ms[1], "times-as-long": ms[1] / ms[0]})
}

// BenchmarkDiffGrowth times a cold diff of 200 apps, of 2,000, and of 300 with and without files that no app reads.
func BenchmarkDiffGrowth(b *testing.B) {
	diffOf := func(apps int, unrelated map[string]string) func(int) {
		dir := testenv.Write(b, monorepo(b, apps), unrelated)
		commit(b, testenv.Write(b, dir, map[string]string{"root.yaml": allApps(dir)}))
		patch := monorepoApp(apps/2) + "/replicas.yaml"
		testenv.Write(b, dir, map[string]string{patch: strings.Replace(readFile(b, dir+"/"+patch), "replicas: 3", "replicas: 4", 1)})
		// Git reads a file that is as new as its index, to be sure of it.
		time.Sleep(time.Second)
		testenv.Output(b, dir, nil, "git", "status", "--short")
		return func(int) {
			if o := testenv.Run(b, dir, testenv.Isolated(b), testenv.Binary(b), "diff", "HEAD", "--app", "root.yaml"); !strings.Contains(o.Stdout, "0 deleted, 1 changed, 0 added") {
				b.Fatalf("%+v", o)
			}
		}
	}
	unrelated := map[string]string{"assets/large.bin": strings.Repeat(rand.Text(), 4<<20)}
	for i := range 30_000 {
		unrelated[fmt.Sprintf("src/%d/%d.go", i/100, i)] = fmt.Sprint("package p", i)
	}
	ms := medians(diffOf(200, nil), diffOf(2000, nil), diffOf(300, nil), diffOf(300, unrelated))
	report(b, map[string]float64{"200-apps-ms": ms[0], "times-for-10x-apps": ms[1] / ms[0], "percent-for-unrelated-files": 100 * (ms[3]/ms[2] - 1)})
}

// allApps returns an ApplicationSet for the apps of a monorepo.
func allApps(dir string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: {
  generators: [git: {repoURL: 'file://%[1]s', directories: [path: apps/*]}], template: {metadata: {name: '{{path.basename}}'},
  spec: {destination: {name: in-cluster}, source: {repoURL: 'file://%[1]s', path: '{{path}}/prod'}}}}}`, dir)
}
