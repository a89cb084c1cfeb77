package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/repo"
)

func fromSnapshot(snapshot *archive.Snapshot, revision string) *argocd.Repository {
	return &argocd.Repository{Snapshot: snapshot, Revision: revision, Files: repo.New(snapshot)}
}

// checkout is the Git repository that the user is in.
type checkout struct {
	root string
	urls []string
	// branches are the revisions for which the working tree stands.
	branches []string
}

func readCheckout(root string) checkout {
	c := checkout{root: root, urls: []string{"file://" + root}, branches: []string{"", "HEAD"}}
	var remotes, refs string
	var asking sync.WaitGroup
	asking.Go(func() { remotes = git.Ask(root, "config", "--get-regexp", `^remote\..*\.(push)?url$`) })
	refs = git.Ask(root, "for-each-ref", "--format=%(refname) %(HEAD)%(symref)", "refs/heads", "refs/remotes/*/HEAD")
	asking.Wait()
	for line := range strings.Lines(remotes) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(url, "/") {
			url = "file://" + url
		}
		c.urls = append(c.urls, url)
	}
	// A CI checkout seldom knows the remote's default branch.
	defaults := []string{"main", "master"}
	for line := range strings.Lines(refs) {
		switch name, mark, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case mark == "*":
			c.branches = append(c.branches, strings.TrimPrefix(name, "refs/heads/"))
		case name == "refs/remotes/origin/HEAD":
			defaults = []string{strings.TrimPrefix(strings.TrimSpace(mark), "refs/remotes/origin/")}
		}
	}
	c.branches = append(c.branches, defaults...)
	return c
}

func (c checkout) is(url string) bool {
	return slices.ContainsFunc(c.urls, func(own string) bool { return fetch.SameRepository(own, url) })
}

// repositories finds the repositories that sources name.
type repositories struct {
	checkout checkout
	mapped   map[string]*argocd.Repository
	remote   *generators.Remote
	// local reads the checkout's history, which --offline does not forbid.
	local *generators.Remote

	known sync.Map // of func() (*argocd.Repository, error)
}

func (rs *repositories) once(key string, find func() (*argocd.Repository, error)) (*argocd.Repository, error) {
	found, _ := rs.known.LoadOrStore(key, sync.OnceValues(find))
	return found.(func() (*argocd.Repository, error))()
}

// git returns a repository at a revision. Own stands for the checkout's branches.
func (rs *repositories) git(ctx context.Context, own *argocd.Repository, url, revision string) (*argocd.Repository, error) {
	for mappedURL, p := range rs.mapped {
		if fetch.SameRepository(mappedURL, url) {
			if p.Dir == rs.checkout.root {
				return own, nil
			}
			return p, nil
		}
	}
	isOwn := rs.checkout.is(url)
	if isOwn && slices.Contains(rs.checkout.branches, strings.TrimPrefix(revision, "refs/heads/")) {
		return own, nil
	}
	return rs.once(url+" "+revision, func() (*argocd.Repository, error) {
		if isOwn {
			if commit := cmp.Or(git.Commit(rs.checkout.root, "refs/remotes/origin/"+revision), git.Commit(rs.checkout.root, revision)); commit != "" {
				return rs.history(ctx, commit)
			}
		}
		ref := fetch.Ref{Kind: fetch.Git, URL: url, Version: revision, Submodules: true}
		if strings.HasPrefix(url, "oci://") {
			ref = fetch.Ref{Kind: fetch.Artifact, URL: url, Version: revision}
		}
		tree, resolved, err := rs.remote.Tree(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("%w; --repo-map can point its URL at a directory", err)
		}
		return fromSnapshot(tree, resolved), nil
	})
}

// history returns the checkout at a commit, without touching it.
func (rs *repositories) history(ctx context.Context, commit string) (*argocd.Repository, error) {
	tree, _, err := rs.local.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: "file://" + rs.checkout.root, Version: commit, Submodules: true})
	if err != nil {
		return nil, err
	}
	return fromSnapshot(tree, commit), nil
}

// chart returns a chart as a repository of its own, as Argo CD unpacks it.
func (rs *repositories) chart(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	return rs.once(fmt.Sprintf("%#v", ref), func() (*argocd.Repository, error) {
		tree, _, err := rs.remote.Tree(ctx, ref)
		if err != nil {
			return nil, err
		}
		top, _ := tree.ReadDir(".") // A snapshot's listing cannot fail.
		if len(top) != 1 {
			return nil, fmt.Errorf("%s: its archive is not one chart", ref)
		}
		p := fromSnapshot(tree.Sub(top[0].Name), ref.Version)
		data, _ := p.Files.ReadFile("Chart.yaml") // The render reports a missing one.
		for line := range strings.Lines(string(data)) {
			if version, ok := strings.CutPrefix(line, "version:"); ok {
				p.Revision = cmp.Or(strings.Trim(version, " \r\n\"'"), p.Revision)
			}
		}
		return p, nil
	})
}
