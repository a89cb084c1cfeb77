package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// BenchmarkDryRun compares tree and diff on 500 apps with kustomize build for each, on all cores.
func BenchmarkDryRun(b *testing.B) {
	testenv.Need(b, "kustomize")
	dir := monorepo(b, 500)
	commit(b, testenv.Write(b, dir, map[string]string{"root.yaml": fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: {
  generators: [git: {repoURL: 'file://%[1]s', directories: [path: apps/*]}], template: {metadata: {name: '{{path.basename}}'},
  spec: {destination: {name: in-cluster}, source: {repoURL: 'file://%[1]s', path: '{{path}}/prod'}}}}}`, dir)}))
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
