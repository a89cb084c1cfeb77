package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func example(name string) string { return filepath.Join(testenv.Root(), "testdata", "examples", name) }

// examplePaths returns the app of each example.
func examplePaths(t testing.TB) (paths []string) {
	entries, err := os.ReadDir(example(""))
	testenv.Must(t, err)
	within := map[string]string{"autotools": "/apps/web", "flux": "/clusters/prod", "kustomize": "/prod", "tanka": "/environments/prod"}
	for _, e := range entries {
		if e.IsDir() {
			paths = append(paths, e.Name()+within[e.Name()])
		}
	}
	return paths
}

// exampleKey decrypts the example of SOPS.
func exampleKey() string { return example("sops/example-key.txt") }

// examplePolicy returns the variable that gives a sidecar's default project that key.
func examplePolicy(t testing.TB) string {
	policy := fmt.Sprintf("projects: {default: {ageKeys: [%q]}}", exampleKey())
	return "SLIPWAY_POLICY=" + testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": policy}) + "/policy.yaml"
}

// copyOfExamples returns a repository with the examples at its top.
func copyOfExamples(t testing.TB) string {
	t.Helper()
	dir := copyOf(t, example(""))
	// Flux's paths start at the root of the checkout.
	testenv.Must(t, os.CopyFS(filepath.Join(dir, "testdata/examples/flux"), os.DirFS(example("flux"))))
	return dir
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	testenv.Must(t, err)
	return string(data)
}

// copyOf returns a scratch copy of dir, without its Git history.
func copyOf(t testing.TB, dir string) string {
	t.Helper()
	scratch := t.TempDir()
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	for _, e := range entries {
		if e.Name() != ".git" {
			testenv.Output(t, dir, nil, "cp", "-RP", "--", e.Name(), scratch)
		}
	}
	return scratch
}

// commit makes dir a Git repository, with all its files committed, and returns it.
func commit(t testing.TB, dir string) string {
	t.Helper()
	testenv.Need(t, "git")
	env := testenv.FixedGit()
	testenv.Output(t, dir, env, "git", "init", "--quiet", "--initial-branch=main")
	testenv.Output(t, dir, env, "git", "add", "--all", "--force")
	testenv.Output(t, dir, env, "git", "-c", "maintenance.auto=false", "commit", "--quiet", "--message", "Test")
	return dir
}

// headOf returns a repository's commit, which for those of commit depends only on their files.
func headOf(t testing.TB, repo string) string {
	t.Helper()
	return strings.TrimSpace(testenv.Output(t, repo, testenv.FixedGit(), "git", "rev-parse", "HEAD"))
}

// newRepo returns a Git repository of these files.
func newRepo(t testing.TB, files map[string]string) string {
	t.Helper()
	return commit(t, testenv.Write(t, t.TempDir(), files))
}

// renderWith returns the objects that a program prints, or what it said as it failed.
func renderWith(t testing.TB, dir string, env []string, argv ...string) (objects, error) {
	t.Helper()
	o := testenv.Run(t, dir, env, argv...)
	if o.Status != 0 {
		return nil, errors.New(o.Stderr)
	}
	return parseObjects(t, o.Stdout), nil
}

// slipwayGenerate renders an app of a checkout, for the Application and cluster
// that the repo-server is told of.
func slipwayGenerate(t testing.TB, root, path string, flags ...string) (objects, error) {
	t.Helper()
	return renderWith(t, root, append(testenv.Isolated(t), "SOPS_AGE_KEY_FILE="+exampleKey()), append([]string{
		testenv.Binary(t), "generate", path, "--repo-root", root,
		"--name", appName, "--namespace", appNamespace, "--kube-version", kubeVersion, "--api-versions", clusterAPI,
	}, flags...)...)
}

// helmHome keeps helm from the user's repositories, plugins and cluster.
func helmHome(t testing.TB) []string {
	t.Helper()
	home := t.TempDir()
	return []string{"HELM_CONFIG_HOME=" + home, "HELM_CACHE_HOME=" + home, "HELM_DATA_HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none")}
}

// helmTemplate is the peer of slipwayGenerate for a chart.
func helmTemplate(t testing.TB, dir string, flags ...string) (objects, error) {
	t.Helper()
	return renderWith(t, dir, helmHome(t), append([]string{
		"helm", "template", appName, ".", "--include-crds",
		"--namespace", appNamespace, "--kube-version", kubeVersion, "--api-versions", clusterAPI,
	}, flags...)...)
}

// kustomizeBuild is the peer of slipwayGenerate for a kustomization.
func kustomizeBuild(t testing.TB, dir string) (objects, error) {
	t.Helper()
	return renderWith(t, dir, nil, "kustomize", "build", ".")
}
