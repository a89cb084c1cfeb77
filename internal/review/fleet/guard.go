package fleet

import (
	"context"
	"sync"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/render"
)

// guardedRepositories opens the repositories of an app whose definition holds secrets.
// Like the app's render, it records each address, and refuses one that may have come from a secret.
type guardedRepositories struct {
	argocd.Repositories
	secrecy render.Secrecy

	mu  sync.Mutex
	use *render.SecretUse
}

func (g *guardedRepositories) admit(ref fetch.Ref) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.secrecy.Allows(ref) {
		g.use.RefusedDownload = true
		return render.ErrSecretAddress
	}
	g.use.Downloads = append(g.use.Downloads, ref)
	return nil
}

func (g *guardedRepositories) Open(ctx context.Context, url, revision string) (*argocd.Repository, error) {
	if err := g.admit(fetch.Ref{Kind: fetch.Git, URL: url, Version: revision}); err != nil {
		return nil, err
	}
	return g.Repositories.Open(ctx, url, revision)
}

func (g *guardedRepositories) Chart(ctx context.Context, ref fetch.Ref) (*argocd.Repository, error) {
	if err := g.admit(ref); err != nil {
		return nil, err
	}
	return g.Repositories.Chart(ctx, ref)
}

func (g *guardedRepositories) Tags(ctx context.Context, url string) ([]string, error) {
	if err := g.admit(fetch.Ref{Kind: fetch.GitTags, URL: url}); err != nil {
		return nil, err
	}
	return g.Repositories.Tags(ctx, url)
}
