package mirror_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestOldCommitsAreDroppedUnlessTheyAreInUse(t *testing.T) {
	fetches := 0
	s, dir := newStore(t), t.TempDir()
	s.SetMaxCommits(6)
	var commits []string
	wantCommit := func(i int) {
		t.Helper()
		req := request("file://"+dir, commits[i])
		req.Fetched = func(error) { fetches++ }
		got, err := describeCommit(t.Context(), s, req)
		if want := fmt.Sprintf(`"commit %d\r\n"`, i); err != nil || !strings.Contains(got, want) {
			t.Fatalf("got %s, want %s: %v", got, want, err)
		}
	}
	addCommit := func() {
		files := map[string]string{".gitattributes": "*.txt eol=crlf", "a.txt": fmt.Sprintf("commit %d\n", len(commits))}
		commits = append(commits, remote.Commit(t, dir, files))
	}

	addCommit()
	var held *mirror.Lease
	testenv.Must(t, s.Use(t.Context(), request("file://"+dir, commits[0]), func(lease *mirror.Lease) error {
		lease.Hold()
		held = lease
		return nil
	}))
	for i := 1; i < 20; i++ {
		addCommit()
		wantCommit(i)
	}
	clone := held.Files.Checkout.Dir
	packs, _ := filepath.Glob(clone + "/objects/pack/*.pack")
	if kept := strings.Fields(remote.Git(t, clone, "rev-list", "--all")); len(kept) > 7 || len(packs) > 5 {
		t.Errorf("the clone has %d commits in %d packs", len(kept), len(packs))
	}
	remote.Git(t, clone, "fsck")
	if data, err := held.Files.ReadFile("a.txt"); string(data) != "commit 0\r\n" {
		t.Errorf("the commit in use has %q: %v", data, err)
	}
	held.Release()

	wantCommit(18)
	if fetches != 19 {
		t.Errorf("19 commits took %d fetches", fetches)
	}
	wantCommit(1)
	if fetches != 20 {
		t.Error("an old commit was still in the clone")
	}
}
