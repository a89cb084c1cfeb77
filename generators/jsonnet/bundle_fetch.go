package jsonnet

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (d dependency) fetch(ctx context.Context, remote *generators.Remote) (repo.Tree, error) {
	if d.Sum == "" && !commitID.MatchString(d.Version) {
		return nil, errors.New("is pinned by neither a commit nor a sum; run `jb install`")
	}
	// From GitHub over HTTPS, jb takes an archive; otherwise it makes a checkout.
	archived := strings.HasPrefix(fetch.WithoutLogin(d.url), "https://github.com/")
	tree, _, err := remote.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: d.url, Version: d.Version, Export: archived})
	if err != nil {
		return nil, err
	}
	p, err := d.verify(tree)
	if archived && errors.Is(err, errSum) {
		// jb falls back on a checkout when it gets no archive, as for a private repository.
		if tree, _, fetchErr := remote.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: d.url, Version: d.Version}); fetchErr == nil {
			if p, err := d.verify(tree); err == nil {
				return p, nil
			}
		}
	}
	return p, err
}

var errSum = errors.New("does not match its sum")

func (d dependency) verify(tree *archive.Snapshot) (repo.Tree, error) {
	dir, info, err := repo.New(tree).Resolve(d.Source.Git.Subdir)
	if err != nil || info.Kind != repo.Dir {
		return nil, fmt.Errorf("has no directory %s at %s", d.Source.Git.Subdir, d.Version)
	}
	p := tree.Sub(dir)
	sum, err := bundlerSum(p)
	if err == nil && d.Sum != "" && sum != d.Sum {
		err = fmt.Errorf("%w: the lock has %s, and %s gives %s", errSum, d.Sum, d.Version, sum)
	}
	return p, err
}

var errSumEnds = errors.New("the sum ends here")

// bundlerSum is jb's: one hash over the contents of all files. jb stops, and keeps
// what it has, at the first link that leads to no file of the package.
func bundlerSum(p repo.Tree) (string, error) {
	files, hash := repo.New(p), sha256.New()
	err := files.Walk(".", func(name string, kind repo.Kind) error {
		if kind == repo.Dir {
			return nil
		}
		if kind == repo.Link && !files.IsFile(name) {
			return errSumEnds
		}
		data, err := files.ReadFile(name)
		hash.Write(data)
		return err
	})
	if errors.Is(err, errSumEnds) {
		err = nil
	}
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)), err
}
