package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// leaking prints a file into an object, and into an error's text.
func leaking(file string) string {
	return fmt.Sprintf("{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a', labels: {[importstr %q]: 1}}}", file)
}

func TestAFileThatEitherSideIgnoresStaysHidden(t *testing.T) {
	f := newFleet(t, map[string]string{
		".gitignore": ".env\n", "web/.gitignore": "private/\n", "root.yaml": application("web", "path: web"), "web/a.yaml": cm("b"),
	})
	f.write(map[string]string{".env": "walnut", "web/private/key": "walnut"})
	remote.Git(t, f.dir, "checkout", "--quiet", "-b", "branch")
	for _, file := range []string{"../.env", "private/key"} {
		f.write(map[string]string{".gitignore": "", "web/.gitignore": "", "web/leak.jsonnet": leaking(file)})
		remote.Git(t, f.dir, "add", ".gitignore", "web/.gitignore", "web/leak.jsonnet")
		remote.Git(t, f.dir, "commit", "--quiet", "--message=Test")
		for _, o := range []testenv.Outcome{
			f.run(2, "diff", "main", "--app", "root.yaml"), f.run(2, "diff", "main", "web"),
			f.run(2, "check", "--app", "root.yaml"), f.run(1, "generate", "--app", "root.yaml"),
		} {
			f.shows(o.Stdout+o.Stderr, "cannot find import", "!walnut")
		}
	}
	// A new file that no side ignores counts, committed or not.
	f.write(map[string]string{"web/leak.jsonnet": "[]", "web/new.yaml": cm("new")})
	f.generates("b new")
}

func TestAnotherCloneIsReadOnlyWithRepoMap(t *testing.T) {
	other := t.TempDir()
	commit := remote.Commit(t, other, map[string]string{"app/a.yaml": cm("walnut"), "app/kustomization.yaml": "resources: [a.yaml]"})
	url := "file://" + other
	f := newFleet(t, map[string]string{
		"root.yaml": application("a", "repoURL: '"+url+"', path: app"), "base/kustomization.yaml": "resources: ['" + url + "//app']",
		"sub.yaml": application("a", "path: sub/app, targetRevision: with-submodule"),
	})
	f.shows(f.run(1, "generate", "--app", "root.yaml").Stderr, "outside the checkout", "--repo-map")
	f.generates("walnut", "--repo-map", url+"="+other)
	f.shows(f.run(1, "generate", "base").Stderr, "outside the checkout")

	// A relative URL starts from the origin, which must be no host of the internet here.
	remote.Git(t, f.dir, "remote", "rename", "origin", "upstream")
	relative, err := filepath.Rel(f.dir, other)
	testenv.Must(t, err)
	for _, address := range []string{url, other, relative} {
		remote.Git(t, f.dir, "checkout", "--quiet", "-B", "with-submodule")
		f.write(map[string]string{".gitmodules": "[submodule \"sub\"]\npath = sub\nurl = " + address + "\n"})
		remote.Git(t, f.dir, "update-index", "--add", "--cacheinfo", "160000,"+commit+",sub", ".gitmodules")
		remote.Git(t, f.dir, "commit", "--quiet", "--message=Test")
		remote.Git(t, f.dir, "checkout", "--quiet", "main")
		testenv.Must(t, os.RemoveAll(f.dir+"/sub"))
		f.shows(f.run(1, "generate", "--app", "sub.yaml").Stderr, "the submodule sub is not checked out")
	}
}
