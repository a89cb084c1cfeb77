package argocd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// ErrOtherPlugin marks a source that only another sidecar can render.
var ErrOtherPlugin = errors.New("is not slipway; give --plugins the file of its ConfigManagementPlugin")

// Repository is one at a revision: a directory, or else a snapshot.
type Repository struct {
	Dir      string
	Snapshot *archive.Snapshot
	Revision string
	Files    *repo.FS
}

// Request is one source, ready to render.
type Request struct {
	render.Request
	Repository *Repository
	// Native means that the source names no plugin.
	Native bool
}

// Request returns base, for a directory of the repository.
func (r *Repository) Request(base render.Request, dir string, env map[string]string) Request {
	base.Root, base.Path, base.Env, base.SentPath, base.DryRun = r.Dir, dir, env, "", true
	SetRevision(env, r.Revision)
	if r.Snapshot != nil {
		base.Files = r.Snapshot
	}
	return Request{Request: base, Repository: r}
}

// RepoServer makes the requests that Argo CD's repo-server would.
type RepoServer struct {
	// Base has the policy and the cluster's capabilities.
	Base  render.Request
	Git   func(ctx context.Context, url, revision string) (*Repository, error)
	Chart func(ctx context.Context, ref fetch.Ref) (*Repository, error)
	// Plugins are the sidecars besides slipway. Discover asks the one in a request whether it takes the app.
	Plugins  []Plugin
	Discover func(ctx context.Context, req render.Request) (bool, error)
}

// Requests returns one for each source of the Application of that name.
func (r RepoServer) Requests(ctx context.Context, name string, spec Spec) ([]Request, error) {
	raws, err := spec.sources()
	if err != nil {
		return nil, err
	}
	sources := make([]source, len(raws))
	for i, raw := range raws {
		if err := manifest.Decode(raw, &sources[i]); err != nil {
			return nil, fmt.Errorf("the source: %w", err)
		}
	}
	// Only spec.sources can refer to one another.
	var refs []source
	if len(spec.Sources) > 0 {
		refs = sources
	}
	var requests []Request
	for i, s := range sources {
		if refs != nil && s.Path == "" && s.Chart == "" && s.Ref != "" {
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
	case s.RepoURL == "" || s.Path == "" && s.Chart == "":
		err = errors.New("the source needs repoURL, and path or chart")
	case s.Chart != "" && s.TargetRevision == "":
		err = fmt.Errorf("the chart %s has no targetRevision", s.Chart)
	case s.Chart != "":
		dir = "."
		repository, err = r.Chart(ctx, fetch.Ref{Kind: fetch.Chart, URL: s.RepoURL, Name: s.Chart, Version: s.TargetRevision, LooseTags: true, PassCredentials: s.Helm != nil && s.Helm.PassCredentials})
	case !fs.ValidPath(dir):
		err = fmt.Errorf("the path %s is not within the repository", s.Path)
	default:
		repository, err = r.Git(ctx, s.RepoURL, s.TargetRevision)
	}
	if err != nil {
		return Request{}, err
	}
	return repository.Request(r.Base, dir, map[string]string{
		generators.AppName: name, generators.AppNamespace: spec.Destination.Namespace, generators.ProjectName: spec.Project,
		generators.RepoURL: s.RepoURL, generators.SourcePath: s.Path, generators.TargetRevision: s.TargetRevision,
		generators.KubeVersion: r.Base.Env[generators.KubeVersion], generators.KubeAPIVersions: r.Base.Env[generators.KubeAPIVersions],
	}), nil
}

// configure turns a source's fields into settings.
func (r RepoServer) configure(ctx context.Context, req Request, raw manifest.Map, refs []source) (Request, error) {
	s, err := withOverrides(raw, req.Repository.Files, req.Path, req.AppName())
	if err != nil {
		return req, err
	}
	generator, err := s.nativeType(req.Repository.Files, req.Path)
	if err != nil {
		return req, err
	}
	if s.Helm == nil && s.Kustomize == nil && s.Directory == nil {
		viaPlugin, found, err := r.choosePlugin(ctx, req, s.Plugin)
		if found || err != nil {
			return viaPlugin, err
		}
	}
	if s.Helm != nil && refs != nil {
		req.Extra = map[string][]byte{}
		err = r.resolveRefs(ctx, req, s.Helm, refs)
	}
	req.Native, req.Dialect, req.Env[settings.ParametersVariable] = true, native, s.nativeParameters(generator)
	return req, err
}

// refsDir is where a render finds the files of other sources.
const refsDir = ".argocd-refs"

// resolveRefs points each $ref/path at a copy of that file.
func (r RepoServer) resolveRefs(ctx context.Context, req Request, h *helmSource, sources []source) error {
	var files []string
	for _, entry := range h.ValueFiles {
		names, err := r.resolveRef(ctx, req, entry, sources, h.IgnoreMissingValueFiles)
		if err != nil {
			return fmt.Errorf("helm.valueFiles: %w", err)
		}
		files = append(files, names...)
	}
	h.ValueFiles = files
	for i, p := range h.FileParameters {
		names, err := r.resolveRef(ctx, req, p.Path, sources, false)
		if err != nil {
			return fmt.Errorf("helm.fileParameters: %w", err)
		}
		h.FileParameters[i].Path = names[0]
	}
	return nil
}

var asLiteral = strings.NewReplacer("$", "$$", "*", "_", "?", "_", "[", "_")

func (r RepoServer) resolveRef(ctx context.Context, req Request, entry string, sources []source, mayBeMissing bool) (names []string, err error) {
	first, rest, _ := strings.Cut(entry, "/")
	ref, isRef := strings.CutPrefix(first, "$")
	if !isRef {
		return []string{entry}, nil
	}
	i := slices.IndexFunc(sources, func(s source) bool { return s.Ref == ref })
	if i < 0 || sources[i].Chart != "" {
		return nil, fmt.Errorf("%s: no Git source has the ref %q", entry, ref)
	}
	p, err := r.Git(ctx, sources[i].RepoURL, sources[i].TargetRevision)
	if err != nil {
		return nil, err
	}
	matches, err := p.Files.Glob(".", "/"+generators.NewEnv(req.Env, native).Expand(rest))
	for _, m := range matches {
		if err == nil && m.Kind == repo.File {
			name := asLiteral.Replace(path.Join(refsDir, ref, m.Name))
			req.Extra[strings.ReplaceAll(name, "$$", "$")], err = p.Files.ReadFile(m.Name)
			names = append(names, "/"+name)
		}
	}
	if err == nil && len(names) == 0 && !mayBeMissing {
		err = fmt.Errorf("%s: no such file in %s", entry, fetch.WithoutLogin(sources[i].RepoURL))
	}
	return names, err
}
