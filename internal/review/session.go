// Package review dry-runs Applications and ApplicationSets to any depth, compares
// two such runs, and shows the result.
package review

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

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
	// Apps are files and directories of apps, or "-" for Stdin. With none, Base's directory is the app.
	Apps  []string
	Stdin io.Reader
	// Only holds patterns for the names of the apps to report on.
	Only []string
	// Recursive follows the Applications and ApplicationSets in each output.
	Recursive bool
	// SkipUnsupported accepts apps that a dry run cannot render.
	SkipUnsupported bool
	// RepoMap stands directories in for repositories' URLs.
	RepoMap map[string]string
	// Clusters holds cluster Secrets besides those that the apps render.
	Clusters []manifest.Object
	// ArgoCD holds Argo CD's settings and projects, in place of those that the apps render.
	ArgoCD []manifest.Object
	// Plugins render the apps that name them.
	Plugins []argocd.Plugin
	// Revision is the one that Compare will be given, if it will be called.
	Revision string
	// Progress, if set, is told as each app starts.
	Progress func(done, known int, name string)
}

// Session holds what the renders of one command share. Close it after use.
type Session struct {
	Options
	*repositories
	pool    *worker.Pool
	working *argocd.Repository
	roots   []root
	memory  memory
	// comparing allows a root with no apps, as the other side may have them.
	comparing bool
	cleanUps  []func()
}

// Open starts a Session.
func Open(options Options) (*Session, error) {
	options.Base.Arrived = time.Now() // So each branch and range is resolved once for all the apps.
	s := &Session{Options: options, repositories: &repositories{mapped: map[string]*argocd.Repository{}}}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open() (err error) {
	var reading sync.WaitGroup
	reading.Go(func() { s.checkout = readCheckout(s.Base.Root) })
	s.working, err = s.openDisk(s.Base.Root, s.Base.Env[generators.Revision])
	reading.Wait()
	if err != nil {
		return err
	}
	for url, dir := range s.RepoMap {
		s.mapped[url], err = s.openDisk(dir, git.Commit(dir, "HEAD"))
		if err != nil {
			return fmt.Errorf("--repo-map: %w", err)
		}
	}
	for _, given := range s.Apps {
		r, err := s.openRoot(given)
		if err != nil {
			return err
		}
		s.roots = append(s.roots, r)
	}
	s.remote, err = s.openRemote(s.Base.Offline)
	if err == nil {
		s.local, err = s.openRemote(false)
	}
	if err != nil {
		return err
	}
	s.pool, err = worker.NewPool(worker.Options{Workers: workers(), WorkDir: s.Base.WorkDir})
	s.cleanUps = append(s.cleanUps, s.pool.Close)
	return err
}

func (s *Session) openDisk(dir, revision string) (*argocd.Repository, error) {
	disk, err := repo.OpenDisk(dir)
	if err != nil {
		return nil, err
	}
	s.cleanUps = append(s.cleanUps, func() { disk.Close() })
	ignored, err := ignoredIn(disk.Dir(), s.Revision)
	if err != nil {
		return nil, err
	}
	hidden := slices.DeleteFunc(ignored, func(name string) bool { return repo.Within(name, s.Base.Path) })
	tree := repo.Without(disk, hidden)
	return &argocd.Repository{Dir: disk.Dir(), Hidden: hidden, Revision: revision, Tree: tree, Files: repo.New(tree)}, nil
}

func (s *Session) openRemote(offline bool) (*generators.Remote, error) {
	req := s.Base
	req.Offline, req.LocalRepositories = offline, s.checkout.urls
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

// Render dry-runs the apps against the working tree. An app's failure is in its Node, and stops no other.
func (s *Session) Render(ctx context.Context) (Tree, error) {
	w, err := s.walk(ctx, s.working, nil)
	if err != nil {
		return nil, err
	}
	return w.top.only(s.Only), s.checkOnly(w.top)
}
