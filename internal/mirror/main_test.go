package mirror_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
)

func newStore(t *testing.T) *mirror.Store {
	testenv.Need(t, "git")
	s := mirror.New(mirror.Options{
		Parent: t.TempDir(), Submodules: true,
		Removed: func(url string, why mirror.Reason) { t.Errorf("the mirror of %s was %s", url, why) },
	})
	t.Cleanup(s.Close)
	return s
}

func request(url, commit string) mirror.Request {
	access := fetch.Access{Enforced: true, Operator: fetch.Operator{Env: []string{"PATH=" + os.Getenv("PATH")}}}
	return mirror.Request{
		URL: url, Revision: commit, FetchContext: context.WithCancel, Fetched: func(error) {}, Waited: func(time.Duration) {},
		Fetcher: func() (*fetch.Fetcher, error) { return &fetch.Fetcher{Access: access}, nil },
	}
}

// describe returns a line for each name in a tree, with all that a render can learn about the name.
func describe(tree repo.Tree) (string, error) {
	var lines string
	err := repo.New(tree).Walk(".", func(name string, kind repo.Kind) error {
		info, err := tree.Lstat(name)
		var data []byte
		if kind == repo.File && err == nil {
			data, err = tree.ReadFile(name)
		}
		lines += fmt.Sprintf("%q %v %+v %q\n", name, kind, info, data)
		return err
	})
	return lines, err
}

func describeCommit(ctx context.Context, s *mirror.Store, req mirror.Request) (lines string, err error) {
	err = s.Use(ctx, req, func(lease *mirror.Lease) error {
		lines, err = describe(lease.Files)
		return err
	})
	return lines, err
}
