package worker

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/fetch"
)

// Short-lived logins are kept in the parent. There one token serves all
// the workers and outlives each of them, and is never written to disk.

// tokenResult is the parent's reply to a fetch.TokenRequest.
type tokenResult struct {
	Token fetch.Token
	Error string
	// Outage means that the Error is fetch.ErrTokenOutage.
	Outage bool
}

func answerToken(ctx context.Context, req fetch.TokenRequest) *tokenResult {
	token, err := fetch.ProcessToken(ctx, req)
	if err != nil {
		return &tokenResult{Error: err.Error(), Outage: errors.Is(err, fetch.ErrTokenOutage)}
	}
	return &tokenResult{Token: token}
}

// token is a worker's fetch.TokenSource. It takes the lock because the parent answers one question at a time.
func (d *downloads) token(_ context.Context, req fetch.TokenRequest) (fetch.Token, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var result *tokenResult
	if !d.closed {
		result = d.exchange(workerMessage{Token: &req}).Token
	}
	switch {
	case result == nil:
		return fetch.Token{}, errors.New("the render has been stopped")
	case result.Outage:
		return fetch.Token{}, cause.Reword(fetch.ErrTokenOutage, result.Error)
	case result.Error != "":
		return fetch.Token{}, errors.New(result.Error)
	}
	return result.Token, nil
}
