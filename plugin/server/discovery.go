package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/plugin/server/cmp"
)

// Argo CD takes a failed discovery request for a no, and then renders the app natively. From a mirror
// such a failure is to be expected: only a generate request carries the app's login, and at first no login is kept.
// So a plugin claims an app whose files it cannot read, and applies its rule when the generate request comes.

// match answers a discovery request.
func (s *socket) match(ctx context.Context, c *call) (*cmp.Match, error) {
	wasRead := false
	found, err := withFiles(ctx, s, c, func() (bool, error) {
		wasRead = true
		return s.discover(ctx, c)
	})
	_, isReadError := errors.AsType[*mirror.ReadError](err)
	_, isFetchError := errors.AsType[*mirror.FetchError](err)
	isUnknown := err != nil && (!wasRead || isReadError || isFetchError || ctx.Err() != nil)
	// With no URL, the request only lists a repository's apps for the UI, and no render follows.
	if isUnknown && c.archive.Marker != nil && c.request.App.Env[generators.RepoURL] != "" {
		c.claimedDespite = err
		s.claims.add(claimOf(c))
		return &cmp.Match{Supported: true, DiscoveryEnabled: true}, nil
	}
	return &cmp.Match{Supported: found, DiscoveryEnabled: found || s.plugin.Discovers()}, err
}

func (s *socket) discover(ctx context.Context, c *call) (bool, error) {
	found, err := s.scheduler.Discover(ctx, c.request)
	if files, ok := c.request.Files.Tree.(*mirror.Files); ok && files.Err() != nil {
		return false, files.Err()
	}
	return found, err
}

// mustConfirm reports whether a generate request may have come only because of a claim.
func (s *socket) mustConfirm(c *call) bool {
	if c.archive.Marker == nil || !s.plugin.Discovery {
		return false
	}
	// An app that names slipway needs no slipway.yaml. Every other app that comes here must meet the rule.
	_, hasPluginBlock := c.request.App.Env[settings.ParametersVariable]
	return s.claims.take(claimOf(c)) || s.plugin.Discovers() || !hasPluginBlock
}

// confirm returns an error unless the plugin's rule takes the app.
func (s *socket) confirm(ctx context.Context, c *call) error {
	found, err := s.discover(ctx, c)
	if found && err == nil {
		return nil
	}
	if _, isReadError := errors.AsType[*mirror.ReadError](err); isReadError || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	const remedy = "The mirror has the commit now, so try again. To avoid this, give the project credentials in SLIPWAY_POLICY"
	return fmt.Errorf("the plugin %s could not read the commit during discovery, and now finds that its rule does not take %s. %s",
		s.plugin.Name, c.request.App.Path, remedy)
}

// claim identifies the app of a request.
type claim struct{ app, url, revision, path string }

func claimOf(c *call) claim {
	env := c.request.App.Env
	return claim{env[generators.AppName], env[generators.RepoURL], env[generators.Revision], c.request.App.Path}
}

// claimTime is how long a claim waits for its generate request, which Argo CD sends at once if at all.
const claimTime = time.Minute

// claims holds the times of the claims that no generate request has followed yet.
type claims struct {
	mu    sync.Mutex
	times map[claim][]time.Time
}

func (cs *claims) add(c claim) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.times == nil {
		cs.times = map[claim][]time.Time{}
	}
	maps.DeleteFunc(cs.times, func(_ claim, times []time.Time) bool { return time.Since(times[len(times)-1]) > claimTime })
	cs.times[c] = append(cs.times[c], time.Now())
}

// take removes one claim, and reports whether there was any.
func (cs *claims) take(c claim) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	times := cs.times[c]
	if len(times) > 1 {
		cs.times[c] = times[1:]
	} else {
		delete(cs.times, c)
	}
	return len(times) > 0
}
