package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/git"
)

// comparison is the apps at a revision, and in the working tree.
type comparison struct {
	*Session
	before, after *walk
	// changed lists the paths that may differ between them.
	changed []string
	ignore  ignored
	secrets *secrets
}

// Compare dry-runs the apps at a revision and now, and reports what differs but for the fields to ignore.
func (s *Session) Compare(ctx context.Context, revision string, ignore []string) (*Report, error) {
	c, err := s.walkBoth(ctx, revision)
	if err != nil {
		return nil, err
	}
	c.ignore, c.secrets = compileIgnored(ignore), secretsOf(c.before.top, c.after.top)
	r := &Report{Revision: revision}
	pairs := c.pairs()
	r.Changes, err = generators.Collect(slices.Concat([]pair{c.rootPair()}, pairs), func(p pair) ([]Change, error) { return c.changes(ctx, p) })
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return cmp.Compare(a.Action, b.Action) })
	r.Warnings = slices.Concat(c.unread(), c.after.top.only(s.Only).Warnings())
	for _, p := range pairs {
		r.add(p, s.Options)
	}
	r.hide(c.secrets)
	return r, nil
}

func (s *Session) walkBoth(ctx context.Context, revision string) (c *comparison, err error) {
	commit := git.Commit(s.working.Dir, revision)
	if commit == "" {
		return nil, fmt.Errorf("%s: Git knows no such revision in %s", revision, s.working.Dir)
	}
	if git.Top(s.working.Dir) != s.working.Dir {
		return nil, fmt.Errorf("%s is not the top of its Git checkout", s.working.Dir)
	}
	s.checkout.review(revision)
	c, s.comparing = &comparison{Session: s}, true
	var listing sync.WaitGroup
	var listErr error
	listing.Go(func() { c.changed, listErr = s.checkout.changedSince(commit) })
	c.after, err = s.walk(ctx, s.working, nil)
	listing.Wait()
	if err := cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	s.memory.setChanged(c.changed)
	then, err := s.history(ctx, commit)
	if err == nil {
		c.before, err = s.walk(ctx, then, append(append([]string{}, c.changed...), c.after.searched...))
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("at %s: %w", revision, err)
	case len(c.before.top)+len(c.after.top) == 0:
		return nil, errors.New("--app holds no Application or ApplicationSet, on either side")
	}
	return c, s.checkOnly(c.before.top, c.after.top)
}
