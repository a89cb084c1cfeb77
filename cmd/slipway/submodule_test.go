package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// newFleetWithSubmodule returns a checkout with the submodules vendor/lib and vendor/lib/inner, both checked out.
func newFleetWithSubmodule(t *testing.T, files map[string]string) testFleet {
	f, lib, inner := newFleet(t, files), t.TempDir(), t.TempDir()
	remote.Commit(t, inner, map[string]string{"a.yaml": cm("inner")})
	remote.Commit(t, lib, map[string]string{
		"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": cm("base"), "values.yaml": "name: given",
		"a.libsonnet":      "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}}",
		"chart/Chart.yaml": "{apiVersion: v2, name: dep, version: 1.0.0}", "chart/templates/a.yaml": cm("chart"),
	})
	remote.Git(t, lib, "submodule", "--quiet", "add", inner, "inner")
	remote.Commit(t, lib, nil)
	f.git("submodule", "--quiet", "add", lib, "vendor/lib")
	f.git("submodule", "--quiet", "update", "--init", "--recursive")
	remote.Commit(t, f.dir, nil)
	return f
}

const (
	libIsAbsent   = "the submodule vendor/lib is not checked out; run `git submodule update --init"
	innerIsAbsent = "the submodule vendor/lib/inner is not checked out; run `git submodule update --init"
)

func TestEachReadOfAnAbsentSubmoduleFails(t *testing.T) {
	const chart = "{apiVersion: v2, name: app, version: 1.0.0}"
	setOf := func(patterns string) string {
		return applicationSet("s", fmt.Sprintf("{git: {repoURL: %q, revision: HEAD, %s}}", fleetURL, patterns), "{{path.basename}}", "own")
	}
	f := newFleetWithSubmodule(t, map[string]string{
		"own/a.yaml":                 cm("own"),
		"overlay/kustomization.yaml": "resources: [../vendor/lib/base]",
		"jsonnet/main.jsonnet":       "import '../vendor/lib/a.libsonnet'",
		"chart/Chart.yaml":           chart,
		"chart/templates/a.yaml":     cm("app"),
		"umbrella/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, " +
			"dependencies: [{name: dep, version: 1.0.0, repository: 'file://../vendor/lib/chart'}]}",
		"apps/path.yaml":     application("a", "path: vendor/lib/base"),
		"apps/recurse.yaml":  application("a", "path: vendor, directory: {recurse: true, include: 'lib/inner/*'}"),
		"apps/optional.yaml": application("a", "path: chart, helm: {ignoreMissingValueFiles: true, valueFiles: [../vendor/lib/values.yaml]}"),
		"apps/glob.yaml":     application("a", "path: chart, helm: {ignoreMissingValueFiles: true, valueFiles: ['../vendor/lib/*.yaml']}"),
		"apps/ref.yaml": strings.Replace(application("a", "path: chart"), fmt.Sprintf("source: {repoURL: %s, path: chart}", fleetURL),
			fmt.Sprintf("sources: [{repoURL: %[1]q, ref: v}, {repoURL: %[1]q, path: chart, "+
				"helm: {ignoreMissingValueFiles: true, valueFiles: [$v/vendor/lib/values.yaml]}}]", fleetURL), 1),
		"apps/directories.yaml": setOf("directories: [{path: 'vendor/lib/*'}]"),
		"apps/files.yaml":       setOf("files: [{path: 'vendor/lib/values.yaml'}]"),
	})
	commands := []string{"overlay", "jsonnet", "umbrella", "vendor/lib/base", "vendor/lib/inner"}
	for _, app := range []string{"path", "recurse", "optional", "glob", "ref", "directories", "files"} {
		commands = append(commands, "--app=apps/"+app+".yaml")
	}
	for _, command := range commands {
		f.run(0, "generate", command) // This fills the cache, which must not answer later.
	}

	remote.Git(t, filepath.Join(f.dir, "vendor/lib"), "submodule", "--quiet", "deinit", "inner")
	for _, command := range []string{"vendor/lib/inner", "--app=apps/recurse.yaml"} {
		f.shows(f.run(1, "generate", command).Stderr, "the submodule (vendor/lib/)?inner is not checked out")
	}
	f.shows(f.run(0, "generate", "overlay").Stdout, "name: base")

	f.git("submodule", "--quiet", "deinit", "--force", "vendor/lib")
	for _, command := range append(commands, "vendor/lib", "--app=vendor/lib/apps.yaml") {
		f.shows(f.run(1, "generate", command).Stderr, libIsAbsent)
	}
	f.shows(f.run(0, "generate", "own").Stdout, "name: own")
}

func TestADiffWithASubmodule(t *testing.T) {
	f := newFleetWithSubmodule(t, map[string]string{
		"root.yaml":  application("own", "path: own") + application("inner", "path: vendor/lib/inner"),
		"own/a.yaml": cm("own"), ".gitattributes": "*.bat eol=crlf\n",
	})
	f.write(map[string]string{"own/b.yaml": cm("added"), "vendor/lib/inner/b.yaml": cm("nested")})
	f.shows(f.run(1, "diff", "HEAD", "--app", ".").Stdout, "0 deleted, 0 changed, 2 added")

	// Whether a failure on both sides sets the status is not the matter here.
	diff := func(app string) string {
		return testenv.Run(t, f.dir, f.env, testenv.Binary(t), "diff", "HEAD", "--app", app, "-o", "json").Stdout
	}
	remote.Git(t, filepath.Join(f.dir, "vendor/lib"), "submodule", "--quiet", "deinit", "--force", "inner")
	f.shows(diff("root.yaml"), innerIsAbsent, `!"action": "deleted"`)
	f.git("submodule", "--quiet", "deinit", "--force", "vendor/lib")
	for _, app := range []string{"root.yaml", "."} {
		report := diff(app)
		f.shows(report, libIsAbsent, `!"action": "deleted"`)
		f.shows(report, `"action": "added"`)
	}
}

func TestASubmoduleThatCannotBeDownloadedIsReadFromItsClone(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	root := application("a", "path: vendor/lib/inner")
	f := newFleetWithSubmodule(t, map[string]string{"root.yaml": root, ".gitattributes": "*.bat eol=crlf"})
	f.git("config", "--file", ".gitmodules", "submodule.vendor/lib.url", web.URL+"/gone.git")
	f.write(map[string]string{"scripts/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.bat]}]", "scripts/a.bat": "a\r\n"})
	remote.Commit(t, f.dir, nil)
	f.write(map[string]string{"vendor/lib/inner/b.yaml": cm("nested")})
	f.shows(f.run(1, "diff", "HEAD", "--app", "root.yaml").Stdout, "0 deleted, 0 changed, 1 added")
	// The object has other line ends than the file, which must not pass for a change.
	f.write(map[string]string{"scripts/kustomization.yaml": "configMapGenerator: [{name: b, files: [a.bat]}]"})
	o := testenv.Run(t, f.dir, f.env, testenv.Binary(t), "diff", "HEAD", "scripts")
	f.shows(o.Stdout+o.Stderr, "a.bat: has an attribute for which Git converts it")
}

func TestUnderArgoCDAnEmptySubmoduleIsEmpty(t *testing.T) {
	f := newFleetWithSubmodule(t, map[string]string{"vendor/a.yaml": cm("own")})
	f.git("submodule", "--quiet", "deinit", "--force", "vendor/lib")
	f.shows(f.run(1, "generate", "vendor", "--param", "directory.recurse=true").Stderr, libIsAbsent)

	request := filepath.Join(t.TempDir(), "_cmp_server", "1")
	testenv.Must(t, os.CopyFS(request, os.DirFS(f.dir)))
	f.dir, f.env = filepath.Join(request, "vendor"), append(f.env, "ARGOCD_APP_NAME=a", "ARGOCD_APP_SOURCE_PATH=vendor")
	f.shows(f.run(0, "generate", "--param", "directory.recurse=true").Stdout, "name: own")
}
