package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

func openTestDisk(t *testing.T, blocks int64) Disk {
	t.Helper()
	d, err := OpenDisk(t.TempDir(), "test", blocks*blockSize)
	testenv.Must(t, err)
	return d
}

func setAge(t *testing.T, name string, age time.Duration) {
	t.Helper()
	testenv.Must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
}

func sortedKeys(d Disk) []Key { return slices.Sorted(slices.Values(d.Keys(""))) }

func TestADamagedEntryIsAMissAndIsRemoved(t *testing.T) {
	for name, damage := range map[string]func(d Disk) error{
		"emptied":           func(d Disk) error { return os.Truncate(d.path("a"), 0) },
		"cut short":         func(d Disk) error { return os.Truncate(d.path("a"), 34) },
		"extended":          func(d Disk) error { return os.Truncate(d.path("a"), 100) },
		"under another key": func(d Disk) error { return os.Rename(d.path("b"), d.path("a")) },
	} {
		d := openTestDisk(t, 0)
		testenv.Must(t, errors.Join(d.Put("a", []byte("data")), d.Put("b", []byte("data"))))
		if got := d.Get("a"); string(got) != "data" {
			t.Fatalf("the sound entry is %q", got)
		}
		testenv.Must(t, damage(d))
		if got := d.Get("a"); got != nil || d.Touch("a") {
			t.Errorf("%s: got %q, and the keys are %q", name, got, d.Keys(""))
		}
	}
}

func TestAnEntryThatIsNotAdmittedIsAMissAndIsKept(t *testing.T) {
	d := openTestDisk(t, 0)
	d.Admit = func(int64) bool { return false }
	testenv.Must(t, d.Put("a", []byte("data")))
	if got := d.Get("a"); got != nil || !d.Touch("a") {
		t.Errorf("got %q, and the keys are %q", got, d.Keys(""))
	}
}

func TestEviction(t *testing.T) {
	// The store starts with a to d, of one block each, of which a is the oldest.
	// An eviction leaves a tenth of the store free.
	for name, c := range map[string]struct {
		storeBlocks, newBlocks int64
		read                   Key
		ledger                 string
		want                   []Key
	}{
		"no limit":                      {storeBlocks: 0, newBlocks: 9, want: []Key{"a", "b", "c", "d", "new"}},
		"it just fits":                  {storeBlocks: 5, newBlocks: 1, want: []Key{"a", "b", "c", "d", "new"}},
		"the oldest go":                 {storeBlocks: 4, newBlocks: 1, want: []Key{"c", "d", "new"}},
		"a read counts as a use":        {storeBlocks: 4, newBlocks: 1, read: "a", want: []Key{"a", "d", "new"}},
		"half the store":                {storeBlocks: 4, newBlocks: 2, want: []Key{"d", "new"}},
		"more than half is not stored":  {storeBlocks: 4, newBlocks: 3, want: []Key{"a", "b", "c", "d"}},
		"a torn ledger is recounted":    {storeBlocks: 4, newBlocks: 1, ledger: "\x00", want: []Key{"c", "d", "new"}},
		"a ledger that is far too high": {storeBlocks: 9, newBlocks: 1, ledger: "zzzzzzzz", want: []Key{"a", "b", "c", "d", "new"}},
	} {
		d := openTestDisk(t, c.storeBlocks)
		for i, key := range []Key{"a", "b", "c", "d"} {
			testenv.Must(t, d.Put(key, []byte("data")))
			setAge(t, d.path(key), time.Duration(10-i)*time.Minute)
		}
		if c.read != "" {
			d.Get(c.read)
		}
		if c.ledger != "" {
			testenv.Write(t, d.Dir, map[string]string{ledgerFile: c.ledger})
		}
		testenv.Must(t, d.Put("new", make([]byte, c.newBlocks*blockSize-100)))
		if got := sortedKeys(d); !slices.Equal(got, c.want) {
			t.Errorf("%s: the keys are %q, want %q", name, got, c.want)
		}
	}
}

func TestClear(t *testing.T) {
	for prefix, wantLeft := range map[Key][]Key{"": nil, "web-": {"db-1"}, "other-": {"db-1", "web-1", "web-2"}} {
		d := openTestDisk(t, 100)
		testenv.Write(t, d.Dir, map[string]string{lockPrefix + "web-1": "", partialPrefix + "1": "half"})
		for _, key := range []Key{"web-1", "web-2", "db-1"} {
			testenv.Must(t, d.Put(key, []byte("data")))
		}
		cleared, err := d.Clear(prefix)
		testenv.Must(t, err)
		count := int64(3 - len(wantLeft))
		if left := sortedKeys(d); cleared != (Usage{count, count * blockSize}) || !slices.Equal(left, wantLeft) {
			t.Errorf("%q: cleared %+v and left %q, want %q left", prefix, cleared, left, wantLeft)
		}
	}
}

func TestLockExcludesOnlyTheSameKey(t *testing.T) {
	d := openTestDisk(t, 0)
	// With a cancelled context, Lock returns an error where it would otherwise wait.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	isFree := func(key Key) bool {
		unlock, err := d.Lock(ctx, key)
		if err == nil {
			unlock()
		}
		return err == nil
	}
	unlock, err := d.Lock(ctx, "a")
	testenv.Must(t, err)
	if isFree("a") || !isFree("b") {
		t.Errorf("while a is locked, a is free: %v, and b is free: %v", isFree("a"), isFree("b"))
	}
	unlock()
	if !isFree("a") {
		t.Error("a is not free once it is unlocked")
	}
}

func TestTheStoreIsPrivate(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(own string) error
		refused bool
	}{
		"absent":      {prepare: func(string) error { return nil }},
		"open to all": {prepare: func(own string) error { return errors.Join(os.Mkdir(own, 0o700), os.Chmod(own, 0o777)) }},
		"a file":      {prepare: func(own string) error { return os.WriteFile(own, nil, 0o600) }, refused: true},
		"a symlink":   {prepare: func(own string) error { return os.Symlink(filepath.Dir(own), own) }, refused: true},
	} {
		parent := t.TempDir()
		testenv.Must(t, c.prepare(OwnDir(parent)))
		if _, err := OpenDisk(parent, "test", 0); (err != nil) != c.refused {
			t.Errorf("%s: got %v, want a refusal: %v", name, err, c.refused)
		}
		info, err := os.Lstat(OwnDir(parent))
		testenv.Must(t, err)
		if !c.refused && info.Mode().Perm() != 0o700 {
			t.Errorf("%s: the mode is %v", name, info.Mode())
		}
	}
}
