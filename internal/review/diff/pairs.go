package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

// pair is one app on both sides. It is nil on a side where it does not exist.
type pair struct {
	before, after *fleet.App
	// name tells the app from others of the same name, and parentName is the name of its parent's pair.
	name, parentName string
}

// sides returns the app on each side where it exists, the working tree's first.
func (p *pair) sides() []*fleet.App {
	return slices.DeleteFunc([]*fleet.App{p.after, p.before}, func(app *fleet.App) bool { return app == nil })
}

func (p *pair) latest() *fleet.App { return cmp.Or(p.after, p.before) }

func (p *pair) anySide(matches func(*fleet.App) bool) bool {
	return slices.ContainsFunc(p.sides(), matches)
}

// failed reports whether the app could not be rendered on one side or on both.
func (p *pair) failed() bool {
	return p.anySide(func(app *fleet.App) bool {
		return app.Outcome.Status != fleet.Rendered && app.Outcome.Status != fleet.LeftOut
	})
}

func (p *pair) isSelected() bool { return p.anySide(func(app *fleet.App) bool { return app.Selected }) }

// isReported is also true for a parent that was not rendered, because it may be the parent of a selected app.
func (p *pair) isReported() bool {
	isParent := p.anySide(func(app *fleet.App) bool { return len(app.Children) > 0 })
	return p.isSelected() || isParent && p.failed()
}

// pairApps returns the apps of the working tree, parents first, and then those that only the earlier side has.
func pairApps(before, after *fleet.Fleet) []*pair {
	pairs := match(before.Apps, after.Apps)
	pairOf := map[*fleet.App]*pair{}
	sameName := map[string]int{}
	for _, p := range pairs {
		for _, app := range p.sides() {
			pairOf[app] = p
		}
		sameName[p.latest().String()]++
	}
	taken := map[string]bool{}
	for _, p := range pairs {
		app := p.latest()
		if parent := pairOf[app.Origin.Parent]; parent != nil {
			p.parentName = parent.name
		}
		p.name = app.String()
		if sameName[p.name] > 1 {
			p.name += " in " + cmp.Or(app.Origin.File, p.parentName)
		}
		if taken[p.name] {
			p.name += " for " + app.Namespace
		}
		for plain, n := p.name, 2; taken[p.name]; n++ {
			p.name = fmt.Sprintf("%s #%d", plain, n) // Hidden names are all alike.
		}
		taken[p.name] = true
	}
	return pairs
}

// match pairs apps by their ID. Among apps with the same ID, it first pairs those with the same origin.
func match(before, after fleet.Apps) (pairs []*pair) {
	unmatched := map[string][]*fleet.App{}
	for app := range before.All() {
		unmatched[app.ID] = append(unmatched[app.ID], app)
	}
	take := func(id string, fits func(*fleet.App) bool) *fleet.App {
		i := slices.IndexFunc(unmatched[id], fits)
		if i < 0 {
			return nil
		}
		app := unmatched[id][i]
		unmatched[id] = slices.Delete(unmatched[id], i, i+1)
		return app
	}
	for app := range after.All() {
		sameOrigin := func(old *fleet.App) bool { return old.Origin.Chain == app.Origin.Chain }
		pairs = append(pairs, &pair{before: take(app.ID, sameOrigin), after: app})
	}
	for _, p := range pairs {
		if p.before == nil {
			p.before = take(p.after.ID, func(*fleet.App) bool { return true })
		}
	}
	var rest []*fleet.App
	for app := range before.All() {
		if slices.Contains(unmatched[app.ID], app) {
			rest = append(rest, app)
		}
	}
	// An app whose name is unknown gets another ID with each new ciphertext.
	for _, p := range pairs {
		if p.before != nil || !strings.Contains(p.after.Name, mask.Unknown) {
			continue
		}
		if i := slices.IndexFunc(rest, func(old *fleet.App) bool { return old.String() == p.after.String() }); i >= 0 {
			p.before = rest[i]
			rest = slices.Delete(rest, i, i+1)
		}
	}
	for _, app := range rest {
		pairs = append(pairs, &pair{before: app})
	}
	return pairs
}
