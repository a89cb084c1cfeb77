package plugin

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/internal/repo"
)

// part is the app, or one of its sources, ready to be generated.
type part struct {
	// title names a source in errors.
	title    string
	in       *generators.Input
	settings *settings
	choice   choice
	sources  []*part
	// item is the entry of sources that it comes from.
	item *sourceItem
}

// all yields the part and all below it.
func (p *part) all(yield func(*part) bool) { p.walk(yield) }

func (p *part) walk(yield func(*part) bool) bool {
	return yield(p) && !slices.ContainsFunc(p.sources, func(source *part) bool { return !source.walk(yield) })
}

// plan works out all the parts before any is generated, so that a file which
// one part's settings name is no manifest to any other.
func plan(ctx context.Context, in *generators.Input, s *settings) (*part, error) {
	app := &part{in: in.At(in.Repo, in.Dir), settings: s}
	app.in.Named = map[string]bool{}
	if err := app.expand(ctx, []string{in.Dir}); err != nil {
		return nil, err
	}
	return app, app.choose(s)
}

// expand finds the sources below p. The chain is the directories that lead to it.
func (p *part) expand(ctx context.Context, chain []string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: sources: %w", chain[0], context.Cause(ctx))
	}
	p.settings.markNamed(p.in)
	p.settings.chooseHelm(p.in)
	if len(p.settings.sources) == 0 {
		return nil
	}
	if err := p.settings.checkInUse(choice{name: useSources}); err != nil {
		return err
	}
	for i, node := range p.settings.sources {
		item, err := parseSource(node, fmt.Sprintf("%s: sources, item %d", p.settings.origins[useSources], i+1))
		if err != nil {
			return err
		}
		matches, err := item.matches(p.in)
		if err != nil {
			return fmt.Errorf("%s: %w", item.origin, err)
		}
		for _, m := range matches {
			if m.Name != p.in.Dir && slices.Contains(chain, m.Name) {
				return fmt.Errorf("%s: the sources form a cycle: %s -> %s", item.origin, strings.Join(slices.Compact(slices.Clone(chain)), " -> "), m.Name)
			}
			source, err := item.part(p.in, m)
			if err != nil {
				return err
			}
			if m.Name == p.in.Dir {
				source.title = item.origin // Several may share the directory.
			}
			if err := source.expand(ctx, append(slices.Clip(chain), source.in.Dir)); err != nil {
				return err
			}
			p.sources = append(p.sources, source)
		}
	}
	return nil
}

// choose settles each part's generator, once all the named files are known.
func (p *part) choose(app *settings) (err error) {
	if p.choice.name == "" {
		if p.choice, err = detect(p.in, p.settings); err != nil {
			return err
		}
	}
	if err := errors.Join(p.settings.checkInUse(p.choice), p.settings.checkAgainst(app)); err != nil {
		return err
	}
	items := map[*sourceItem]bool{}
	var kept []*part
	for _, source := range p.sources {
		if file := source.settings.directory.File; file == "" || !source.item.isGlob() || !p.in.IsNamed(file) {
			kept, items[source.item] = append(kept, source), true
			if err := source.choose(app); err != nil {
				return err
			}
		}
	}
	for _, source := range p.sources {
		if !items[source.item] {
			return fmt.Errorf("%s: %s matches only patches and values files", source.item.origin, source.item.path)
		}
	}
	p.sources = kept
	return nil
}

// checkAgainst refuses a source's request for what only the whole app can have.
func (s *settings) checkAgainst(app *settings) error {
	var name string
	switch {
	case s.strict && !app.strict:
		name = "strict"
	case s.pinDigests && !app.pinDigests:
		name = "pinDigests"
	case slices.ContainsFunc(s.filters, func(filter string) bool { return !slices.Contains(app.filters, filter) }):
		name = "filters"
	default:
		return nil
	}
	return fmt.Errorf("%s: %s applies to a whole app, not to one source; set it beside sources", s.origins[name], name)
}

// sourceItem is an entry of sources.
type sourceItem struct {
	path, origin string
	assignments  []assignment
}

// mapText tells an item given as YAML text from one that is only a path.
var mapText = regexp.MustCompile(`:\s|":|^\{\}$`)

func parseSource(n *yaml.Node, origin string) (_ *sourceItem, err error) {
	item := &sourceItem{path: ".", origin: origin}
	if isNull(n) || n.Kind == yaml.ScalarNode && n.Value == "" {
		return nil, fmt.Errorf("%s: is empty; give a path, or settings", origin)
	}
	if n.Kind == yaml.ScalarNode && !mapText.MatchString(n.Value) {
		item.path = n.Value
		return item, nil
	}
	if n, err = mapping(n); err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	for _, a := range flatten("", "", n) {
		a.origin = origin
		switch {
		case slices.ContainsFunc(item.assignments, func(b assignment) bool { return a.name == b.name }):
			return nil, fmt.Errorf("%s: %s is set twice; remove one", origin, a.name)
		case a.name != "path":
			item.assignments = append(item.assignments, a)
		case a.value.Kind != yaml.ScalarNode || isNull(a.value) || a.value.Value == "":
			return nil, fmt.Errorf("%s: path must be one directory, file or glob", origin)
		default:
			item.path = a.value.Value
		}
	}
	return item, nil
}

func (item *sourceItem) isGlob() bool {
	return repo.IsGlob(item.path) || strings.Contains(item.path, "{")
}

// matches returns the item's files, and its directories with links resolved.
func (item *sourceItem) matches(in *generators.Input) (matches []repo.Match, err error) {
	if strings.Contains(item.path, "://") {
		return nil, errors.New("path must be in the repository; for a remote chart, set helm.repoURL")
	}
	if !item.isGlob() {
		matches = []repo.Match{{Name: in.Path(item.path)}}
	} else if matches, err = in.Repo.Glob(in.Dir, item.path); err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(m repo.Match) bool { return m.Kind == repo.File && !directory.Reads(m.Name) })
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s matches no directory or manifest", in.Path(item.path))
	}
	for i, m := range matches {
		resolved, info, err := in.Repo.Resolve(m.Name)
		if err != nil {
			return nil, err
		}
		if matches[i].Kind = info.Kind; info.Kind == repo.Dir {
			matches[i].Name = resolved
		}
	}
	return matches, nil
}

// part makes a source of one match. The item's settings lie over those of the
// directory, unless that is the one whose settings list the item.
func (item *sourceItem) part(parent *generators.Input, m repo.Match) (p *part, err error) {
	p = &part{title: "source " + m.Name, in: parent.At(parent.Repo, m.Name), item: item}
	var own []assignment
	if m.Kind == repo.Dir && m.Name != parent.Dir {
		if own, err = fromFile(p.in); err != nil {
			return nil, err
		}
	}
	if p.settings, err = newSettings(slices.Concat(own, item.assignments)); err != nil || m.Kind == repo.Dir {
		return p, err
	}
	for _, a := range item.assignments {
		if a.name == "generator" || a.name == useSources || lookup(a.asClusterVariable().name).group() == useDirectory {
			return nil, fmt.Errorf("%s: %s has no effect, as %s is a single file; remove it", item.origin, a.name, m.Name)
		}
	}
	p.choice, p.settings.directory.File = choice{name: useDirectory}, m.Name
	p.in.Dir, _, err = parent.Repo.Resolve(path.Dir(m.Name))
	return p, err
}
