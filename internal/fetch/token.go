package fetch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/giturl"
)

// Token is a short-lived login.
type Token struct {
	Username, Password string
	// Warning says why the token could not be renewed, if it is still in use for that reason.
	Warning string
}

// TokenRequest asks for the Token of a GitHub App or a credential helper. It is
// plain data, so a worker can send it to its parent.
type TokenRequest struct {
	Project    string
	Credential Credential
	// Account owns the repository. It is set only for a GitHub App with no installation ID.
	Account string
	// Refused is the password of a Token that a server has just refused.
	Refused string

	Operator    Operator
	IdleTimeout time.Duration
}

// TokenSource answers a TokenRequest. ProcessToken is one.
type TokenSource func(context.Context, TokenRequest) (Token, error)

// ErrTokenOutage marks the error of an API or a helper that is down or hangs, as opposed to one that refuses.
var ErrTokenOutage = errors.New("no token can be had for now")

// needsToken reports whether the login is short-lived. As in Argo CD, a password wins over a GitHub App.
func (c Credential) needsToken() bool {
	return c.Password == "" && c.BearerToken == "" && (c.Helper != "" || c.GitHubApp.isSet())
}

// withToken returns the credential with a token as its user name and password.
func (f *Fetcher) withToken(ctx context.Context, c Credential, at giturl.Address) (Credential, error) {
	if at.Scheme == "ssh" {
		if c.SSHPrivateKey == "" {
			return c, fmt.Errorf("%s: a GitHub App or a credentialHelper cannot log in over SSH; use an https URL", c.File)
		}
		return c, nil
	}
	req := TokenRequest{Project: f.Access.Project, Credential: c, Operator: f.Access.Operator, IdleTimeout: f.IdleTimeout}
	if path := at.Segments(); c.Helper == "" && c.GitHubApp.findsInstallation() && len(path) > 1 {
		req.Account = path[0]
	}
	return f.askForToken(ctx, req)
}

func (f *Fetcher) askForToken(ctx context.Context, req TokenRequest) (Credential, error) {
	source := f.Tokens
	if source == nil {
		source = ProcessToken
	}
	token, err := source(ctx, req)
	if err != nil {
		return Credential{}, fmt.Errorf("%s: %w", req.Credential.File, err)
	}
	if token.Warning != "" {
		f.warn(req.Credential.File + ": " + token.Warning)
	}
	c := req.Credential
	c.Username, c.Password = token.Username, token.Password
	c.tokenRequest = &req
	return c, nil
}

// refusedLogin is a server's refusal of the login that it was given.
type refusedLogin struct{ error }

// renewRefused takes the error of a try with c. If the server refused a token and there is
// a new token, it returns the credential for a second try. Otherwise it returns the error to report.
func (f *Fetcher) renewRefused(ctx context.Context, c Credential, failure error) (renewed Credential, again bool, err error) {
	if _, isRefused := errors.AsType[refusedLogin](failure); !isRefused || c.tokenRequest == nil {
		return c, false, failure
	}
	req := *c.tokenRequest
	req.Refused = c.Password
	renewed, err = f.askForToken(ctx, req)
	if err != nil {
		return c, false, cause.Reword(err, fmt.Sprintf("%v, and it cannot be renewed: %v", failure, err))
	}
	if renewed.Password == c.Password {
		return c, false, failure
	}
	return renewed, true, nil
}

// withRenewal calls try, and calls it once more with a new token if the server refuses the first.
func (f *Fetcher) withRenewal(ctx context.Context, c Credential, try func(Credential) (note, error)) (note, error) {
	n, err := try(c)
	renewed, again, err := f.renewRefused(ctx, c, err)
	if !again {
		return n, err
	}
	return try(renewed)
}
