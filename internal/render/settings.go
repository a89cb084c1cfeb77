package render

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// part is the app, or one of its sources.
type part struct {
	// title names a source in errors.
	title string
	in    *generators.Input
	// item is the entry of sources that it comes from.
	item     settings.Source
	table    settings.Table
	settings *settings.App
	// named holds the paths of patches and values files, as they were written.
	named map[string]bool
	// foreign holds the parameters that are no settings, which only some generators take.
	foreign []settings.Assignment
	sources []part
	// choice is made by detect.
	choice choice
}

// newPart returns a part with no settings given. It takes over in.
func newPart(in *generators.Input) part {
	p := part{in: in, settings: &settings.App{Cache: true}, named: map[string]bool{}}
	in.Generators, in.Given = nil, nil
	var names []string
	for _, spec := range all.Generators {
		g := spec.New()
		names, in.Generators = append(names, spec.Name), append(in.Generators, g)
		p.table = append(p.table, g.Settings()...)
	}
	slices.Sort(names)
	p.table = append(p.settings.Settings(names...), p.table...)
	return p
}

// Settings returns every setting, the generators' in the order of their list.
func Settings() settings.Table { return newPart(&generators.Input{}).table }

// flat returns the part and all below it.
func (p part) flat() []part {
	parts := []part{p}
	for _, source := range p.sources {
		parts = append(parts, source.flat()...)
	}
	return parts
}

// readSettings reads those of the app and of all its sources before anything is
// generated, so that a file which one part's settings name is no manifest to any other.
func readSettings(ctx context.Context, in *generators.Input, layers settings.Layers) (part, error) {
	app, err := newPart(in.At(in.Repo, in.Dir)).withLayers(layers)
	if err != nil {
		return app, err
	}
	app.in.Filtered = len(app.settings.Filters) > 0
	app, err = app.withSources(ctx, []string{in.Dir})
	if slices.ContainsFunc(app.flat(), func(p part) bool { return !p.settings.Cache }) {
		in.Remote.Afresh.Store(true)
	}
	return app, err
}

// withLayers applies the plugin's defaults, the settings file, and then the request's layers.
func (p part) withLayers(layers settings.Layers) (part, error) {
	defaults, defaultsErr := p.table.FromParams(p.in.Parser, "the plugin "+p.in.Plugin.Name, layers.Defaults)
	file, fileErr := p.readFile()
	more, err := p.table.FromLayers(p.in.Parser, layers)
	if err := cmp.Or(defaultsErr, fileErr, err); err != nil {
		return p, err
	}
	return p.with(slices.Concat(defaults, file, more))
}

// with applies assignments, from the weakest to the strongest.
func (p part) with(assignments []settings.Assignment) (part, error) {
	for _, a := range assignments {
		a, given, err := p.table.Apply(a)
		if err != nil && a.Origin == settings.ParametersOrigin && !settings.IsName(a.Name) {
			p.foreign = append(p.foreign, a)
			continue
		}
		if err != nil {
			return p, err
		}
		if given {
			p.in.Given = append(p.in.Given, a)
			p.noteNamed(settings.Group(a.Name))
		}
	}
	for _, g := range p.in.Generators {
		if preparer, ok := g.(generators.Preparer); ok {
			preparer.Prepare(p.in)
		}
	}
	return p, nil
}

// noteNamed runs after each assignment, as a patch file is no manifest even
// after a stronger layer has replaced the list that named it.
func (p part) noteNamed(group string) {
	names := settings.PatchFiles(p.settings.Patches)
	for i, spec := range all.Generators {
		namer, ok := p.in.Generators[i].(generators.FileNamer)
		if ok && (spec.Name == group || spec.Name == p.settings.Generator) {
			names = append(names, namer.NamedFiles()...)
		}
	}
	for _, name := range names {
		p.named[name] = true
	}
}

// markNamed adds those files to in.Named. Whatever reads one reports its problems.
func (p part) markNamed() {
	for name := range p.named {
		name = p.in.Env.Expand(name)
		if name == "" || strings.Contains(name, "://") {
			continue
		}
		matches := []repo.Match{{Name: p.in.Path(name)}}
		if repo.IsGlob(name) {
			more, _ := p.in.Repo.Glob(p.in.Dir, name)
			matches = append(matches, more...)
		}
		for _, m := range matches {
			if resolved, _, err := p.in.Repo.Resolve(m.Name); err == nil {
				p.in.Named[resolved] = true
			}
		}
	}
}

// origin says where a setting was given last.
func (p part) origin(name string) (origin string) {
	for _, a := range p.in.Given {
		if a.Name == name {
			origin = a.Origin
		}
	}
	return origin
}

// The first is surely meant as the settings file. The second may be a spare copy.
var (
	misnamedSettings = regexp.MustCompile(`(?i)^\.?slipway\.ya?ml$`)
	nearlySettings   = regexp.MustCompile(`(?i)^\.?slipway\.(ya?ml(\.txt|\s+)|ymal|yam)$`)
)

func (p part) readFile() ([]settings.Assignment, error) {
	if p.in.NoSettingsFile {
		return nil, nil
	}
	entries, err := p.in.Repo.ReadDir(p.in.Dir)
	if slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Name == generators.SettingsFile }) {
		name := p.in.Path(generators.SettingsFile)
		data, err := p.in.Repo.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return p.table.FromFile(p.in.Parser, name, data)
	}
	for _, e := range entries {
		const advice = "%s: settings are read only from %s; rename the file"
		if misnamedSettings.MatchString(e.Name) {
			return nil, fmt.Errorf(advice, p.in.Path(e.Name), generators.SettingsFile)
		}
		if nearlySettings.MatchString(e.Name) {
			p.in.Warnf(advice, p.in.Path(e.Name), generators.SettingsFile)
		}
	}
	return nil, err
}
