package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	return &argocd.Repository{Snapshot: snapshot, Revision: revision, Tree: snapshot, Files: repo.New(snapshot)}
}

// repositories finds the repositories that sources name.
type repositories struct {
	checkout checkout
	mapped   map[string]*argocd.Repository
	remote   *generators.Remote
	// local reads the checkout's history, which --offline does not forbid.
	local *generators.Remote

	known sync.Map // of func() (*argocd.Repository, error)
	// elsewhere says where each Git repository is that the working tree does not stand for.
	elsewhere sync.Map // from *argocd.Repository to argocd.Location
}

func (rs *repositories) once(key string, find func() (*argocd.Repository, error)) (*argocd.Repository, error) {
	found, _ := rs.known.LoadOrStore(key, sync.OnceValues(find))
	return found.(func() (*argocd.Repository, error))()
}

func (rs *repositories) mappedTo(url string) *argocd.Repository {
	for mappedURL, p := range rs.mapped {
		if fetch.SameRepository(mappedURL, url) {
			return p
		}
	}
	return nil
}

// UnderReview implements argocd.Repositories.
func (rs *repositories) UnderReview(url, branch string) bool {
	return rs.checkout.is(url) && rs.checkout.standsFor(branch)
}

// Open implements argocd.Repositories.
func (w *walk) Open(ctx context.Context, url, revision string) (*argocd.Repository, error) {
	rs := w.repositories
	switch mapped := rs.mappedTo(url); {
	case mapped != nil && mapped.Dir != rs.checkout.root:
		return mapped, nil
	case mapped != nil || rs.UnderReview(url, revision):
		return w.own, nil
	case strings.HasPrefix(url, "oci://"):
		return rs.once(url+" "+revision, func() (*argocd.Repository, error) { return rs.artifact(ctx, url, revision) })
	}
	ref := fetch.Ref{Kind: fetch.Git, URL: url, Version: revision, Submodules: !w.config.Off("reposerver.enable.git.submodule")}
	return rs.once(fmt.Sprintf("%#v", ref), func() (*argocd.Repository, error) {
		p, err := rs.git(ctx, ref)
		if err == nil {
			rs.elsewhere.Store(p, argocd.Location{RepoURL: url, TargetRevision: revision})
		}
		return p, err
	})
}

func (rs *repositories) git(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	if root := rs.checkout.root; rs.checkout.is(ref.URL) {
		if commit := cmp.Or(git.Commit(root, "refs/remotes/origin/"+ref.Version), git.Commit(root, ref.Version)); commit != "" {
			return rs.history(ctx, commit)
		}
	}
	tree, resolved, err := rs.remote.Tree(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("%w; if a directory holds it, give --repo-map %s=DIR", err, fetch.Redact(ref.URL))
	}
	return fromSnapshot(tree, resolved), nil
}

// history returns the checkout at a commit, without touching it.
func (rs *repositories) history(ctx context.Context, commit string) (*argocd.Repository, error) {
	objects, err := git.OpenTree(rs.checkout.root, commit)
	if err != nil {
		return nil, err
	}
	if objects.IsPlain() {
		return &argocd.Repository{Dir: rs.checkout.root, Commit: commit, Revision: commit, Tree: objects, Files: repo.New(objects)}, nil
	}
	tree, _, err := rs.local.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: "file://" + rs.checkout.root, Version: commit, Submodules: true})
	if err != nil {
		return nil, err
	}
	return fromSnapshot(tree, commit), nil
}

// artifact returns an OCI source. Argo CD takes a chart's files out of their directory.
func (rs *repositories) artifact(ctx context.Context, url, revision string) (*argocd.Repository, error) {
	ref := fetch.Ref{Kind: fetch.Artifact, URL: url, Version: revision, MediaType: fetch.ChartMediaType}
	tree, digest, err := rs.remote.Tree(ctx, ref)
	if errors.Is(err, fetch.ErrNoLayer) {
		ref.MediaType = fetch.OnlyArchive
		tree, digest, err = rs.remote.Tree(ctx, ref)
	} else if err == nil {
		tree, err = chartIn(tree, ref)
	}
	if err != nil {
		return nil, err
	}
	return fromSnapshot(tree, digest), nil
}

func chartIn(tree *archive.Snapshot, ref fetch.Ref) (*archive.Snapshot, error) {
	top, _ := tree.ReadDir(".") // A snapshot's listing cannot fail.
	if len(top) != 1 {
		return nil, fmt.Errorf("%s: its archive is not one chart", ref)
	}
	return tree.Sub(top[0].Name), nil
}

// Chart implements argocd.Repositories.
func (rs *repositories) Chart(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	return rs.once(fmt.Sprintf("%#v", ref), func() (*argocd.Repository, error) {
		tree, _, err := rs.remote.Tree(ctx, ref)
		if err == nil {
			tree, err = chartIn(tree, ref)
		}
		if err != nil {
			return nil, err
		}
		p := fromSnapshot(tree, ref.Version)
		data, _ := p.Files.ReadFile("Chart.yaml") // The render reports a missing one.
		for line := range strings.Lines(string(data)) {
			if version, ok := strings.CutPrefix(line, "version:"); ok {
				p.Revision = cmp.Or(strings.Trim(version, " \r\n\"'"), p.Revision)
			}
		}
		return p, nil
	})
}

// Tags implements argocd.Repositories.
func (rs *repositories) Tags(ctx context.Context, url string) ([]string, error) {
	if rs.mappedTo(url) != nil {
		return nil, nil
	}
	ref := fetch.Ref{Kind: fetch.GitTags, URL: url}
	if strings.HasPrefix(url, "oci://") {
		ref.Kind = fetch.ArtifactTags
	} else if rs.checkout.is(url) {
		ref.URL = "file://" + rs.checkout.root
		// A shallow clone has none.
		if local, err := rs.local.Get(ctx, ref); err == nil && len(local.Data) > 0 {
			return strings.Fields(string(local.Data)), nil
		}
		ref.URL = url
	}
	tags, err := rs.remote.Get(ctx, ref)
	return strings.Fields(string(tags.Data)), err
}
