package repo_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
)

func TestSubmodulePaths(t *testing.T) {
	const gitmodules = `# A comment.
[submodule "plain"]
	path = vendor/plain
	url = git@git.example:team/plain.git
[submodule "with space"]
	Path = "a b" ; A comment.
	shallow
[submodule "skipped"]
	path = skipped
	update = none
[submodule "outside"]
	path = ../outside
[submodule "slash"]
	path = slash/
`
	got, want := repo.SubmodulePaths([]byte(gitmodules)), []string{"vendor/plain", "a b", "slash"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichDirectoriesAreAbsentSubmodules(t *testing.T) {
	for name, c := range map[string]struct {
		root   string
		files  []string
		absent bool
	}{
		"empty":                          {".", []string{".git/HEAD"}, true},
		"with a file browser's file":     {".", []string{".git/HEAD", "sub/.DS_Store"}, true},
		"after a failed checkout":        {".", []string{".git/HEAD", "sub/.git"}, true},
		"checked out":                    {".", []string{".git/HEAD", "sub/.git", "sub/.hidden"}, false},
		"replaced by ordinary files":     {".", []string{".git/HEAD", "sub/a.yaml"}, false},
		"outside any checkout":           {".", nil, false},
		"in a request that Argo CD sent": {"_cmp_server/1", []string{".git/HEAD"}, false},
	} {
		files := map[string]string{".gitmodules": "[submodule \"s\"]\npath = sub\n"}
		for _, file := range c.files {
			files[file] = ""
		}
		root := testenv.Write(t, filepath.Join(t.TempDir(), c.root), files)
		testenv.Must(t, os.MkdirAll(filepath.Join(root, "sub"), 0o755))
		disk, err := repo.OpenDisk(root)
		testenv.Must(t, err)
		_, listErr := repo.New(disk).ReadDir("sub")
		_, kindErr := repo.New(disk).Kind("sub/deep/a.yaml")
		for _, err := range []error{listErr, kindErr, repo.WhyMissing(filepath.Join(root, "sub/deep/a.yaml"))} {
			if c.absent && !errors.Is(err, repo.ErrNotCheckedOut) || !c.absent && err != nil {
				t.Errorf("%s: got %v", name, err)
			}
		}
		testenv.Must(t, disk.Close())
	}
}
