// Package api reads from a running Argo CD, through its REST API. Every request is a GET.
package api

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
)

const (
	// MaxRequests is how many requests a caller should have open at once, since each may cost the repo-server a render.
	MaxRequests = 8
	// requestTimeout is longer than the API server's own wait for the repo-server, which gives the better error.
	requestTimeout            = 5 * time.Minute
	maxAnswer      limit.Size = 512 << 20
)

// ErrLogin marks an error after which no other request can succeed.
var ErrLogin = errors.New("log in with `argocd login`, or set " + TokenVariable)

// Options say which server to read.
type Options struct {
	// Server is a URL, or HOST[:PORT].
	Server string
	// Insecure accepts any certificate.
	Insecure bool
	// Header is added to each request, for a proxy in front of Argo CD.
	Header http.Header
}

// Client is safe for concurrent use.
type Client struct {
	login    login
	header   http.Header
	http     *http.Client
	version  *semver.Version
	settings settings
}

// Connect makes sure that the server is an Argo CD, and that it accepts the login.
func Connect(ctx context.Context, options Options) (*Client, error) {
	l, err := findLogin(options)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: l.tls, MaxIdleConnsPerHost: MaxRequests}
	c := &Client{login: l, header: options.Header, http: &http.Client{
		Transport:     &retry.Transport{Base: transport, Policy: retryPolicy},
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, step := range []func(context.Context) error{c.readVersion, c.checkLogin, c.readSettings} {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", l.base, err)
		}
	}
	return c, nil
}

// URL returns the server's address.
func (c *Client) URL() string { return c.login.base }

// retryPolicy leaves out the status 500, which is how Argo CD says that an app does not render.
func retryPolicy() retry.Policy {
	passing := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return &retry.GenericPolicy{
		Retryable: func(response *http.Response, err error) (bool, error) {
			return err == nil && slices.Contains(passing, response.StatusCode), nil
		},
		Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 5 * time.Second, MaxRetry: 3,
	}
}

var errNotArgoCD = errors.New("does not answer as Argo CD's API does; check the URL, and its path if Argo CD has a root path")

func (c *Client) readVersion(ctx context.Context) error {
	var answer struct{ Version string }
	err := get(ctx, c, "/api/version", nil, &answer)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusNotFound {
		return errNotArgoCD
	}
	if err != nil {
		return err
	}
	c.version, err = semver.NewVersion(answer.Version)
	if err != nil {
		return errNotArgoCD
	}
	return nil
}

// checkLogin is needed because a server that allows anonymous users takes an expired token for none, and then lists fewer apps.
func (c *Client) checkLogin(ctx context.Context) error {
	if c.login.token == "" {
		return nil
	}
	var answer struct{ LoggedIn bool }
	if err := get(ctx, c, "/api/v1/session/userinfo", nil, &answer); err != nil {
		return err
	}
	if !answer.LoggedIn {
		return c.loginError()
	}
	return nil
}

func (c *Client) loginError() error {
	if c.login.token == "" {
		return fmt.Errorf("there is no token for this server; %w", ErrLogin)
	}
	return fmt.Errorf("the token in %s has expired, or is not for this server; %w", c.login.tokenSource, ErrLogin)
}

// Refusal is an answer with an error status.
type Refusal struct {
	Status int
	// Message is Argo CD's own, or "" if something else has answered.
	Message string
}

func (r *Refusal) Error() string {
	if r.Message != "" {
		return r.Message
	}
	return fmt.Sprintf("the answer is %d %s", r.Status, http.StatusText(r.Status))
}

// get decodes the answer to a request.
func get[T any](ctx context.Context, c *Client, path string, query url.Values, answer *T) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.login.base+path, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery = query.Encode()
	for name, values := range c.header {
		request.Header[name] = values
	}
	// Argo CD also takes its token from a cookie, which leaves Authorization to a proxy that needs that header.
	if c.login.token != "" && request.Header.Get("Authorization") != "" {
		request.AddCookie(&http.Cookie{Name: "argocd.token", Value: c.login.token}) //nolint:gosec // A request's cookie has no attributes.
	} else if c.login.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.login.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return connectionError(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(maxAnswer)+1))
	switch {
	case err != nil:
		return err
	case limit.Size(len(body)) > maxAnswer:
		return fmt.Errorf("the answer is over the limit of %s", maxAnswer)
	case response.StatusCode != http.StatusOK:
		return c.refusal(response, body)
	case json.Unmarshal(body, answer) != nil:
		return errNotArgoCD
	}
	return nil
}

func connectionError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // The caller names the server.
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; name its CA in SSL_CERT_FILE, or give --insecure", err)
	}
	return err
}

func (c *Client) refusal(response *http.Response, body []byte) error {
	if target := response.Header.Get("Location"); target != "" {
		target, _, _ = strings.Cut(fetch.WithoutLogin(target), "?")
		return fmt.Errorf("redirects to %s; give --server Argo CD's own URL, or --header what a proxy in front of it needs", target)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return c.loginError()
	}
	var answer struct{ Message string }
	_ = json.Unmarshal(body, &answer) // A proxy's page has no message.
	return &Refusal{Status: response.StatusCode, Message: fetch.Redact(answer.Message)}
}
