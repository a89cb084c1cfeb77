package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// expansion is what an ApplicationSet gave, with all that its generators read.
type expansion struct {
	manifests []render.Manifest
	err       error
	took      time.Duration
	opened    []openedRepository
}

// openedRepository is a repository that a Git generator read.
type openedRepository struct {
	url, revision string
	repository    *argocd.Repository
	reads         []repo.Read
}

// expand gives an ApplicationSet its Applications. A set is expanded only once for both sides, unless it read something that differs.
func (l *Loader) expand(ctx context.Context, set manifest.Object, v version, server argocd.RepoServer, a *attempt) error {
	world := appset.World{
		Clusters:          v.clusters,
		Answers:           v.answers,
		HiddenDirectories: server.Config.On("reposerver.include.hidden.directories"),
		NewGlobbing:       server.Config.On("applicationsetcontroller.enable.new.git.file.globbing"),
	}
	given := render.EncodeAll(slices.Concat(v.clusters, v.answers))
	key := cache.NewKey(fmt.Sprint(v.definition, given, world.HiddenDirectories, world.NewGlobbing))
	done, found := l.memo.expansion(key)
	if found {
		done, found = l.reopen(ctx, done, server)
	}
	if !found {
		done = l.expandAfresh(ctx, set, world, server)
		l.memo.keep(done.manifests)
	}
	if done.err == nil {
		l.memo.setExpansion(key, done)
	}
	a.manifests, a.took, a.opened = done.manifests, done.took, done.opened
	if done.err == nil && len(done.manifests) == 0 {
		a.warn("it generates no Applications")
	}
	return done.err
}

func (l *Loader) expandAfresh(ctx context.Context, set manifest.Object, world appset.World, server argocd.RepoServer) (done expansion) {
	var mu sync.Mutex
	var recorders []*repo.FS
	world.Repo = func(ctx context.Context, url, revision string) (*repo.FS, error) {
		repository, err := server.At(ctx, url, revision, "")
		if err != nil {
			return nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		done.opened = append(done.opened, openedRepository{url: url, revision: revision, repository: repository})
		recorders = append(recorders, repo.New(repository.Tree))
		return recorders[len(recorders)-1], nil
	}
	began := time.Now()
	apps, waited, err := l.renderer.Expand(ctx, server.Base, set, world)
	if err == nil {
		err = manifest.Validate(apps)
	}
	mu.Lock()
	defer mu.Unlock()
	for i, files := range recorders {
		done.opened[i].reads, _ = files.Reads()
	}
	done.manifests, done.err, done.took = render.EncodeAll(apps), err, time.Since(began)-waited
	return done
}

// reopen returns an earlier expansion with this side's repositories, and reports whether its generators would read the same there.
func (l *Loader) reopen(ctx context.Context, earlier expansion, server argocd.RepoServer) (_ expansion, isValid bool) {
	earlier.opened = slices.Clone(earlier.opened)
	for i, was := range earlier.opened {
		repository, err := server.At(ctx, was.url, was.revision, "")
		if err != nil || repository != was.repository && !l.memo.isUnchanged(repository.Tree, was.reads) {
			return expansion{}, false
		}
		earlier.opened[i].repository = repository
	}
	return earlier, true
}
