// Package review dry-runs Applications and ApplicationSets to any depth, compares
// two such runs, and shows the result.
package review

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin/worker"
)

// Options say how to dry-run.
type Options struct {
	// Base is the request for the checkout. It has the policy and the cluster's
	// capabilities, and its Params apply to the Applications at the top.
	Base render.Request
	// Recursive follows the Applications and ApplicationSets in each output.
	Recursive bool
	// RepoMap stands directories in for repositories' URLs.
	RepoMap map[string]string
	// Clusters holds cluster Secrets besides those that the apps render.
	Clusters []manifest.Object
	// Plugins render the apps that name them.
	Plugins []argocd.Plugin
	// Progress, if set, is told as each app starts.
	Progress func(done, known int, name string)
}

// Session holds what the renders of one command share. Close it after use.
type Session struct {
	Options
	pool         *worker.Pool
	repositories *repositories
	working      *argocd.Repository
	cleanUps     []func()
}

// Open starts a Session.
func Open(options Options) (*Session, error) {
	s := &Session{Options: options, repositories: &repositories{mapped: map[string]*argocd.Repository{}}}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open() (err error) {
	s.working, err = s.openDisk(s.Base.Root, s.Base.Env[generators.Revision])
	if err != nil {
		return err
	}
	s.repositories.checkout = readCheckout(s.working.Dir)
	for url, dir := range s.RepoMap {
		s.repositories.mapped[url], err = s.openDisk(dir, git.Commit(dir, "HEAD"))
		if err != nil {
			return fmt.Errorf("--repo-map: %w", err)
		}
	}
	s.repositories.remote, err = s.openRemote(s.Base.Offline)
	if err == nil {
		s.repositories.local, err = s.openRemote(false)
	}
	if err != nil {
		return err
	}
	s.pool, err = worker.NewPool(workers(), s.Base.WorkDir)
	s.cleanUps = append(s.cleanUps, s.pool.Close)
	return err
}

func (s *Session) openDisk(dir, revision string) (*argocd.Repository, error) {
	disk, err := repo.OpenDisk(dir)
	if err != nil {
		return nil, err
	}
	s.cleanUps = append(s.cleanUps, func() { disk.Close() })
	return &argocd.Repository{Dir: disk.Dir(), Revision: revision, Files: repo.New(disk)}, nil
}

func (s *Session) openRemote(offline bool) (*generators.Remote, error) {
	req := s.Base
	req.Offline = offline
	w, err := render.Open(req)
	if err != nil {
		return nil, err
	}
	s.cleanUps = append(s.cleanUps, w.Close)
	return w.Remote, nil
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
