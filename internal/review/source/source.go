// Package source opens what a dry run reads: the user's checkout, its earlier revisions, and other repositories.
package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// Options say what to open.
type Options struct {
	// Base is the request for the checkout. Its policy applies to every download.
	Base render.Request
	// RepoMap gives the directories to read in place of repositories' URLs.
	RepoMap map[string]string
	// Revision is what the working tree is compared with, or "" if there is no comparison.
	Revision string
	// CommitsOnly reads every source from a commit. No working tree stands in for a branch, not even one of RepoMap.
	CommitsOnly bool
}

// Sources holds the checkout, and each other repository that has been opened.
// It is safe for concurrent use, except for Root and Close.
type Sources struct {
	options Options
	// compared is the revision as the user wrote it. Options.Revision has no mergeBaseMark.
	compared    string
	checkout    checkout
	workingTree *argocd.Repository
	// mapped holds the directories of Options.RepoMap, by URL.
	mapped     map[string]*argocd.Repository
	neighbours []neighbour
	remote     *generators.Remote
	// local reads the checkout's own history, which --offline does not forbid.
	local    *generators.Remote
	cleanUps []func()

	mu sync.Mutex
	// opened makes sure that each remote reference is opened only once.
	opened map[fetch.Ref]func() (*argocd.Repository, error)
	// others says where each Git repository came from, except the working tree and the mapped directories.
	others map[*argocd.Repository]argocd.Location
	// unreachable holds the URL of each Git repository that could not be opened.
	unreachable []string
}

// Open opens the checkout. Close the Sources after use.
func Open(options Options) (*Sources, error) {
	compared := options.Revision
	options.Revision = strings.TrimSuffix(compared, mergeBaseMark)
	s := &Sources{
		compared: compared,
		options:  options,
		mapped:   map[string]*argocd.Repository{},
		opened:   map[fetch.Ref]func() (*argocd.Repository, error){},
		others:   map[*argocd.Repository]argocd.Location{},
	}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sources) open() (err error) {
	base := s.options.Base
	var reading sync.WaitGroup
	reading.Go(func() { s.checkout = readCheckout(base.Files.Root, s.options.Revision) })
	s.workingTree, err = s.openDirectory(base.Files.Root, base.App.Env[generators.Revision])
	reading.Wait()
	if err != nil {
		return err
	}
	for url, dir := range s.options.RepoMap {
		s.mapped[url], err = s.openDirectory(dir, git.Commit(dir, "HEAD"))
		if err != nil {
			return fmt.Errorf("--repo-map: %w", err)
		}
	}
	s.remote, err = s.openRemote(base.App.Offline)
	if err != nil {
		return err
	}
	s.local, err = s.openRemote(false)
	return err
}

func (s *Sources) openDirectory(dir, revision string) (*argocd.Repository, error) {
	disk, err := s.openDisk(dir)
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredIn(disk.Dir(), s.options.Revision)
	if err != nil {
		return nil, err
	}
	// The directory that the user named is rendered even if Git ignores it.
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return repo.Within(name, s.options.Base.App.Path) })
	return argocd.NewRepository(repo.Without(disk, ignored), render.Files{Root: disk.Dir(), Ignored: ignored}, revision), nil
}

func (s *Sources) openDisk(dir string) (*repo.Disk, error) {
	disk, err := repo.OpenDisk(dir)
	if err == nil {
		s.cleanUps = append(s.cleanUps, func() { disk.Close() })
	}
	return disk, err
}

func (s *Sources) openRemote(offline bool) (*generators.Remote, error) {
	req := s.options.Base
	req.App.Offline = offline
	remote, done, err := render.OpenRemote(req, s.checkout.urls)
	if err == nil {
		s.cleanUps = append(s.cleanUps, done)
	}
	return remote, err
}

// Close frees all that was opened or fetched.
func (s *Sources) Close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}

// WorkingTree returns the checkout as it is now, without the files that Git ignores.
func (s *Sources) WorkingTree() *argocd.Repository { return s.workingTree }

// IsCheckout reports whether a URL names the user's checkout, or one of its remotes.
func (s *Sources) IsCheckout(url string) bool { return s.checkout.hasURL(url) }

// MayBeUnderReview reports whether a repository at a revision may be the branch under
// review. A URL that could not be opened may be one of the checkout's that Git does not know of.
func (s *Sources) MayBeUnderReview(url, revision string) bool {
	if mapped := s.mappedTo(url); mapped != nil {
		return mapped.Location.Root == s.checkout.root
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	isUnreachable := slices.ContainsFunc(s.unreachable, func(other string) bool { return giturl.Same(other, url) })
	return (s.checkout.hasURL(url) || isUnreachable) && s.checkout.isUnderReview(revision)
}

// TrustedCommit returns the commit whose grants count: the compared revision, or else the tip of
// the default branch. It returns "" if that branch is checked out or is unknown, and the working tree is trusted.
func (s *Sources) TrustedCommit() (string, error) {
	if s.compared != "" {
		return s.Commit(s.compared)
	}
	return s.checkout.defaultCommit(), nil
}

// mergeBaseMark follows a revision to ask for its merge base with HEAD, as in `git diff main...`.
const mergeBaseMark = "..."

// Commit resolves a revision of the checkout.
func (s *Sources) Commit(revision string) (string, error) {
	dir := s.workingTree.Location.Root
	revision, wantsMergeBase := strings.CutSuffix(revision, mergeBaseMark)
	commit := git.Commit(dir, revision)
	if commit == "" {
		return "", fmt.Errorf("%s: Git knows no such revision in %s", revision, dir)
	}
	if repo.CheckoutOf(dir) != dir {
		return "", fmt.Errorf("%s is not the top of its Git checkout", dir)
	}
	if !wantsMergeBase {
		return commit, nil
	}
	base := git.Ask(dir, "merge-base", commit, "HEAD")
	if base == "" {
		return "", fmt.Errorf("%s and HEAD have no commit in common; a shallow clone needs more history", revision)
	}
	return base, nil
}

// ChangedSince returns the files and submodules that may differ between a commit and the working tree, sorted.
func (s *Sources) ChangedSince(commit string) ([]string, error) {
	return s.checkout.changedSince(commit)
}

// At returns the checkout at a commit. It does not touch the working tree.
func (s *Sources) At(ctx context.Context, commit string) (*argocd.Repository, error) {
	return s.openCommit(ctx, s.checkout.root, commit)
}

// openCommit reads a commit of the clone at root.
func (s *Sources) openCommit(ctx context.Context, root, commit string) (*argocd.Repository, error) {
	objects, err := git.OpenTree(root, commit)
	if err != nil {
		return nil, err
	}
	fromObjects := argocd.NewRepository(objects, render.Files{Root: root, Commit: commit}, commit)
	// An app that reads a submodule which the working tree lacks fails on both sides, so no change is blamed for it.
	if objects.IsPlain() || repo.LacksSubmodule(root) && s.isCompared(commit) {
		return fromObjects, nil
	}
	snapshot, _, err := s.local.Tree(ctx, fetch.Ref{Kind: fetch.Git, URL: "file://" + root, Version: commit, Submodules: true})
	switch {
	case err == nil:
		return fromSnapshot(snapshot, commit), nil
	case ctx.Err() == nil && objects.HasSubmodules():
		// The working tree's clone may have a submodule that cannot be downloaded. If not, only the apps that read it fail.
		return fromObjects, nil
	}
	return nil, err
}

// isCompared reports whether the working tree is compared with a commit.
func (s *Sources) isCompared(commit string) bool {
	if s.compared == "" {
		return false
	}
	compared, _ := s.Commit(s.compared) // A revision with no commit is not compared.
	return commit == compared
}
