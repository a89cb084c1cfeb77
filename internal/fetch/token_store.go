package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cause"
)

// ProcessToken is the TokenSource of this process. It keeps tokens in memory only, and
// apart for each project. Requests that need the same new token share one call for it.
func ProcessToken(ctx context.Context, req TokenRequest) (Token, error) {
	return processTokens.get(ctx, req)
}

var processTokens = tokenStore{issue: issueToken}

// replacementTrust is how long a token that replaced a refused token is kept even if it is
// refused too. Otherwise each render of an app that lacks a permission would ask for another.
const replacementTrust = 10 * time.Second

// issued is a new token, and how long it is valid.
type issued struct {
	token    Token
	lifetime time.Duration
}

type tokenStore struct {
	issue func(context.Context, TokenRequest) (issued, error)

	mu      sync.Mutex
	entries map[string]*tokenEntry
}

// tokenEntry is the state of one project's login. The store's lock guards it.
type tokenEntry struct {
	token              Token
	renewAt, expiresAt time.Time
	// A refusal before trustedUntil does not replace the token.
	trustedUntil time.Time
	// failure is the error of the last renewal, which is not tried again before retryAt.
	failure error
	retryAt time.Time
	// renewing is set while a request renews the token, and is closed when that ends.
	renewing chan struct{}
}

func (s *tokenStore) get(ctx context.Context, req TokenRequest) (Token, error) {
	key := digest(fmt.Appendf(nil, "%q %#v %q", req.Project, req.Credential, req.Account))
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		e, now := s.entry(key), time.Now()
		isRefused := req.Refused != "" && req.Refused == e.token.Password && !now.Before(e.trustedUntil)
		isValid := now.Before(e.expiresAt) && !isRefused
		hasJustFailed := now.Before(e.retryAt)
		switch {
		case isValid && (now.Before(e.renewAt) || e.renewing != nil || hasJustFailed):
			return e.token, nil
		case hasJustFailed:
			return Token{}, e.failure
		case e.renewing == nil:
			return s.renew(ctx, req, e, isRefused)
		}
		if err := s.await(ctx, e.renewing); err != nil {
			return Token{}, err
		}
	}
}

// entry returns the entry for a key. Adding an entry drops those that are of no more
// use, since the accounts that a repository can name are without number.
func (s *tokenStore) entry(key string) *tokenEntry {
	if e := s.entries[key]; e != nil {
		return e
	}
	if s.entries == nil {
		s.entries = map[string]*tokenEntry{}
	}
	now := time.Now()
	maps.DeleteFunc(s.entries, func(_ string, e *tokenEntry) bool {
		return e.renewing == nil && now.After(e.expiresAt) && now.After(e.retryAt)
	})
	s.entries[key] = &tokenEntry{}
	return s.entries[key]
}

// await releases the lock until another request's renewal ends.
func (s *tokenStore) await(ctx context.Context, renewing <-chan struct{}) error {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-renewing:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// renew releases the lock while it asks for a token.
func (s *tokenStore) renew(ctx context.Context, req TokenRequest, e *tokenEntry, isRefused bool) (Token, error) {
	e.renewing = make(chan struct{})
	began := time.Now()
	s.mu.Unlock()
	fresh, err := s.issue(ctx, req)
	s.mu.Lock()
	close(e.renewing)
	e.renewing = nil

	now := time.Now()
	if err == nil {
		*e = tokenEntry{token: fresh.token, renewAt: began.Add(fresh.lifetime / 4 * 3), expiresAt: began.Add(fresh.lifetime)}
		if isRefused {
			e.trustedUntil = now.Add(replacementTrust)
		}
		return e.token, nil
	}
	if ctx.Err() != nil {
		return Token{}, context.Cause(ctx) // The next request that waits takes over.
	}
	e.failure, e.retryAt = finalError(err), now.Add(failureMemory(err))
	if isRefused || !now.Before(e.expiresAt) {
		return Token{}, e.failure
	}
	old := e.token
	old.Warning = fmt.Sprintf("using a token that expires soon, as it cannot be renewed: %v", err)
	return old, nil
}

// finalError returns an error that is not transient, since its retries have been made.
func finalError(err error) error {
	if isOutage(err) {
		return cause.Reword(ErrTokenOutage, err.Error())
	}
	return errors.New(err.Error())
}

// issueToken gets a new token, within the time that a server has to start a reply.
func issueToken(ctx context.Context, req TokenRequest) (issued, error) {
	// This Fetcher's Access is not enforced, as only the operator's credential says where it connects.
	f := &Fetcher{Access: Access{Operator: req.Operator}, IdleTimeout: req.IdleTimeout}
	defer f.Close()
	f.Deadline = time.Now().Add(f.answerTime())
	ctx, cancel := context.WithDeadline(ctx, f.Deadline)
	defer cancel()
	if req.Credential.Helper != "" {
		return f.helperToken(ctx, req.Credential)
	}
	return f.gitHubToken(ctx, req.Credential, req.Account)
}

// hangError is for a source of tokens that has used up the time that issueToken gives.
func (f *Fetcher) hangError(source string) error {
	return transient{fmt.Errorf("%s gave no token within %s", source, f.answerTime())}
}
