package server

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
)

// A kept login is renewed by a generate request once it is older than renewLoginAfter, as it may be a short-lived token.
const (
	renewLoginAfter = time.Minute
	keepLoginFor    = 7 * 24 * time.Hour
)

// keptLogins lets a discovery request fetch with the login that Argo CD last gave for the same project and repository.
type keptLogins struct {
	mu     sync.Mutex
	logins map[loginID]keptLogin
}

type loginID struct{ project, url string }

type keptLogin struct {
	login *fetch.AppLogin
	since time.Time
}

func loginIDOf(c *call) loginID {
	return loginID{c.request.App.Env[generators.ProjectName], c.request.App.Env[generators.RepoURL]}
}

func (k *keptLogins) get(id loginID) keptLogin {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.logins[id]
}

// keep copies a request's login, which ends with the request. With renew, it replaces even a recent login.
func (k *keptLogins) keep(ctx context.Context, id loginID, login *fetch.AppLogin, renew bool) {
	if !renew && time.Since(k.get(id).since) < renewLoginAfter {
		return
	}
	lasting, err := login.Lasting(ctx)
	if err != nil {
		return // A fetch that needs the login reports this.
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.logins == nil {
		k.logins = map[loginID]keptLogin{}
	}
	maps.DeleteFunc(k.logins, func(_ loginID, kept keptLogin) bool { return time.Since(kept.since) > keepLoginFor })
	k.logins[id] = keptLogin{login: lasting, since: time.Now()}
}

// takeLogin takes the app's login for the mirror. The render gets the login only if the plugin itself has provideGitCreds.
func (s *socket) takeLogin(c *call) {
	env := c.request.App.Env
	c.login = fetch.NewAppLogin(fetch.WithoutLogin(env[generators.RepoURL]), maps.Clone(env))
	if c.login == nil && c.method == "match" {
		c.login = s.logins.get(loginIDOf(c)).login
	}
	if s.config.ProvideGitCreds && !s.plugin.ProvideGitCreds {
		for _, name := range fetch.AppLoginVariables {
			delete(env, name)
		}
	}
}

// keepLogin keeps a generate request's login for discovery. If the request had to fetch,
// discovery may have failed with the kept login, so the kept login is replaced at once.
func (s *socket) keepLogin(ctx context.Context, c *call) {
	if c.login != nil && c.archive.Marker != nil && s.hasDiscovery {
		s.logins.keep(ctx, loginIDOf(c), c.login, c.fetched > 0)
	}
}
