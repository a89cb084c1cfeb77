package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// LoadBoth renders the apps at a revision and in the working tree. It hides the secrets
// of either side in both fleets, so the fleets can be compared with each other.
func (l *Loader) LoadBoth(ctx context.Context, revision string) (before, after *Fleet, err error) {
	sides, err := l.walkBoth(ctx, revision)
	if err != nil {
		return nil, nil, err
	}
	secrets := secretsOf(sides.before, sides.after)
	before, after = l.seal(sides.before, secrets), l.seal(sides.after, secrets)
	after.Warnings = secrets.hideEach(l.unexamined(sides))
	l.addSecondRenders(ctx, before, after)
	return before, after, nil
}

// bothSides is the apps at a revision and in the working tree.
type bothSides struct {
	before, after *side
	// changed lists the paths that may differ between the sides.
	changed []string
}

func (b bothSides) top() nodes { return slices.Concat(b.after.top, b.before.top) }

func (l *Loader) walkBoth(ctx context.Context, revision string) (b bothSides, err error) {
	commit, err := l.sources.Commit(revision)
	if err != nil {
		return b, err
	}
	var listing sync.WaitGroup
	var listErr error
	listing.Go(func() { b.changed, listErr = l.sources.ChangedSince(commit) })
	b.after, err = l.walk(ctx, l.sources.WorkingTree(), walkOptions{})
	listing.Wait()
	if err != nil {
		return b, err
	}
	if listErr != nil {
		return b, listErr
	}

	l.memo.setChanged(b.changed)
	checkout, err := l.sources.At(ctx, commit)
	if err == nil {
		// A file that has not changed holds apps on both sides or on neither.
		candidates := append([]string{}, b.changed...)
		b.before, err = l.walk(ctx, checkout, walkOptions{candidates: append(candidates, b.after.searched...)})
	}
	switch {
	case ctx.Err() != nil:
		return b, context.Cause(ctx)
	case err != nil:
		return b, fmt.Errorf("at %s: %w", revision, err)
	case len(b.top()) == 0:
		return b, errors.New("--app holds no Application or ApplicationSet, on either side")
	}
	return b, l.checkOnly(b.top())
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
		if !app.node.output.isVolatile() || !app.Selected || app.Outcome.Status != Rendered {
			continue
		}
		differs := func(old *App) bool { return !old.Output.Equal(app.Output) }
		if earlier[app.ID] == nil || slices.ContainsFunc(earlier[app.ID], differs) {
			apps = append(apps, app)
		}
	}
	l.inParallel(len(apps), func(i int) {
		app := apps[i]
		again, err := l.renderAgain(ctx, app.node, nil)
		if err != nil {
			app.SecondRender.Error = app.Output.secrets.hide(err.Error())
			return
		}
		app.SecondRender.Output = app.Output
		app.SecondRender.Output.manifests = again.manifests
	})
}
