package apps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin"
)

// place is a repository at one revision: a directory, or else a snapshot.
type place struct {
	dir      string
	snapshot *archive.Snapshot
	revision string
	files    *repo.FS
	// own marks the checkout's state that the run is about.
	own bool
}

func diskPlace(dir, revision string) (*place, func(), error) {
	disk, err := repo.OpenDisk(dir)
	if err != nil {
		return nil, nil, err
	}
	return &place{dir: disk.Dir(), revision: revision, files: repo.New(disk)}, func() { disk.Close() }, nil
}

func snapshotPlace(snapshot *archive.Snapshot, revision string) *place {
	return &place{snapshot: snapshot, revision: revision, files: repo.New(snapshot)}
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
	asking.Go(func() { remotes = plugin.Git(root, "config", "--get-regexp", `^remote\..*\.(push)?url$`) })
	refs = plugin.Git(root, "for-each-ref", "--format=%(refname) %(HEAD)%(symref)", "refs/heads", "refs/remotes/*/HEAD")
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

// commit returns the commit that the checkout knows by a name, or "".
func (c checkout) commit(names ...string) (commit string) {
	for _, name := range names {
		if commit == "" && !strings.HasPrefix(name, "-") {
			commit = plugin.Git(c.root, "rev-parse", "--verify", "--quiet", name+"^{commit}")
		}
	}
	return commit
}

// places finds the repositories that sources name.
type places struct {
	checkout checkout
	mapped   map[string]*place
	remote   *generators.Remote
	// local reads the checkout's history, which --offline does not forbid.
	local *generators.Remote

	known sync.Map // of func() (*place, error)
}

func (ps *places) once(key string, find func() (*place, error)) (*place, error) {
	found, _ := ps.known.LoadOrStore(key, sync.OnceValues(find))
	return found.(func() (*place, error))()
}

// git returns a repository at a revision. Own stands for the checkout's branches.
func (ps *places) git(ctx context.Context, own *place, url, revision string) (*place, error) {
	for mappedURL, p := range ps.mapped {
		if fetch.SameRepository(mappedURL, url) {
			if p.dir == ps.checkout.root {
				return own, nil
			}
			return p, nil
		}
	}
	isOwn := ps.checkout.is(url)
	if isOwn && slices.Contains(ps.checkout.branches, strings.TrimPrefix(revision, "refs/heads/")) {
		return own, nil
	}
	return ps.once(url+" "+revision, func() (*place, error) {
		if isOwn {
			if commit := ps.checkout.commit("refs/remotes/origin/"+revision, revision); commit != "" {
				return ps.history(ctx, commit)
			}
		}
		ref := fetch.Ref{Kind: fetch.Git, URL: url, Version: revision, Submodules: true}
		if strings.HasPrefix(url, "oci://") {
			ref = fetch.Ref{Kind: fetch.Artifact, URL: url, Version: revision}
		}
		tree, resolved, err := ps.remote.Tree(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("%w; --repo-map can point its URL at a directory", err)
		}
		return snapshotPlace(tree, resolved), nil
	})
}

// history returns the checkout at a commit, without touching it.
func (ps *places) history(ctx context.Context, commit string) (*place, error) {
	tree, _, err := ps.local.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: "file://" + ps.checkout.root, Version: commit, Submodules: true})
	if err != nil {
		return nil, err
	}
	return snapshotPlace(tree, commit), nil
}

// chart returns a chart as a repository of its own, as Argo CD unpacks it.
func (ps *places) chart(ctx context.Context, s source) (*place, error) {
	if s.TargetRevision == "" {
		return nil, fmt.Errorf("the chart %s has no targetRevision", s.Chart)
	}
	ref := fetch.Ref{Kind: fetch.Chart, URL: s.RepoURL, Name: s.Chart, Version: s.TargetRevision, LooseTags: true, PassCredentials: s.Helm != nil && s.Helm.PassCredentials}
	return ps.once(fmt.Sprintf("%#v", ref), func() (*place, error) {
		tree, _, err := ps.remote.Tree(ctx, ref)
		if err != nil {
			return nil, err
		}
		top, _ := tree.ReadDir(".") // A snapshot's listing cannot fail.
		if len(top) != 1 {
			return nil, fmt.Errorf("%s: its archive is not one chart", ref)
		}
		p := snapshotPlace(tree.Sub(top[0].Name), s.TargetRevision)
		data, _ := p.files.ReadFile("Chart.yaml") // The render reports a missing one.
		for line := range strings.Lines(string(data)) {
			if version, ok := strings.CutPrefix(line, "version:"); ok {
				p.revision = cmp.Or(strings.Trim(version, " \r\n\"'"), p.revision)
			}
		}
		return p, nil
	})
}
