package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/render"
)

// Repositories returns what opens the repositories that Applications name, on one side
// of a review. On that side, own is read in place of the branch under review.
func (s *Sources) Repositories(own *argocd.Repository, submodules bool) argocd.Repositories {
	return repositories{sources: s, own: own, submodules: submodules}
}

// Others returns the Git repositories that have been opened so far, with their URLs and
// revisions. It leaves out the branch under review and the directories of --repo-map.
func (s *Sources) Others() map[*argocd.Repository]argocd.Location {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.others)
}

// repositories implements argocd.Repositories.
type repositories struct {
	sources    *Sources
	own        *argocd.Repository
	submodules bool
}

func (r repositories) UnderReview(url, branch string) bool {
	checkout := r.sources.checkout
	return !r.sources.options.CommitsOnly && checkout.hasURL(url) && checkout.isUnderReview(branch)
}

func (r repositories) Open(ctx context.Context, url, revision string) (*argocd.Repository, error) {
	s := r.sources
	switch mapped := s.mappedTo(url); {
	case mapped != nil && s.options.CommitsOnly:
		return s.openOnce(ctx, fetch.Ref{Kind: fetch.Git, URL: url, Version: revision}, s.openMappedCommit)
	case mapped != nil && mapped.Location.Root != s.checkout.root:
		return mapped, nil
	case mapped != nil || r.UnderReview(url, revision):
		return r.own, nil
	case strings.HasPrefix(url, "oci://"):
		return s.openOnce(ctx, fetch.Ref{Kind: fetch.Artifact, URL: url, Version: revision}, s.openArtifact)
	}
	for _, n := range s.neighbours {
		if n.checkout.hasURL(url) && n.checkout.isUnderReview(revision) {
			return n.workingTree, nil
		}
	}
	return s.openOnce(ctx, fetch.Ref{Kind: fetch.Git, URL: url, Version: revision, Submodules: r.submodules}, s.openGit)
}

func (r repositories) Chart(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	return r.sources.openOnce(ctx, ref, r.sources.openChart)
}

func (r repositories) Tags(ctx context.Context, url string) ([]string, error) {
	s := r.sources
	if s.mappedTo(url) != nil {
		return nil, nil
	}
	ref := fetch.Ref{Kind: fetch.GitTags, URL: url}
	if strings.HasPrefix(url, "oci://") {
		ref.Kind = fetch.ArtifactTags
	} else if s.checkout.hasURL(url) {
		local, err := s.local.Get(ctx, fetch.Ref{Kind: fetch.GitTags, URL: "file://" + s.checkout.root})
		if err == nil && len(local.Data) > 0 { // A shallow clone has no tags.
			return strings.Fields(string(local.Data)), nil
		}
	}
	tags, err := s.remote.Get(ctx, ref)
	return strings.Fields(string(tags.Data)), err
}

func (s *Sources) mappedTo(url string) *argocd.Repository {
	for mappedURL, repository := range s.mapped {
		if giturl.Same(mappedURL, url) {
			return repository
		}
	}
	return nil
}

type opener func(context.Context, fetch.Ref) (*argocd.Repository, error)

func (s *Sources) openOnce(ctx context.Context, ref fetch.Ref, open opener) (*argocd.Repository, error) {
	s.mu.Lock()
	result := s.opened[ref]
	if result == nil {
		result = sync.OnceValues(func() (*argocd.Repository, error) { return open(ctx, ref) })
		s.opened[ref] = result
	}
	s.mu.Unlock()
	return result()
}

func (s *Sources) openGit(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	repository, err := s.readGit(ctx, ref)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.unreachable = append(s.unreachable, ref.URL)
		return nil, err
	}
	s.others[repository] = argocd.Location{RepoURL: ref.URL, TargetRevision: ref.Version}
	return repository, nil
}

// readGit fetches a revision, unless the checkout's history has it.
func (s *Sources) readGit(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	if s.checkout.hasURL(ref.URL) {
		root := s.checkout.root
		if commit := cmp.Or(git.Commit(root, "refs/remotes/origin/"+ref.Version), git.Commit(root, ref.Version)); commit != "" {
			return s.At(ctx, commit)
		}
	}
	snapshot, commit, err := s.remote.Tree(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("%w; if a directory holds it, give --repo-map %s=DIR", err, fetch.Redact(ref.URL))
	}
	return fromSnapshot(snapshot, commit), nil
}

// openMappedCommit reads a commit from the directory of --repo-map.
func (s *Sources) openMappedCommit(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	dir := s.mappedTo(ref.URL).Location.Root
	commit := git.Commit(dir, ref.Version)
	if commit == "" {
		return nil, fmt.Errorf("--repo-map: %s lacks the commit %s; run `git fetch` there", dir, ref.Version)
	}
	return s.openCommit(ctx, dir, commit)
}

// openArtifact opens an OCI source. If the artifact is a chart, Argo CD takes the chart's directory for the root.
func (s *Sources) openArtifact(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	ref.MediaType = fetch.ChartMediaType
	snapshot, digest, err := s.remote.Tree(ctx, ref)
	if errors.Is(err, fetch.ErrNoLayer) {
		ref.MediaType = fetch.OnlyArchive
		snapshot, digest, err = s.remote.Tree(ctx, ref)
	} else if err == nil {
		snapshot, err = chartDirectory(snapshot, ref)
	}
	if err != nil {
		return nil, err
	}
	return fromSnapshot(snapshot, digest), nil
}

func (s *Sources) openChart(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	snapshot, _, err := s.remote.Tree(ctx, ref)
	if err == nil {
		snapshot, err = chartDirectory(snapshot, ref)
	}
	if err != nil {
		return nil, err
	}
	chart := fromSnapshot(snapshot, ref.Version)
	metadata, _ := chart.Files.ReadFile("Chart.yaml") // The render reports a missing file.
	for line := range strings.Lines(string(metadata)) {
		if version, ok := strings.CutPrefix(line, "version:"); ok {
			chart.Revision = cmp.Or(strings.Trim(version, " \r\n\"'"), chart.Revision)
		}
	}
	return chart, nil
}

func chartDirectory(snapshot *archive.Snapshot, ref fetch.Ref) (*archive.Snapshot, error) {
	top, _ := snapshot.ReadDir(".") // Listing a snapshot cannot fail.
	if len(top) != 1 {
		return nil, fmt.Errorf("%s: its archive is not one chart", ref)
	}
	return snapshot.Sub(top[0].Name), nil
}

func fromSnapshot(snapshot *archive.Snapshot, revision string) *argocd.Repository {
	return argocd.NewRepository(snapshot, render.Files{Tree: snapshot}, revision)
}
