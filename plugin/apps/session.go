package apps

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/plugin"
	"github.com/slipway/slipway/plugin/worker"
)

// Options say how to dry-run.
type Options struct {
	// Base is the request for the checkout. It has the policy and the cluster's
	// capabilities, and its Params apply to the Applications at the top.
	Base plugin.Request
	// Recursive follows the Applications and ApplicationSets in each output.
	Recursive bool
	// RepoMap stands directories in for repositories' URLs.
	RepoMap map[string]string
	// Clusters holds cluster Secrets besides those that the apps render.
	Clusters []manifest.Object
	// Progress, if set, is told as each app starts.
	Progress func(done, known int, name string)
}

// Session holds what the renders of one command share. Close it after use.
type Session struct {
	Options
	pool     *worker.Pool
	places   *places
	working  *place
	cleanUps []func()
}

// Open starts a Session.
func Open(options Options) (*Session, error) {
	s := &Session{Options: options, places: &places{mapped: map[string]*place{}}}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open() (err error) {
	keep := func(cleanUp func(), err error) error {
		if err == nil {
			s.cleanUps = append(s.cleanUps, cleanUp)
		}
		return err
	}
	var cleanUp func()
	if s.working, cleanUp, err = diskPlace(s.Base.Root, s.Base.Env[generators.Revision]); keep(cleanUp, err) != nil {
		return err
	}
	s.working.own, s.places.checkout = true, readCheckout(s.working.dir)
	for url, dir := range s.RepoMap {
		if s.places.mapped[url], cleanUp, err = diskPlace(dir, plugin.Git(dir, "rev-parse", "--verify", "--quiet", "HEAD")); keep(cleanUp, err) != nil {
			return fmt.Errorf("--repo-map: %w", err)
		}
	}
	if s.places.remote, cleanUp, err = plugin.NewRemote(s.Base); keep(cleanUp, err) != nil {
		return err
	}
	local := s.Base
	local.Offline = false
	if s.places.local, cleanUp, err = plugin.NewRemote(local); keep(cleanUp, err) != nil {
		return err
	}
	s.pool, err = worker.NewPool(workers(), s.Base.WorkDir)
	return keep(s.pool.Close, err)
}

// maxWorkers keeps a large machine from spending its time starting them.
const maxWorkers = 16

func workers() int { return min(max(runtime.GOMAXPROCS(0), 2), maxWorkers) }

// Close ends the workers, and frees what was fetched.
func (s *Session) Close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}

// Render dry-runs the Applications and ApplicationSets among objects, against
// the working tree. A failure is in its Node, and stops no other.
func (s *Session) Render(ctx context.Context, objects []manifest.Object) Tree {
	return (&walk{Session: s, own: s.working}).run(ctx, objects)
}
