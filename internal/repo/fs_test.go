package repo_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
)

func open(t *testing.T, dir string) *repo.Disk {
	disk, err := repo.OpenDisk(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { disk.Close() })
	return disk
}

// The kernel is the oracle: what it reads inside the repository we read too,
// and we never read what it finds outside.
func TestLinksNeverLeadOutside(t *testing.T) {
	outer := testenv.Write(t, t.TempDir(), map[string]string{"f": "outside", "d/f": "outside", "r/f": "top", "r/d/f": "lower"})
	root := filepath.Join(outer, "r")
	disk := open(t, root)
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"..", ".", "d", "d", "l", "l", "f"}), 1, 4), func(parts []string) string { return strings.Join(parts, "/") })
	testenv.Property(t, func(t *rapid.T) {
		for _, link := range []string{"l", "d/l"} {
			target := paths.Draw(t, link)
			if rapid.IntRange(0, 9).Draw(t, "absolute") == 0 {
				target = outer
			}
			_ = os.Remove(filepath.Join(root, link))
			if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
				t.Fatal(err)
			}
		}
		for range 20 {
			name := paths.Draw(t, "name") + "/f"
			want, _ := os.ReadFile(root + "/" + name)
			got, err := repo.New(disk).ReadFile(name)
			if string(got) == "outside" || string(got) != string(want) && (string(want) != "outside" || !errors.Is(err, repo.ErrOutside)) {
				t.Fatalf("%s: read %q (%v), and the kernel %q", name, got, err, want)
			}
		}
	})
}

func TestGlob(t *testing.T) {
	files := repo.New(open(t, testenv.Write(t, t.TempDir(), map[string]string{
		"app[1]/z.yaml": "", "app[1]/a/b.yaml": "", "app[1]/a/c.json": "", "top.yaml": "", ".git/x.yaml": "",
	})))
	for pattern, want := range map[string][]string{
		"*.yaml":          {"app[1]/z.yaml"},
		"**/*.yaml":       {"app[1]/z.yaml", "app[1]/a/b.yaml"},
		"a/*.{json,yaml}": {"app[1]/a/b.yaml", "app[1]/a/c.json"},
		"../t*":           {"top.yaml"},
		"/**/[tx]*.yaml":  {"top.yaml"},
		"absent/*":        nil,
	} {
		matches, err := files.Glob("app[1]", pattern)
		testenv.Must(t, err)
		var got []string
		for _, m := range matches {
			got = append(got, m.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
	if _, err := files.Glob("app[1]", "../../*"); !errors.Is(err, repo.ErrOutside) {
		t.Errorf("a pattern above the root gives %v", err)
	}
}

func TestAFileThatChangesDuringARenderMakesTheReadsUnstable(t *testing.T) {
	dir := t.TempDir()
	files := repo.New(open(t, dir))
	for _, content := range []string{"first", "second"} {
		testenv.Write(t, dir, map[string]string{"f": content})
		_, err := files.ReadFile("f")
		testenv.Must(t, err)
		if _, stable := files.Reads(); stable != (content == "first") {
			t.Errorf("after reading %q, stable is %v", content, stable)
		}
	}
}
