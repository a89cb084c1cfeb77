package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// withSources finds the sources below p. The chain is the directories that lead to it.
func (p part) withSources(ctx context.Context, chain []string) (part, error) {
	if ctx.Err() != nil {
		return p, fmt.Errorf("%s: sources: %w", chain[0], context.Cause(ctx))
	}
	p.markNamed()
	if len(p.settings.Sources) == 0 {
		return p, nil
	}
	if err := p.checkInUse(p.sourcesChoice()); err != nil {
		return p, err
	}
	for i, node := range p.settings.Sources {
		item, err := p.table.ParseSource(node, fmt.Sprintf("%s: sources, item %d", p.origin("sources"), i+1))
		var matches []repo.Match
		if err == nil {
			matches, err = matchSource(p.in, item.Path)
		}
		if err != nil {
			return p, fmt.Errorf("%s: %w", item.Origin, err)
		}
		for _, m := range matches {
			if m.Name != p.in.Dir && slices.Contains(chain, m.Name) {
				return p, fmt.Errorf("%s: the sources form a cycle: %s -> %s", item.Origin, strings.Join(slices.Compact(slices.Clone(chain)), " -> "), m.Name)
			}
			source, err := newSource(p.in, item, m)
			if err == nil {
				source, err = source.withSources(ctx, append(slices.Clip(chain), source.in.Dir))
			}
			if err != nil {
				return p, err
			}
			p.sources = append(p.sources, source)
		}
	}
	return p, nil
}

func isGlob(pattern string) bool { return repo.IsGlob(pattern) || strings.Contains(pattern, "{") }

// matchSource returns an item's files, and its directories with links resolved.
func matchSource(in *generators.Input, pattern string) (matches []repo.Match, err error) {
	switch {
	case strings.Contains(pattern, "://"):
		err = errors.New("path must be in the repository; for a remote chart, set helm.repoURL")
	case isGlob(pattern):
		matches, err = in.Repo.Glob(in.Dir, pattern)
	default:
		matches = []repo.Match{{Name: in.Path(pattern)}}
	}
	if err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(m repo.Match) bool { return m.Kind == repo.File && !generators.IsManifestName(m.Name) })
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s matches no directory or manifest", in.Path(pattern))
	}
	for i, m := range matches {
		resolved, info, err := in.Repo.Resolve(m.Name)
		if err != nil {
			return nil, err
		}
		matches[i].Kind = info.Kind
		if info.Kind == repo.Dir {
			matches[i].Name = resolved
		}
	}
	return matches, nil
}

// newSource makes a part of one match. The item's settings lie over those of the
// directory, unless that is the one whose settings list the item.
func newSource(parent *generators.Input, item settings.Source, m repo.Match) (p part, err error) {
	p = newPart(parent.At(parent.Repo, m.Name))
	p.title, p.item = "source "+m.Name, item
	var own []settings.Assignment
	switch {
	case m.Kind != repo.Dir:
		p.in.File = m.Name
		p.in.Dir, _, err = parent.Repo.Resolve(path.Dir(m.Name))
		if i := slices.IndexFunc(item.Settings, func(a settings.Assignment) bool { return a.Name == "generator" || a.Name == "sources" }); i >= 0 {
			err = p.notForOneFile(item.Settings[i].Name)
		}
	case m.Name == parent.Dir:
		p.title = item.Origin // Several may share the directory.
	default:
		own, err = p.readFile()
	}
	if err != nil {
		return p, err
	}
	return p.with(append(own, item.Settings...))
}

func (p part) notForOneFile(setting string) error {
	return fmt.Errorf("%s: %s has no effect, as %s is a single file; remove it", p.item.Origin, setting, p.in.File)
}
