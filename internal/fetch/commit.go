package fetch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/cause"
)

// Commit is a commit that FetchCommit has stored.
type Commit struct {
	// ID differs from the id that was asked for if that is an annotated tag's.
	ID, Tree string
	// Submodules is filled only if the Ref asks for that.
	Submodules []Submodule
}

// IsCommitID reports whether text is the full id of a Git object.
func IsCommitID(text string) bool { return fullCommit.MatchString(text) }

// FetchCommit fetches the commit whose full id is ref.Version, without its history, into the bare
// repository at gitDir. There the reference keepAs points to the commit. It uses no cache.
func (f *Fetcher) FetchCommit(ctx context.Context, ref Ref, gitDir, keepAs string) (Commit, error) {
	commit, err := f.fetchCommit(ctx, ref, gitDir, keepAs)
	if err == nil {
		return commit, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return Commit{}, cause.Reword(err, Redact(err.Error()))
}

// IsServersFault reports whether a download failed for a reason that nothing stored on this machine can have caused.
func IsServersFault(err error) bool {
	_, isMissing := errors.AsType[missing](err)
	_, isRefused := errors.AsType[refusedLogin](err)
	return isMissing || isRefused || errors.Is(err, ErrWantsLogin) || isOutage(err)
}

// refusesID matches the ways in which a server declines to send a commit by its id.
var refusesID = lazyRegexp(`remote error|unadvertised object|not our ref|remote ref`)

func (f *Fetcher) fetchCommit(ctx context.Context, ref Ref, gitDir, keepAs string) (Commit, error) {
	if !IsCommitID(ref.Version) {
		return Commit{}, fmt.Errorf("%q is not the id of a commit", ref.Version)
	}
	g, err := f.openGitInto(ctx, ref, gitDir)
	if err != nil {
		return Commit{}, err
	}
	defer g.close()
	_, err = g.online(ctx, []string{"fetch", "--progress", "--depth=1", "--no-tags"}, "+"+ref.Version+":"+keepAs)
	if err != nil && refusesID().MatchString(err.Error()) {
		err = g.searchHistory(ctx, ref.Version, keepAs)
	}
	if err != nil {
		return Commit{}, err
	}
	ids, err := g.run(ctx, nil, "rev-parse", ref.Version+"^{commit}", ref.Version+"^{tree}")
	if err != nil {
		return Commit{}, err
	}
	var commit Commit
	commit.ID, commit.Tree, _ = strings.Cut(strings.TrimSpace(ids), "\n")
	if ref.Submodules {
		commit.Submodules, err = g.filledSubmodules(ctx, commit.ID, false)
	}
	return commit, err
}

// searchHistory is for a server that sends only the tips of branches and tags by their ids.
// It fetches more and more of their history, until that holds the commit.
func (g *gitRemote) searchHistory(ctx context.Context, id, keepAs string) error {
	for _, depth := range []string{"16", "256", "2147483647"} {
		command := []string{"fetch", "--progress", "--no-tags", "--prune", "--depth=" + depth}
		if _, err := g.online(ctx, command, "+refs/heads/*:refs/search/heads/*", "+refs/tags/*:refs/search/tags/*"); err != nil {
			return err
		}
		if _, err := g.run(ctx, nil, "update-ref", keepAs, id); err == nil {
			return nil
		}
	}
	return missing{errors.New("the server has no such commit; a force push may have removed it")}
}
