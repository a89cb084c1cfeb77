package jsonnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

var bundlerPeer = testenv.Peer{Name: "jb", Variable: "JB_BIN", Version: func(t testing.TB, path string) string {
	o := testenv.Run(t, "", nil, path, "--version")
	return o.Stdout + o.Stderr
}}

// treeEntry is a file, or a link if it has a Target.
type treeEntry struct{ Name, Content, Target string }

// packTree returns a line of JSON for each file and link in dir.
func packTree(t *testing.T, dir string) string {
	var lines strings.Builder
	tree := os.DirFS(dir)
	testenv.Must(t, fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		entry := treeEntry{Name: name}
		if d.Type() == fs.ModeSymlink {
			entry.Target, err = fs.ReadLink(tree, name)
		} else {
			var data []byte
			data, err = fs.ReadFile(tree, name)
			entry.Content = string(data)
		}
		return errors.Join(err, json.NewEncoder(&lines).Encode(entry))
	}))
	return lines.String()
}

// unpackTree returns a new directory with what packTree found.
func unpackTree(t *testing.T, lines string) string {
	dir := t.TempDir()
	for line := range strings.Lines(lines) {
		var entry treeEntry
		testenv.Must(t, json.Unmarshal([]byte(line), &entry))
		if entry.Target == "" {
			testenv.Write(t, dir, map[string]string{entry.Name: entry.Content})
			continue
		}
		link := filepath.Join(dir, entry.Name)
		testenv.Must(t, os.MkdirAll(filepath.Dir(link), 0o755))
		testenv.Must(t, os.Symlink(entry.Target, link))
	}
	return dir
}

// TestBundlerOracle renders with the vendor/ that jb made, and then from its lock alone.
func TestBundlerOracle(t *testing.T) {
	jb := bundlerPeer.Record(t)
	const deepURL = "https://git.example.test/group/below/deep.git"
	f := newForge(t)
	deep := f.publish(deepURL, map[string]string{"a/util/v": "'second'", "z/util/v": "'first'"})
	testenv.Must(t, os.MkdirAll(f.place(twoURL), 0o755))
	for name, target := range map[string]string{"link": "a.txt", "m": "a", "n": "absent"} {
		testenv.Must(t, os.Symlink(target, filepath.Join(f.place(twoURL), name)))
	}
	two := f.publish(twoURL, map[string]string{"a/b": "'in a'", "a.txt": "'beside a'", "z": "'past the links'"})
	one := f.publish(oneURL, map[string]string{
		"lib/" + ProjectFile: bundleOf(gitDependency(deepURL, "z/util", "main", ""), gitDependency(deepURL, "a/util", "main", ""),
			`{"source": {"local": {"directory": "parts/inner"}}}`),
		"lib/parts/inner/v":          "'inner'",
		"lib/v":                      "std.native('helmTemplate')('web', 'chart', {calledFrom: std.thisFile}) + std.native('kustomizeBuild')('base', {calledFrom: std.thisFile})",
		"lib/chart/Chart.yaml":       "{apiVersion: v2, name: chart, version: 1.0.0}",
		"lib/chart/templates/a.yaml": testenv.ConfigMap("chart"),
		"lib/base/kustomization.yml": "resources: [a.yaml]",
		"lib/base/a.yaml":            testenv.ConfigMap("base"),
	})
	project := map[string]string{
		ProjectFile: bundleOf(gitDependency(oneURL, "lib", "main", ""), gitDependency(twoURL, "", "main", `, "name": "alias"`),
			`{"source": {"local": {"directory": "shared/mine"}}}`),
		"shared/mine/v": "'mine'",
	}
	tree, err := jb.Answer(t, fmt.Sprint(project, one, two, deep), func() (string, error) {
		dir := testenv.Write(t, t.TempDir(), project)
		testenv.Output(t, dir, f.env(), jb.Path, "install")
		return packTree(t, dir), nil
	})
	testenv.Must(t, err)
	root := unpackTree(t, tree)
	const code = `[import 'lib/v', import 'util/v', import 'git.example.test/group/below/deep/a/util/v',
		import 'inner/v', import 'mine/v', import 'alias/a/b', import 'alias/z']`
	installed, err := f.render(root, code)
	testenv.Must(t, err)
	if len(f.fetched) > 0 {
		t.Errorf("fetched %v, though all is installed", f.fetched)
	}
	testenv.Must(t, os.RemoveAll(filepath.Join(root, vendorDir)))
	f.want(root, code, installed, "one", "deep", "two")
}
