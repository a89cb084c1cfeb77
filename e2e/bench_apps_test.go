package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// benchApp is a row of the benchmark.
type benchApp struct {
	name string
	// checkout returns a scratch directory that holds the repository, and the app's path in it.
	checkout func(testing.TB) (dir, path string)
	// jsonnet means that the peer is the jsonnet command.
	jsonnet bool
}

var benchApps = []benchApp{
	{name: "kustomize", checkout: func(t testing.TB) (string, string) { return copyOf(t, example("kustomize")), "prod" }},
	{name: "helm", checkout: func(t testing.TB) (string, string) { return nested(t, example("helm")), "app" }},
	{name: "large-chart", checkout: chartFrom("BENCH_CHART")},
	{name: "chart-with-crds", checkout: chartFrom("BENCH_CHART_WITH_CRDS")},
	{name: "monorepo", checkout: func(t testing.TB) (string, string) { return monorepo(t, 500), monorepoApp(250) }},
	{name: "directory", checkout: func(t testing.TB) (string, string) { return manyObjects(t, 3000), "app" }},
	{name: "jsonnet", jsonnet: true, checkout: func(t testing.TB) (string, string) {
		return nested(t, testenv.FromEnv(t, "BENCH_JSONNET", "a directory with jsonnetfile.json, vendor/ and a main.jsonnet that gives a List")), "app"
	}},
}

func chartFrom(variable string) func(testing.TB) (dir, path string) {
	return func(t testing.TB) (string, string) {
		chart := testenv.FromEnv(t, variable, "a large chart in a Git checkout, with its dependencies vendored")
		where := strings.Split(testenv.Output(t, chart, nil, "git", "rev-parse", "--show-toplevel", "--show-prefix"), "\n")
		return copyOf(t, where[0]), filepath.Clean(where[1])
	}
}

// nested returns a repository with dir as its app, so that other files can lie outside it.
func nested(t testing.TB, dir string) string {
	root := t.TempDir()
	testenv.Must(t, os.Rename(copyOf(t, dir), filepath.Join(root, "app")))
	return root
}

func monorepoApp(i int) string { return fmt.Sprintf("apps/app%d/prod", i) }

// monorepo has eight files for each app: a base, and an overlay with a patch.
func monorepo(t testing.TB, apps int) string {
	deployment, service := readFile(t, example("kustomize/base/deployment.yaml")), readFile(t, example("kustomize/base/service.yaml"))
	files := map[string]string{}
	for i := range apps {
		name := fmt.Sprint("app", i)
		for file, content := range map[string]string{
			"README.md":               "# web\n\n" + strings.Repeat("This service is one of many in the repository.\n", 10),
			"base/kustomization.yaml": "resources: [deployment.yaml, service.yaml, settings.yaml]\n",
			"base/deployment.yaml":    deployment,
			"base/service.yaml":       service,
			"base/settings.yaml":      testenv.ConfigMap("web"),
			"prod/kustomization.yaml": "resources: [../base, account.yaml]\nnamespace: web\npatches: [{path: replicas.yaml}]\n",
			"prod/replicas.yaml":      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}\n",
			"prod/account.yaml":       "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}\n",
		} {
			files["apps/"+name+"/"+file] = strings.ReplaceAll(content, "web", name)
		}
	}
	return testenv.Write(t, t.TempDir(), files)
}

// manyObjects has a file for each ten objects, half Deployments and half Services.
func manyObjects(t testing.TB, count int) string {
	pair := "---\n" + readFile(t, example("kustomize/base/deployment.yaml")) + "---\n" + readFile(t, example("kustomize/base/service.yaml"))
	files := map[string]string{}
	for i := range count / 2 {
		files[fmt.Sprintf("app/part%d.yaml", i/5)] += strings.ReplaceAll(pair, "web", fmt.Sprint("web", i))
	}
	return testenv.Write(t, t.TempDir(), files)
}
