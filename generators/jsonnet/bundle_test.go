package jsonnet

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
)

// forge serves Git repositories on disk under https:// names that are never looked up.
type forge struct {
	*testing.T
	dir     string
	fetched []string
}

func newForge(t *testing.T) *forge {
	testenv.Need(t, "git")
	return &forge{T: t, dir: t.TempDir()}
}

func (f *forge) place(url string) string {
	return filepath.Join(f.dir, strings.TrimPrefix(url, "https://"))
}

// env leads git to the forge, and keeps it off the network.
func (f *forge) env() []string {
	return append(testenv.FixedGit(), "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+f.dir+"/.insteadOf", "GIT_CONFIG_VALUE_0=https://")
}

// publish commits files, and returns the commit.
func (f *forge) publish(url string, files map[string]string) string {
	dir := testenv.Write(f, f.place(url), files)
	git := func(args ...string) string {
		return testenv.Output(f, dir, f.env(), append([]string{"git"}, args...)...)
	}
	git("init", "--quiet", "--initial-branch=main")
	git("add", "--all")
	git("-c", "maintenance.auto=false", "commit", "--quiet", "--message=Test")
	return strings.TrimSpace(git("rev-parse", "HEAD"))
}

func (f *forge) Get(_ context.Context, ref fetch.Ref) (fetch.Download, error) {
	f.fetched = append(f.fetched, strings.TrimSuffix(filepath.Base(ref.URL), ".git"))
	dir, attributes := f.place(ref.URL), "* -export-ignore\n"
	if ref.Export {
		attributes = ""
	}
	testenv.Write(f, dir, map[string]string{".git/info/attributes": attributes})
	data := testenv.Output(f, dir, f.env(), "git", "archive", "--format=tar.gz", ref.Version)
	return fetch.Download{Data: []byte(data), Resolved: ref.Version}, nil
}

// render returns the spec of an object that holds the value of code.
func (f *forge) render(root, code string) (string, error) {
	testenv.Write(f, root, map[string]string{"app/main.jsonnet": "{apiVersion: 'v1', kind: 'Ant', metadata: {name: 'a'}, spec: " + code + "}"})
	disk, err := repo.OpenDisk(root)
	testenv.Must(f, err)
	defer disk.Close()
	f.fetched = nil
	in := &generators.Input{Repo: repo.New(disk), Dir: "app", Env: generators.NewEnv(nil, generators.Dialect{}), Remote: generators.NewRemote(f, f.TempDir()), Report: &generators.Report{}}
	defer in.Remote.Close()
	objects, err := Generator{}.Generate(f.Context(), in)
	if err != nil {
		return "", err
	}
	return string(manifest.AppendJSON(nil, objects[0].Data["spec"])), nil
}

func (f *forge) want(root, code, want string, fetched ...string) {
	f.Helper()
	if got, err := f.render(root, code); err != nil || got != want || !slices.Equal(f.fetched, fetched) {
		f.Errorf("%s: got %s and %v, and fetched %v; want %s, and %v", code, got, err, f.fetched, want, fetched)
	}
}

func (f *forge) wantError(root, code, part string) {
	f.Helper()
	if _, err := f.render(root, code); err == nil || !strings.Contains(err.Error(), part) {
		f.Errorf("%s: got the error %v, want one with %q", code, err, part)
	}
}

func sumOf(contents string) string {
	sum := sha256.Sum256([]byte(contents))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func gitDependency(url, subdir, version, more string) string {
	return fmt.Sprintf(`{"source": {"git": {"remote": %q, "subdir": %q}}, "version": %q%s}`, url, subdir, version, more)
}

func bundleOf(dependencies ...string) string {
	return `{"version": 1, "dependencies": [` + strings.Join(dependencies, ",") + `]}`
}

const (
	oneURL = "https://git.example.test/team/one.git"
	twoURL = "https://git.example.test/team/two.git"
)

func TestLockedPackages(t *testing.T) {
	f := newForge(t)
	one := gitDependency(oneURL, "lib", f.publish(oneURL, map[string]string{"lib/v": "1", "README": "r"}), `, "sum": "`+sumOf("1")+`"`)
	f.publish(oneURL, map[string]string{"lib/v": "'newer'"})
	two := gitDependency(twoURL, "", f.publish(twoURL, map[string]string{"v": "2"}), `, "name": "alias", "sum": "`+sumOf("2")+`"`)
	project := func(declared, locked string) string {
		return testenv.Write(t, t.TempDir(), map[string]string{ProjectFile: declared, lockFile: locked})
	}
	const long = "import 'git.example.test/team/one/lib/v'"

	root := project(bundleOf(one, two), bundleOf(one, two))
	f.want(root, "0", "0")
	f.want(root, "["+long+", import 'lib/v']", "[1,1]", "one")
	f.want(root, "import 'alias/v'", "2", "two")
	f.wantError(root, "import 'two/v'", `cannot find import "two/v"`)
	f.wantError(root, "import 'git.example.test/team/one/README'", "cannot find import")

	testenv.Write(t, root, map[string]string{"vendor/git.example.test/team/one/lib/own": "'committed'"})
	f.want(root, "[import 'lib/own', import 'alias/v']", `["committed",2]`, "two")
	f.wantError(root, long, "cannot find import")

	root = project(strings.Replace(bundleOf(one), "{", `{"legacyImports": false,`, 1), bundleOf(one))
	f.want(root, long, "1", "one")
	f.wantError(root, "import 'lib/v'", "cannot find import")

	const stale = "jsonnetfile.json: depends on git.example.test/team/two, which is not in jsonnetfile.lock.json; run `jb install`"
	root = project(bundleOf(one, two), bundleOf(one))
	f.want(root, "0", "0")
	f.wantError(root, "import 'alias/v'", stale)
	f.wantError(root, long, stale)

	for locked, message := range map[string]string{
		bundleOf(strings.Replace(one, sumOf("1"), sumOf("other"), 1)): "jsonnetfile.lock.json: git.example.test/team/one/lib: does not match its sum: the lock has " + sumOf("other"),
		bundleOf(gitDependency(oneURL, "lib", "main", "")):            "is pinned by neither a commit nor a sum",
		bundleOf(gitDependency(oneURL, "../x", "main", "")):           "jsonnetfile.lock.json: dependencies[0]: its remote or subdir leads out",
		bundleOf("{}"):   "has neither a git nor a local source",
		`{"version": 2}`: "jsonnetfile.lock.json: is of version 2",
		"{":              "jsonnetfile.lock.json: invalid JSON",
	} {
		f.wantError(project(bundleOf(one), locked), long, message)
	}
	local := bundleOf(`{"source": {"local": {"directory": "../beside"}}}`)
	f.wantError(project(local, local), "import 'beside/v'", "leads outside the repository")
}

func TestSumsFromGitHub(t *testing.T) {
	const url, attributes = "https://github.com/team/one.git", "tests export-ignore\n"
	f := newForge(t)
	commit := f.publish(url, map[string]string{".gitattributes": attributes, "tests": "t", "v": "1"})
	for contents, fetched := range map[string][]string{attributes + "1": {"one"}, attributes + "t1": {"one", "one"}} {
		lock := bundleOf(gitDependency(url, "", commit, `, "sum": "`+sumOf(contents)+`"`))
		f.want(testenv.Write(t, t.TempDir(), map[string]string{ProjectFile: lock, lockFile: lock}), "import 'one/v'", "1", fetched...)
	}
}
