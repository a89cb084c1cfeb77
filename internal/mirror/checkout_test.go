package mirror_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// The names are those that Git sorts or quotes in its own way, or that a command could take for something else.
var (
	dirNames  = []string{"", "", "a/", "a/b/", "a.b/", "a-b/", "sp ace/", "ü/"}
	fileNames = []string{"x.yaml", "y.txt", "Z.bat", "-f", "\"quoted\"", "new\nline", "tab\t.txt", ":(glob)*", ".hidden", "a0", "\xff.txt"}
	contents  = []string{"", "one\ntwo\n", "one\r\ntwo\r\n", "mixed\r\nends\n", "no end", "$Id$\n$Id: old $\n", "\x00binary\n", "\ufeffé\n"}
	targets   = []string{"x.yaml", "../y.txt", "a", "missing", "/etc/passwd", "."}
	patterns  = []string{"*", "*.txt", "*.yaml", "/x.yaml", "b/**", "**/y.txt", "a/*", "\"sp ace/*\"", "[xy].*", "*.BAT", "[attr]windows"}
	states    = []string{
		"text", "-text", "text=auto", "eol=crlf", "eol=lf", "text eol=crlf", "text=auto eol=crlf", "!eol", "crlf", "binary",
		"ident", "-ident", "windows", "working-tree-encoding=UTF-16LE", "working-tree-encoding=ISO-8859-1",
		"export-ignore", "export-subst", "filter=lfs", "-filter",
	}
)

// generated writes commits straight into Git's objects, as `git add` would apply the attributes.
type generated struct {
	t     *testing.T
	rt    *rapid.T
	web   *remote.Server
	count *int
}

func (g generated) pick(from []string) string { return rapid.SampledFrom(from).Draw(g.rt, "choice") }

func (g generated) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.rt, "count") }

// repository returns a new repository's name, and its commits. Submodules nest up to depth.
func (g generated) repository(commits, depth int) (name string, ids []string) {
	*g.count++
	name = fmt.Sprintf("r%d.git", *g.count)
	var stream strings.Builder
	add := func(mode, path, content string) {
		fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", mode, quote(path), len(content), content)
	}
	for range commits {
		stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.test> 0 +0000\ndata 0\n")
		for range 1 + g.upTo(12) {
			path := g.pick(dirNames) + g.pick(fileNames)
			if mode := g.pick([]string{"100644", "100644", "100755", "120000"}); mode == "120000" {
				add(mode, path, g.pick(targets))
			} else {
				add(mode, path, g.pick(contents))
			}
		}
		for range g.upTo(3) {
			rules, end := "", g.pick([]string{"\n", "\r\n"})
			for range 1 + g.upTo(3) {
				rules += g.pick(patterns) + " " + g.pick(states) + end
			}
			add("100644", g.pick(dirNames)+".gitattributes", rules)
		}
	}
	var gitmodules string
	for i := range g.upTo(depth) {
		inner, innerIDs := g.repository(1, depth-1)
		path := fmt.Sprint(g.pick(dirNames), "lib", i)
		gitmodules += fmt.Sprintf("[submodule \"%d\"]\npath = %s\nurl = %s%s\nupdate = %s\n",
			i, path, g.pick([]string{"../", g.web.URL + "/"}), inner, g.pick([]string{"checkout", "checkout", "none"}))
		fmt.Fprintf(&stream, "M 160000 %s %s\n", innerIDs[0], quote(path))
		add("100644", ".gitmodules", gitmodules)
	}
	dir := testenv.Write(g.t, filepath.Join(g.web.Dir, name), map[string]string{"stream": stream.String()})
	remote.Git(g.t, dir, "init", "--quiet", "--bare", "--initial-branch=main")
	testenv.Output(g.t, dir, testenv.FixedGit(), "sh", "-c", "git fast-import --quiet < stream")
	return name, strings.Fields(remote.Git(g.t, dir, "rev-list", "--reverse", "main"))
}

// quote writes a path for git fast-import.
func quote(path string) string {
	return `"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(path) + `"`
}

// checkOut does what the repo-server does.
func checkOut(t *testing.T, url, commit string) (string, error) {
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	remote.Git(t, dir, "clone", "--quiet", "--no-checkout", url, ".")
	remote.Git(t, dir, "checkout", "--quiet", "--force", commit)
	remote.Git(t, dir, "submodule", "update", "--init", "--recursive")
	disk, err := repo.OpenDisk(dir)
	if err != nil {
		return "", err
	}
	defer disk.Close()
	return describe(verbatimLinks{disk})
}

// verbatimLinks undoes Disk's rewriting of absolute targets.
type verbatimLinks struct{ *repo.Disk }

func (d verbatimLinks) Lstat(name string) (repo.Info, error) {
	info, err := d.Disk.Lstat(name)
	if info.Kind == repo.Link {
		info.Target, err = os.Readlink(filepath.Join(d.Dir(), name))
	}
	return info, err
}

func TestAMirrorHasTheFilesOfACheckout(t *testing.T) {
	s, web, count := newStore(t), remote.Start(t, remote.Options{}), 0
	testenv.PropertyN(t, 30, func(rt *rapid.T) {
		name, commits := generated{t, rt, web, &count}.repository(2, 2)
		for _, commit := range commits {
			want, err := checkOut(t, web.URL+"/"+name, commit)
			testenv.Must(t, err)
			got, err := describeCommit(t.Context(), s, request(web.URL+"/"+name, commit))
			if difference := testenv.FirstDifference(got, want); err != nil || difference != "" {
				rt.Fatal(err, difference)
			}
		}
	})
}

func TestFilesThatAreReadAhead(t *testing.T) {
	files := map[string]string{"40-too-large.txt": strings.Repeat("x", 9<<20), "41-other.bin": "other"}
	for i := range 100 {
		files[fmt.Sprintf("%02d.txt", i)] = strings.Repeat("line\n", i%60) // Some files share an object.
	}
	dir := t.TempDir()
	req := request("file://"+dir, remote.Commit(t, dir, files))
	testenv.Must(t, newStore(t).Use(t.Context(), req, func(lease *mirror.Lease) error {
		inOrder := slices.Sorted(maps.Keys(files))
		for _, name := range slices.AppendSeq(inOrder, maps.Keys(files)) {
			if data, err := lease.Files.ReadFile(name); err != nil || string(data) != files[name] {
				t.Errorf("%s has %d bytes, want %d: %v", name, len(data), len(files[name]), err)
			}
		}
		return nil
	}))
}
