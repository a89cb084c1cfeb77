package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// ErrOtherPlugin marks a source that only another sidecar can render.
var ErrOtherPlugin = errors.New("is not slipway; give --plugins the file of its ConfigManagementPlugin")

// Repository is a repository at one revision.
type Repository struct {
	// Location tells a render where the files are: in a directory, in a commit of that directory, or in a snapshot.
	Location render.Files
	Revision string
	Tree     repo.Tree
	// Files reads Tree, and records what is read outside a render.
	Files *repo.FS
}

// NewRepository returns the Repository whose files are in tree, and which a render finds at location.
func NewRepository(tree repo.Tree, location render.Files, revision string) *Repository {
	return &Repository{Location: location, Revision: revision, Tree: tree, Files: repo.New(tree)}
}

// Request is one source of an Application, ready to render.
type Request struct {
	Render     render.Request
	Repository *Repository
	// Native means that the source names no plugin.
	Native bool
	// ByRenderedPlugin means that the commands of a plugin from an app's output render the source.
	ByRenderedPlugin bool
	// Refs are the values files that the source takes from other sources.
	Refs []RefFile
}

// RefFile is a file that $ref/name leads to.
type RefFile struct {
	Repository *Repository
	Location   Location
}

// Request returns a dry run's request for a directory of the repository. Base gives the policy and the host.
func (r *Repository) Request(base render.Request, dir string, env map[string]string) Request {
	SetRevision(env, r.Revision)
	base.App.Path, base.App.SentPath, base.App.Env = dir, "", env
	base.Files = r.Location
	base.Host.Phase = render.DryRun
	return Request{Render: base, Repository: r}
}

// Repositories opens what sources name.
type Repositories interface {
	// Open returns a Git repository, or an OCI artifact, at a revision.
	Open(ctx context.Context, url, revision string) (*Repository, error)
	Chart(ctx context.Context, ref fetch.Ref) (*Repository, error)
	// Tags returns no tags for a repository that is read from the same directory at every revision.
	Tags(ctx context.Context, url string) ([]string, error)
	// UnderReview reports whether the working tree is read in place of that branch.
	UnderReview(url, branch string) bool
}

// RepoServer makes the requests that Argo CD's repo-server would.
type RepoServer struct {
	// Base has the policy and the cluster's capabilities.
	Base         render.Request
	Config       Config
	Repositories Repositories
	// Plugins are the sidecars besides slipway.
	Plugins []Plugin
	// Discover asks the request's plugin whether it takes the app.
	Discover func(ctx context.Context, req render.Request) (bool, error)
}

// Requests returns one for each source of the Application of that name.
func (r RepoServer) Requests(ctx context.Context, name string, spec Spec) ([]Request, error) {
	raws, err := spec.sources(r.Repositories.UnderReview)
	if err != nil {
		return nil, err
	}
	sources := make([]source, len(raws))
	for i, raw := range raws {
		if err := manifest.Decode(raw, &sources[i]); err != nil {
			return nil, fmt.Errorf("the source: %w", err)
		}
		if i < len(spec.Revisions) {
			sources[i].resolved = spec.Revisions[i]
		}
	}
	// Only spec.sources can refer to one another.
	var refs []source
	if len(spec.Sources) > 0 {
		refs = sources
	}
	var requests []Request
	for i, s := range sources {
		if refs != nil && s.Path == "" && s.Chart == "" && s.Ref != "" && !s.isOCI() {
			continue
		}
		req, err := r.open(ctx, name, spec, s)
		if err == nil {
			req, err = r.configure(ctx, req, raws[i], refs)
		}
		if err != nil && len(sources) > 1 {
			err = fmt.Errorf("source %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		requests = append(requests, req)
	}
	return requests, nil
}

// open finds a source's repository, and sets the build variables.
func (r RepoServer) open(ctx context.Context, name string, spec Spec, s source) (_ Request, err error) {
	var repository *Repository
	dir := path.Clean(s.Path)
	switch {
	case s.RepoURL == "" || s.Path == "" && s.Chart == "" && s.Ref == "":
		err = errors.New("the source needs repoURL, and path or chart")
	case !fs.ValidPath(dir) && (s.Chart == "" || s.isOCI()):
		err = fmt.Errorf("the path %s is not within the repository", s.Path)
	case s.isOCI() && s.Chart != "":
		// With this scheme, Argo CD takes the URL for the whole artifact and ignores chart.
		repository, err = r.repositoryOf(ctx, s, "")
		if err != nil && path.Base(s.RepoURL) != s.Chart {
			err = fmt.Errorf("with oci:// in repoURL, Argo CD ignores chart; remove the scheme, or add /%s to the URL: %w", s.Chart, err)
		}
	case s.Chart != "" && s.TargetRevision == "":
		err = fmt.Errorf("the chart %s has no targetRevision", s.Chart)
	case s.Chart != "":
		dir = "."
		repository, err = r.Repositories.Chart(ctx, fetch.Ref{
			Kind: fetch.Chart, URL: s.RepoURL, Name: s.Chart, Version: cmp.Or(s.resolved, s.TargetRevision),
			LooseTags: true, PassCredentials: s.Helm != nil && s.Helm.PassCredentials,
		})
	default:
		repository, err = r.repositoryOf(ctx, s, s.TagPrefix)
	}
	if err != nil {
		return Request{}, err
	}
	return repository.Request(r.Base, dir, map[string]string{
		generators.AppName: name, generators.AppNamespace: spec.Destination.Namespace, generators.ProjectName: spec.Project,
		generators.RepoURL: s.RepoURL, generators.SourcePath: s.Path, generators.TargetRevision: s.TargetRevision,
		generators.KubeVersion: r.Base.App.Env[generators.KubeVersion], generators.KubeAPIVersions: r.Base.App.Env[generators.KubeAPIVersions],
	}), nil
}

func (s source) isOCI() bool { return strings.HasPrefix(s.RepoURL, "oci://") }

// repositoryOf opens a source's Git repository or OCI artifact.
func (r RepoServer) repositoryOf(ctx context.Context, s source, tagPrefix string) (*Repository, error) {
	if s.resolved != "" {
		return r.Repositories.Open(ctx, s.RepoURL, s.resolved)
	}
	return r.At(ctx, s.RepoURL, s.TargetRevision, tagPrefix)
}

// At opens a repository at a revision, which may be a range of the tags that have a prefix.
func (r RepoServer) At(ctx context.Context, url, revision, prefix string) (*Repository, error) {
	_, notVersion := semver.NewVersion(revision)
	_, notRange := semver.NewConstraint(revision)
	if notVersion == nil {
		return r.Repositories.Open(ctx, url, prefix+revision)
	}
	if notRange != nil || revision == "" {
		return r.Repositories.Open(ctx, url, revision)
	}
	tags, err := r.Repositories.Tags(ctx, url)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, tag := range tags {
		if version, ok := strings.CutPrefix(tag, prefix); ok && version != revision {
			versions = append(versions, version)
		}
	}
	// With no tag in the range, it may still be a branch's name, such as 1.x.
	if newest, err := fetch.Newest(versions, revision); err == nil {
		revision = prefix + newest
	}
	return r.Repositories.Open(ctx, url, revision)
}

// configure turns a source's fields into settings.
func (r RepoServer) configure(ctx context.Context, req Request, raw manifest.Map, refs []source) (Request, error) {
	s, err := withOverrides(raw, req.Repository.Files, req.Render.App.Path, req.Render.AppName())
	if err != nil {
		return req, err
	}
	generator, err := s.nativeType(req.Repository.Files, req.Render.App.Path)
	if err != nil {
		return req, err
	}
	if s.Helm == nil && s.Kustomize == nil && s.Directory == nil {
		viaPlugin, found, err := r.choosePlugin(ctx, req, s.Plugin)
		if found || err != nil {
			return viaPlugin, err
		}
	}
	if err := r.Config.check(s); err != nil {
		return req, err
	}
	if r.Config.Off(generator + ".enable") {
		generator, s.Helm, s.Kustomize = "directory", nil, nil
	}
	if s.Helm != nil && refs != nil {
		req.Render.App.ExtraFiles = map[string][]byte{}
		err = r.resolveRefs(ctx, &req, s.Helm, refs)
	}
	req.Native = true
	req.Render.App.Env[settings.ParametersVariable] = s.nativeParameters(generator)
	req.Render.App.Dialect = native
	req.Render.App.Dialect.NoJsonnet = r.Config.Off("jsonnet.enable")
	return req, err
}
