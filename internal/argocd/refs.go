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

// refEntry is an entry of valueFiles or fileParameters, with its $ref resolved.
type refEntry struct {
	// names are what the render gets in place of the entry.
	names []string
	// isExpanded means that the names are the matches of a glob.
	isExpanded bool
}

// refResolver resolves the entries of one source.
type refResolver struct {
	server  RepoServer
	req     *Request
	sources []source
	// hasOwnFiles means that the source also lists values files with no $ref.
	hasOwnFiles bool
}

// resolveRefs points each $ref/path at that file.
func (r RepoServer) resolveRefs(ctx context.Context, req *Request, h *helmSource, sources []source) error {
	hasNoRef := func(text string) bool { return !strings.HasPrefix(text, "$") }
	resolver := refResolver{server: r, req: req, sources: sources, hasOwnFiles: slices.ContainsFunc(h.ValueFiles, hasNoRef)}
	var entries []refEntry
	for _, text := range h.ValueFiles {
		entry, err := resolver.resolve(ctx, text, h.IgnoreMissingValueFiles)
		if err != nil {
			return fmt.Errorf("helm.valueFiles: %w", err)
		}
		entries = append(entries, entry)
	}
	h.ValueFiles = inOrder(entries)
	for i, p := range h.FileParameters {
		entry, err := resolver.resolve(ctx, p.Path, false)
		if err != nil {
			return fmt.Errorf("helm.fileParameters: %w", err)
		}
		h.FileParameters[i].Path = entry.names[0]
	}
	return nil
}

// inOrder lists the entries' files. A file that an entry names outright keeps that entry's position, and is left out of every glob.
func inOrder(entries []refEntry) (files []string) {
	named := map[string]bool{}
	for _, entry := range entries {
		for _, name := range entry.names {
			named[name] = named[name] || !entry.isExpanded
		}
	}
	for _, entry := range entries {
		for _, name := range entry.names {
			if !entry.isExpanded || !named[name] {
				files = append(files, name)
			}
		}
	}
	return files
}

var asLiteral = strings.NewReplacer("$", "$$", "*", "_", "?", "_", "[", "_")

func (r refResolver) resolve(ctx context.Context, text string, mayBeMissing bool) (refEntry, error) {
	req, sources := r.req, r.sources
	first, rest, _ := strings.Cut(text, "/")
	ref, isRef := strings.CutPrefix(first, "$")
	if !isRef {
		return refEntry{names: []string{text}}, nil
	}
	i := slices.IndexFunc(sources, func(s source) bool { return s.Ref == ref })
	if i < 0 || ref == "" || sources[i].Chart != "" {
		return refEntry{}, fmt.Errorf("%s: no Git source has the ref %q", text, ref)
	}
	p, err := r.server.repositoryOf(ctx, sources[i], sources[i].TagPrefix)
	if err != nil {
		return refEntry{}, err
	}
	at := Location{RepoURL: sources[i].RepoURL, TargetRevision: sources[i].TargetRevision}
	if err := req.checkRef(p, at); err != nil {
		return refEntry{}, fmt.Errorf("%s: %w", text, err)
	}
	pattern := "/" + generators.NewEnv(req.Render.App.Env, native).Expand(rest)
	matches, err := p.Files.Glob(".", pattern)
	if err != nil {
		return refEntry{}, err
	}
	matches = slices.DeleteFunc(matches, func(m repo.Match) bool { return m.Kind != repo.File })
	if len(matches) == 0 && !mayBeMissing {
		return refEntry{}, fmt.Errorf("%s: no such file in %s", text, fetch.WithoutLogin(at.RepoURL))
	}
	for _, m := range matches {
		at.Path = m.Name
		req.Refs = append(req.Refs, RefFile{p, at})
	}

	// The repo-server has one checkout of each repository, and uses a file once, however the entries spell it.
	// So a file that the source may also list as its own is not copied, and the refs to one repository share their copies.
	if r.hasOwnFiles && p == req.Repository && sameInArgoCD(req.Render.App.Env[generators.RepoURL], at.RepoURL) {
		return refEntry{names: []string{"/" + rest}}, nil
	}
	firstRef := slices.IndexFunc(sources, func(s source) bool { return s.Ref != "" && sameInArgoCD(s.RepoURL, at.RepoURL) })
	entry := refEntry{isExpanded: repo.IsGlob(pattern)}
	for _, m := range matches {
		name := asLiteral.Replace(path.Join(refsDir, sources[firstRef].Ref, m.Name))
		req.Render.App.ExtraFiles[strings.ReplaceAll(name, "$$", "$")], err = p.Files.ReadFile(m.Name)
		if err != nil {
			return refEntry{}, err
		}
		entry.names = append(entry.names, "/"+name)
	}
	return entry, nil
}

func sameInArgoCD(a, b string) bool { return giturl.AsArgoCD(a) == giturl.AsArgoCD(b) }

// checkRef refuses a second revision of one repository, as the repo-server has one checkout of each.
func (req *Request) checkRef(p *Repository, at Location) error {
	sameRepository := func(url string) bool { return sameInArgoCD(url, at.RepoURL) }
	differsFromSource := sameRepository(req.Render.App.Env[generators.RepoURL]) && p.Revision != req.Repository.Revision
	differsFromRef := func(f RefFile) bool {
		return sameRepository(f.Location.RepoURL) && f.Location.TargetRevision != at.TargetRevision
	}
	if differsFromSource || slices.ContainsFunc(req.Refs, differsFromRef) {
		return errors.New("Argo CD cannot use two revisions of one repository for a source; give them the same targetRevision") //nolint:staticcheck // It is a name.
	}
	return nil
}
