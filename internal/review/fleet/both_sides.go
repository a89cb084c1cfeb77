package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/render"
)

// LoadBoth renders the apps at a revision and in the working tree, so that the fleets can be compared with each other.
func (l *Loader) LoadBoth(ctx context.Context, revision string) (before, after *Fleet, err error) {
	sides, err := l.walkBoth(ctx, revision)
	if err != nil {
		return nil, nil, err
	}
	account := l.accountFor(sides)
	l.hideInlineSecrets(ctx, sides)
	scopes := scopesOf(sides.before, sides.after)
	before, after = l.seal(sides.before, scopes), l.seal(sides.after, scopes)
	after.ChangedFiles, after.UnclearFiles = account.files, account.unclear
	after.Warnings = append(after.Warnings, l.rootsOutsideCheckout()...)
	after.Assumptions = slices.Concat(assumedObjects(sides), assumedHelm(sides), assumedPlugins(sides))
	l.addSecondRenders(ctx, before, after)
	return before, after, context.Cause(ctx)
}

// bothSides is the apps at a revision and in the working tree.
type bothSides struct {
	before, after *side
	// changed lists the paths that may differ between the sides.
	changed []string
}

func (b bothSides) top() nodes { return slices.Concat(b.after.top, b.before.top) }

func (b bothSides) each() []*side { return []*side{b.after, b.before} }

func (l *Loader) walkBoth(ctx context.Context, revision string) (b bothSides, err error) {
	commit, err := l.sources.Commit(revision)
	if err != nil {
		return b, err
	}
	given, err := l.readWorkingInputs(ctx)
	if err != nil {
		return b, err
	}
	var listing sync.WaitGroup
	var listErr error
	listing.Go(func() { b.changed, listErr = l.sources.ChangedSince(commit) })
	b.after, err = l.walk(ctx, l.sources.WorkingTree(), walkOptions{given: given})
	listing.Wait()
	if err := errors.Join(err, listErr); err != nil {
		return b, err
	}

	l.memo.setChanged(b.changed)
	l.noteSide(b.after)
	b.before, err = l.walkEarlier(ctx, commit, b)
	if err == nil {
		l.noteSide(b.before)
	}
	if err == nil && (l.mustWalkAgain(b.after) || b.after.helm == "" && b.before.helm != "") {
		b.after, err = l.walk(ctx, l.sources.WorkingTree(), walkOptions{given: given, helm: cmp.Or(b.after.helm, b.before.helm)})
	}
	if err == nil {
		if remaining, anyRemoved := withoutRemoved(b); anyRemoved {
			b.after, err = l.walk(ctx, l.sources.WorkingTree(), walkOptions{given: remaining, helm: b.after.helm})
		}
	}
	switch {
	case ctx.Err() != nil:
		return b, context.Cause(ctx)
	case err != nil:
		return b, fmt.Errorf("at %s: %w", revision, err)
	case len(b.top()) == 0:
		return b, errors.New("--app holds no Application or ApplicationSet, on either side")
	}
	return b, l.options.Choice.check(b.top())
}

func (l *Loader) walkEarlier(ctx context.Context, commit string, b bothSides) (*side, error) {
	checkout, err := l.sources.At(ctx, commit)
	if err != nil {
		return nil, err
	}
	// A file that has not changed holds apps on both sides or on neither, unless it imports a file that has.
	candidates := append([]string{}, b.changed...)
	candidates = append(candidates, b.after.roots.jsonnet...)
	options := walkOptions{candidates: append(candidates, b.after.roots.searched...), helm: b.after.helm}
	var inputErr error
	options.given, inputErr = l.options.Inputs.read(checkout.Tree, false)
	if inputErr != nil {
		options.given = b.after.given // The change repairs an input, and only the repaired version says anything.
	}
	s, err := l.walk(ctx, checkout, options)
	if err == nil && inputErr != nil {
		flag, _, _ := strings.Cut(inputErr.Error(), ": ")
		s.top = append(s.top, brokenFile(flag, inputErr))
	}
	return s, err
}

func (l *Loader) rootsOutsideCheckout() (warnings []string) {
	for _, root := range l.options.Roots {
		if root.Path == "" {
			warnings = append(warnings, root.Label+" has no earlier side, so changes to its own Applications are not shown; "+
				"give --app a file or directory that Git tracks")
		}
	}
	return warnings
}

// assumedHelm names the version of Helm, if Argo CD's is unknown and the change touches a chart of a native source.
func assumedHelm(b bothSides) []string {
	if b.after.helm != "" {
		return nil
	}
	unchanged := map[*render.Result]bool{}
	for n := range b.before.top.all() {
		for _, result := range n.actual.results {
			unchanged[result] = true
		}
	}
	for n := range b.after.top.all() {
		for i, result := range n.actual.results {
			if n.actual.requests[i].Native && result.UsedHelm() && !unchanged[result] {
				return []string{"Argo CD's version is unknown, so charts were rendered with Helm 4, as in Argo CD 3.5 and later; " +
					"for an older Argo CD, set SLIPWAY_HELM_VERSION=v3, or give its version in .slipway/"}
			}
		}
	}
	return nil
}

// addSecondRenders renders again each selected app that has changed, and that could
// differ on every render. The comparison can then tell random fields from real changes.
func (l *Loader) addSecondRenders(ctx context.Context, before, after *Fleet) {
	earlier := map[string][]*App{}
	for app := range before.Apps.All() {
		earlier[app.ID] = append(earlier[app.ID], app)
	}
	var apps []*App
	for app := range after.Apps.All() {
		if !app.node.actual.isVolatile() || !app.Selected || app.Outcome.Status != Rendered {
			continue
		}
		differs := func(old *App) bool { return !old.Output.Equal(app.Output) }
		if earlier[app.ID] == nil || slices.ContainsFunc(earlier[app.ID], differs) {
			apps = append(apps, app)
		}
	}
	l.inParallel(len(apps), func(i int) {
		app := apps[i]
		again := l.renderAgain(ctx, app.node, nil)
		app.SecondRender = SecondRender{Output: app.Output, Error: l.maskedError(app.node, again)}
		app.SecondRender.Output.entries = l.maskedOutput(app.node, again)
	})
}
