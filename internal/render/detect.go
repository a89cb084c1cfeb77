package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/settings"
)

// choice is how a part is generated. It has no generator if the part is made of sources.
type choice struct {
	spec      generators.Spec
	generator generators.Generator
	generators.Description
	// why is the rule that matched.
	why string
}

// detect chooses the generator of p and of each source below it, and refuses
// settings that would be ignored.
func detect(p part, app *settings.App) (_ part, err error) {
	p.choice, err = choose(p)
	if len(p.foreign) > 0 && !p.choice.spec.OwnParameters {
		err = p.refuseForeign()
	}
	if err != nil {
		return p, err
	}
	if err := errors.Join(p.checkInUse(p.choice), p.checkAgainst(app)); err != nil {
		return p, err
	}
	var kept []part
	used := map[string]bool{}
	for _, source := range p.sources {
		if source.in.File != "" && isGlob(source.item.Path) && p.in.IsNamed(source.in.File) {
			continue
		}
		source, err = detect(source, app)
		if err != nil {
			return p, err
		}
		kept, used[source.item.Origin] = append(kept, source), true
	}
	for _, source := range p.sources {
		if !used[source.item.Origin] {
			return p, fmt.Errorf("%s: %s matches only patches and values files", source.item.Origin, source.item.Path)
		}
	}
	p.sources = kept
	return p, nil
}

// choose asks the generators in the order of their list, for the strongest evidence first.
func choose(p part) (choice, error) {
	if len(p.settings.Sources) > 0 {
		return p.sourcesChoice(), nil
	}
	if i := slices.IndexFunc(all.Generators, func(s generators.Spec) bool { return s.Name == p.settings.Generator }); i >= 0 {
		return p.choiceOf(i, "generator is set"), nil
	}
	for evidence := generators.Request; evidence <= generators.NothingElse; evidence++ {
		if evidence != generators.Request && p.in.File != "" {
			break
		}
		for i, g := range p.in.Generators {
			detector, ok := g.(generators.Detector)
			if !ok {
				continue
			}
			why, err := detector.Detect(p.in, evidence)
			if why != "" || err != nil {
				return p.choiceOf(i, why), err
			}
		}
	}
	return choice{}, fmt.Errorf("%s: no generator takes it; set generator", cmp.Or(p.in.File, p.in.Dir))
}

func (p part) choiceOf(i int, why string) choice {
	c := choice{spec: all.Generators[i], generator: p.in.Generators[i], why: why}
	if describer, ok := c.generator.(generators.Describer); ok {
		c.Description = describer.Describe(p.in)
	}
	c.Title = cmp.Or(c.Title, c.spec.Name)
	if c.Takes == nil {
		c.Takes = generators.Taking(append([]string{c.spec.Name}, c.spec.AlsoTakes...)...)
	}
	return c
}

func (p part) sourcesChoice() choice {
	inherited := func(name string) bool { return p.table.Find(name).Inherited }
	return choice{why: "sources is set", Description: generators.Description{Title: "sources", Takes: inherited}}
}

// uses reports whether a setting has any effect under this choice.
func (c choice) uses(name string) bool {
	if settings.Group(name) == "" {
		return c.generator != nil || name != "generator"
	}
	return c.Takes(name)
}

func (p part) checkInUse(c choice) error {
	byName := func(a, b settings.Assignment) int { return strings.Compare(a.Name, b.Name) }
	for _, a := range slices.SortedFunc(slices.Values(p.in.Given), byName) {
		switch {
		case p.in.File != "" && settings.Group(a.Name) == c.spec.Name:
			return p.notForOneFile(a.Name)
		case c.uses(a.Name), a.Name == "generator" && p.settings.Generator == "":
		case c.generator == nil:
			return fmt.Errorf("%s: %s has no effect beside sources; move it into the source that it is for", p.origin(a.Name), a.Name)
		default:
			valid := slices.DeleteFunc(slices.Clone(p.table), func(s settings.Setting) bool { return !c.uses(s.Name) })
			return fmt.Errorf("%s: %s has no effect, as this app uses the %s generator; remove it, or set generator. The nearest valid setting is %s",
				p.origin(a.Name), a.Name, c.Title, valid.Nearest(a.Name))
		}
	}
	return nil
}

// checkAgainst refuses a source's request for what only the whole app can have.
func (p part) checkAgainst(app *settings.App) error {
	var name string
	switch s := p.settings; {
	case s.Strict && !app.Strict:
		name = "strict"
	case s.PinDigests && !app.PinDigests:
		name = "pinDigests"
	case slices.ContainsFunc(s.Filters, func(filter string) bool { return !slices.Contains(app.Filters, filter) }):
		name = "filters"
	default:
		return nil
	}
	return fmt.Errorf("%s: %s applies to a whole app, not to one source; set it beside sources", p.origin(name), name)
}
