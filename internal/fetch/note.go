package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// note is what the Store remembers of a Ref.
type note struct {
	Resolved string
	// Blob is the digest of the data.
	Blob string
	// Pinned means that the Ref is a commit or a digest, and so cannot move.
	Pinned bool
	// Release means that the Ref is one version, which is seldom published again.
	Release bool
	// Unvalidated marks an index whose server cannot say whether it has changed.
	Unvalidated bool
	// ETag and Modified let a server say that nothing changed.
	ETag, Modified string
	// Checked is when the server was last asked, and Answered when it said what the Ref stands for.
	Checked, Answered time.Time
}

// unchecked returns the note as one that must be checked before it is used.
func (n note) unchecked() note {
	n.Checked, n.Answered = time.Time{}, time.Time{}
	return n
}

// indexTrust is the longest that an unvalidated index is used without asking.
const indexTrust = time.Minute

// trusts reports whether a note may be used without asking the server.
func (f *Fetcher) trusts(n note) bool {
	age := time.Since(n.Checked)
	switch {
	case n.Pinned || f.Offline && n.Blob != "":
		return true
	case age < 0 || f.afresh() && n.Checked.Before(f.Arrived):
		return false
	case !f.Arrived.IsZero() && n.Answered.After(f.Arrived):
		return true // One check serves all the requests that were waiting for it.
	case f.Recheck:
		return false
	case n.Unvalidated:
		return age < min(indexTrust, f.CheckInterval)
	}
	return n.Release && age < f.CheckInterval
}

// Unmoved reports whether the Store alone shows that each Ref still resolves as
// it did. It never connects.
func (f *Fetcher) Unmoved(resolutions []Resolution) bool {
	for _, was := range resolutions {
		n := f.readNote(was.Ref)
		if !f.trusts(n) || n.Resolved != was.Resolved {
			return false
		}
	}
	return true
}

// remember calls refresh unless the note on ref is still trusted. The lock makes
// concurrent requests, in any process, share one download, or one failure.
func (f *Fetcher) remember(ctx context.Context, ref Ref, refresh refresher) (note, error) {
	n, known, err := f.recall(ctx, ref)
	if known {
		return n, err
	}
	done, err := f.wait(ref.host())
	if err != nil {
		return note{}, err
	}
	defer done()
	unlock, err := f.Store.Lock(ctx, f.key(ref))
	if err != nil {
		return note{}, storeError(err)
	}
	defer unlock()
	n, known, err = f.recall(ctx, ref)
	if known {
		return n, err
	}
	return f.renew(ctx, ref, n, refresh)
}

// refresher asks a Ref's server, and stores what is new since old.
type refresher func(ctx context.Context, old note) (note, error)

// recall answers from the Store if it can, and otherwise returns the old note.
func (f *Fetcher) recall(ctx context.Context, ref Ref) (n note, known bool, err error) {
	n = f.readNote(ref)
	switch {
	case f.trusts(n):
		return n, true, nil
	case f.Offline:
		return note{}, true, errors.New("is not in the download cache, and --offline forbids fetching it")
	case f.outlastsOutage(n):
		return n, false, nil
	}
	err = f.recentFailure(ctx, ref)
	return n, err != nil, err
}

// outlastsOutage reports whether a note may stand in while its server is down.
func (f *Fetcher) outlastsOutage(n note) bool { return n.Release && !f.afresh() }

func (f *Fetcher) renew(ctx context.Context, ref Ref, old note, refresh refresher) (note, error) {
	hasFallback := f.outlastsOutage(old)
	if hasFallback {
		ctx = withoutRetries(ctx)
	}
	began := time.Now()
	old = old.unchecked()
	n, err := refresh(ctx, old)
	if hasFallback && isOutage(err) && ctx.Err() == nil {
		f.warn(fmt.Sprintf("%s: using the cached copy, which could not be checked: %v", ref, err))
		n, err = old, nil
	}
	if err != nil {
		f.noteFailure(ctx, ref, err)
		return note{}, err
	}
	// A note made from another keeps that one's age.
	n.Checked, n.Answered = cmp.Or(n.Checked, began), cmp.Or(n.Answered, time.Now())
	return n, f.writeNote(ref, n)
}

func (f *Fetcher) afresh() bool { return f.Afresh != nil && f.Afresh() }

func (f *Fetcher) wait(host string) (done func(), err error) {
	if f.Wait == nil {
		return func() {}, nil
	}
	return f.Wait(host)
}

func (f *Fetcher) warn(text string) {
	if f.Warn != nil {
		f.Warn(Redact(text))
	}
}
