package fetch

import (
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
	// Checked is when the server was last asked.
	Checked time.Time
}

// indexTrust is the longest that an unvalidated index is used without asking.
const indexTrust = time.Minute

// trusts reports whether a note may be used without asking the server.
func (f *Fetcher) trusts(n note) bool {
	age := time.Since(n.Checked)
	switch {
	case n.Pinned || f.Offline && n.Blob != "":
		return true
	case age < 0 || n.Checked.Before(f.CheckedSince):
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
// concurrent requests, in any process, share one download.
func (f *Fetcher) remember(ctx context.Context, ref Ref, refresh func(ctx context.Context, old note) (note, error)) (note, error) {
	if old := f.readNote(ref); f.trusts(old) {
		return old, nil
	}
	if f.Offline {
		return note{}, errors.New("is not in the download cache, and --offline forbids fetching it")
	}
	unlock, err := f.Store.Lock(ctx, f.key(ref))
	if err != nil {
		return note{}, storeError(err)
	}
	defer unlock()
	old := f.readNote(ref)
	if f.trusts(old) {
		return old, nil
	}
	// A release that we hold outlasts an outage of its server.
	hasFallback := old.Release && f.CheckedSince.IsZero()
	if hasFallback {
		ctx = withoutRetries(ctx)
	}
	began := time.Now()
	old.Checked = time.Time{}
	n, err := refresh(ctx, old)
	if hasFallback && isOutage(err) && ctx.Err() == nil {
		f.warn(fmt.Sprintf("%s: using the cached copy, which could not be checked: %v", ref, err))
		n, err = old, nil
	}
	if err != nil {
		return note{}, err
	}
	// A note made from another keeps that one's age.
	if n.Checked.IsZero() {
		n.Checked = began
	}
	return n, f.writeNote(ref, n)
}

func (f *Fetcher) warn(text string) {
	if f.Warn != nil {
		f.Warn(Redact(text))
	}
}
