package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func TestOutputDirKeepsSecretsPrivate(t *testing.T) {
	const url = "https://git.example/shop.git"
	example := filepath.Join(testenv.Root(), "testdata/examples/sops")
	repo := testenv.Write(t, t.TempDir(), map[string]string{
		"app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {project: default, " +
			"destination: {name: in-cluster, namespace: shop}, source: {repoURL: '" + url + "', path: web, plugin: {name: slipway}}}}",
		"web/a.yaml": testenv.ConfigMap("a"), "web/b.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: b}}",
	})
	// The Secret's file is there already, though no earlier run lists it.
	out := testenv.Write(t, t.TempDir(), map[string]string{".slipway-files": "", "web/Secret_b.yaml": "", "usual": ""})
	mode := func(name string) fs.FileMode {
		info, err := os.Stat(filepath.Join(out, name))
		testenv.Must(t, err)
		return info.Mode()
	}
	want := func(modes map[string]fs.FileMode) {
		t.Helper()
		env := append(testenv.Isolated(t), "SOPS_AGE_KEY_FILE="+example+"/example-key.txt")
		testenv.Output(t, repo, env, testenv.Binary(t), "generate", "--app", "app.yaml", "--repo-map", url+"=.", "--output-dir", out)
		for name, want := range modes {
			if got := mode("web/" + name); got != want {
				t.Errorf("%s has the mode %v, want %v", name, got, want)
			}
		}
	}
	want(map[string]fs.FileMode{"ConfigMap_a.yaml": mode("usual"), "Secret_b.yaml": 0o600})

	encrypted, err := os.ReadFile(example + "/database.yaml")
	testenv.Must(t, err)
	testenv.Write(t, repo, map[string]string{"web/c.yaml": string(encrypted)})
	want(map[string]fs.FileMode{"ConfigMap_a.yaml": 0o600, "Secret_database.yaml": 0o600})
}
