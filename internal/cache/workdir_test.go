package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

func openTestWorkDir(t *testing.T, parent string) WorkDir {
	t.Helper()
	w, err := OpenWorkDir(parent)
	testenv.Must(t, err)
	return w
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func TestHowLongAResultIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		age                   time.Duration
		removeRoot, discarded bool
		kept                  bool
	}{
		"nearly too old":        {age: maxWait - time.Minute, kept: true},
		"too old":               {age: maxWait + time.Minute},
		"its directory is gone": {removeRoot: true},
		"discarded":             {discarded: true},
	} {
		w, root := openTestWorkDir(t, t.TempDir()), t.TempDir()
		testenv.Must(t, w.Leave("a", root, []byte("data")))
		result := w.disk.path(resultPrefix + "a")
		setAge(t, result, c.age)
		if c.removeRoot {
			testenv.Must(t, os.Remove(root))
		}
		if c.discarded {
			w.Discard("a")
		}
		w.Sweep()
		if got := w.Get("a"); (string(got) == "data") != c.kept || exists(result+ownerSuffix) != c.kept {
			t.Errorf("%s: got %q, and its link exists: %v; want both kept: %v", name, got, exists(result+ownerSuffix), c.kept)
		}
	}
}

func TestSweepKeepsOnlyTheNewestResults(t *testing.T) {
	w := openTestWorkDir(t, t.TempDir())
	for i := range maxWaiting + 1 {
		testenv.Must(t, w.disk.Put(resultPrefix+Key(fmt.Sprint(i)), []byte("data")))
	}
	setAge(t, w.disk.path(resultPrefix+"7"), time.Minute)
	w.Sweep()
	if left := len(w.disk.Keys(resultPrefix)); left != maxWaiting || w.Get("7") != nil {
		t.Errorf("%d results are left, and the oldest is %q", left, w.Get("7"))
	}
}

func TestSweepRemovesOnlyWhatWasAbandoned(t *testing.T) {
	parent := t.TempDir()
	inUse, remove, err := Scratch(parent)
	testenv.Must(t, err)
	w := openTestWorkDir(t, parent)
	cases := map[string]struct {
		age  time.Duration
		kept bool
	}{
		filepath.Base(inUse) + "/file": {2 * maxWait, true},
		runPrefix + "crashed/file":     {0, false},
		partialPrefix + "new":          {0, true},
		partialPrefix + "old":          {2 * maxWait, false},
		"unrelated":                    {2 * maxWait, true},
	}
	for name, c := range cases {
		testenv.Write(t, w.disk.Dir, map[string]string{name: "data"})
		setAge(t, filepath.Join(w.disk.Dir, name), c.age)
	}
	w.Sweep()
	for name, c := range cases {
		if kept := exists(filepath.Join(w.disk.Dir, name)); kept != c.kept {
			t.Errorf("%s is kept: %v, want %v", name, kept, c.kept)
		}
	}
	remove()
	if exists(inUse) {
		t.Error("the scratch directory outlives its remove function")
	}
}

func TestSpillReplacesADirectoryThatCannotBeUsed(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(dir string) error
		replaced bool
	}{
		"untouched": {func(string) error { return nil }, false},
		"removed":   {os.Remove, true},
		"read-only": {func(dir string) error { return os.Chmod(dir, 0o500) }, true},
	} {
		spill := Spill{Parent: t.TempDir()}
		first, err := spill.Dir()
		testenv.Must(t, err)
		testenv.Must(t, c.change(first))
		second, err := spill.Dir()
		testenv.Must(t, err)
		if (first != second) != c.replaced || !IsUsable(second) {
			t.Errorf("%s: %s became %s, want it replaced: %v", name, first, second, c.replaced)
		}
		spill.Close()
		if exists(first) || exists(second) {
			t.Errorf("%s: a directory outlives Close", name)
		}
	}
}
