package argocd

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/repo"
)

// refsDir is where a render finds the files of other sources.
const refsDir = ".argocd-refs"

// resolveRefs points each $ref/path at a copy of that file.
func (r RepoServer) resolveRefs(ctx context.Context, req *Request, h *helmSource, sources []source) error {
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

func (r RepoServer) resolveRef(ctx context.Context, req *Request, entry string, sources []source, mayBeMissing bool) (names []string, err error) {
	first, rest, _ := strings.Cut(entry, "/")
	ref, isRef := strings.CutPrefix(first, "$")
	if !isRef {
		return []string{entry}, nil
	}
	i := slices.IndexFunc(sources, func(s source) bool { return s.Ref == ref })
	if i < 0 || sources[i].Chart != "" {
		return nil, fmt.Errorf("%s: no Git source has the ref %q", entry, ref)
	}
	p, err := r.At(ctx, sources[i].RepoURL, sources[i].TargetRevision, sources[i].TagPrefix)
	if err != nil {
		return nil, err
	}
	at := Location{RepoURL: sources[i].RepoURL, TargetRevision: sources[i].TargetRevision}
	if err := req.checkRef(p, at); err != nil {
		return nil, fmt.Errorf("%s: %w", entry, err)
	}
	matches, err := p.Files.Glob(".", "/"+generators.NewEnv(req.Render.App.Env, native).Expand(rest))
	for _, m := range matches {
		if err == nil && m.Kind == repo.File {
			name := asLiteral.Replace(path.Join(refsDir, ref, m.Name))
			req.Render.App.ExtraFiles[strings.ReplaceAll(name, "$$", "$")], err = p.Files.ReadFile(m.Name)
			at.Path = m.Name
			names, req.Refs = append(names, "/"+name), append(req.Refs, RefFile{p, at})
		}
	}
	if err == nil && len(names) == 0 && !mayBeMissing {
		err = fmt.Errorf("%s: no such file in %s", entry, fetch.WithoutLogin(sources[i].RepoURL))
	}
	return names, err
}

// checkRef refuses a second revision of one repository, as the repo-server has one checkout of each.
func (req *Request) checkRef(p *Repository, at Location) error {
	sameRepository := func(url string) bool { return giturl.AsArgoCD(url) == giturl.AsArgoCD(at.RepoURL) }
	differsFromSource := sameRepository(req.Render.App.Env[generators.RepoURL]) && p.Revision != req.Repository.Revision
	differsFromRef := func(f RefFile) bool {
		return sameRepository(f.Location.RepoURL) && f.Location.TargetRevision != at.TargetRevision
	}
	if differsFromSource || slices.ContainsFunc(req.Refs, differsFromRef) {
		return errors.New("Argo CD cannot use two revisions of one repository for a source; give them the same targetRevision") //nolint:staticcheck // It is a name.
	}
	return nil
}
