package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestBundlerFetchesFromGit(t *testing.T) {
	t.Parallel()
	const library = "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'locked'}}"
	server := remote.Start(t, remote.Options{})
	commit := server.Commit("maps.git", map[string]string{"src/maps/map.libsonnet": library, "README": "Not in the sum."})
	server.Commit("maps.git", map[string]string{"src/maps/map.libsonnet": "error 'newer than the lock'"})
	root, env := t.TempDir(), testenv.Isolated(t)
	generate := func(summed string, flags ...string) testenv.Outcome {
		sum := sha256.Sum256([]byte(summed))
		lock := fmt.Sprintf(`{"version": 1, "dependencies": [{"source": {"git": {"remote": %q, "subdir": "src/maps"}}, "version": %q, "sum": %q}]}`,
			server.URL+"/maps.git", commit, base64.StdEncoding.EncodeToString(sum[:]))
		testenv.Write(t, root, map[string]string{"jsonnetfile.json": lock, "jsonnetfile.lock.json": lock, "app/main.jsonnet": "import 'maps/map.libsonnet'"})
		return testenv.Run(t, root, env, append([]string{testenv.Binary(t), "generate", "app", "--repo-root", root}, flags...)...)
	}

	if o := generate(library); o.Status != 0 || !strings.Contains(o.Stdout, "name: locked") {
		t.Fatalf("got %+v, want the locked commit's object", o)
	}
	if _, err := os.Lstat(filepath.Join(root, "vendor")); err == nil {
		t.Error("vendor/ was written to the checkout")
	}
	server.Requests()
	if o := generate(library, "--offline"); o.Status != 0 || !strings.Contains(o.Stdout, "name: locked") {
		t.Errorf("offline, got %+v, want the same object", o)
	}
	if o := generate("other"); o.Status != 1 || o.Stdout != "" || !strings.Contains(o.Stderr, "maps/src/maps: does not match its sum") {
		t.Errorf("got %+v, want the sum refused", o)
	}
	if requests := server.Requests(); len(requests) > 0 {
		t.Errorf("a locked package was fetched again: %v", requests)
	}
}
