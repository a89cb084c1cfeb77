package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/giturl"
)

const (
	connectTime  = 10 * time.Second
	maxRedirects = 10
)

// client returns a client for a request that starts at origin. The credential
// stays with that server, wherever redirects lead.
func (f *Fetcher) client(origin giturl.Address, c Credential) *http.Client {
	f.mu.Lock()
	defer f.mu.Unlock()
	c.tokenRequest = nil // Its address would make each key differ.
	key := fmt.Sprintf("%s %s %#v", origin.Scheme, origin.Endpoint(), c)
	if f.clients[key] == nil {
		if f.clients == nil {
			f.clients = map[string]*http.Client{}
		}
		f.clients[key] = &http.Client{
			Transport: &router{fetcher: f, origin: origin, credential: c, transports: map[string]*http.Transport{}},
			CheckRedirect: func(r *http.Request, via []*http.Request) error {
				// Go itself keeps a login for another port or a subdomain.
				r.Header.Del("Referer")
				if r.URL.Host != via[0].URL.Host || r.URL.Scheme != via[0].URL.Scheme {
					r.Header.Del("Authorization")
					if r.Body != nil && r.Body != http.NoBody {
						return errors.New("a login was redirected to another host")
					}
				}
				if len(via) > maxRedirects {
					return errors.New("it redirects without end")
				}
				return nil
			},
		}
	}
	return f.clients[key]
}

// router gives each server a transport of its own, with that server's CAs.
type router struct {
	fetcher    *Fetcher
	origin     giturl.Address
	credential Credential

	mu         sync.Mutex
	transports map[string]*http.Transport
}

func (r *router) RoundTrip(req *http.Request) (*http.Response, error) {
	at, err := giturl.FromURL(req.URL)
	if err != nil || at.Scheme != "http" && at.Scheme != "https" {
		return nil, errors.New("only http and https URLs can be fetched")
	}
	transport, err := r.transport(req.Context(), at)
	if err != nil {
		return nil, err
	}
	if req.Header.Get("User-Agent") == "" {
		req = req.Clone(req.Context())
		req.Header.Set("User-Agent", "slipway")
	}
	ctx, stop := context.WithCancelCause(req.Context())
	reply, err := transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		stop(nil)
		return nil, networkError(at.Host, err)
	}
	reply.Body = &body{ReadCloser: reply.Body, host: at.Host, idle: r.fetcher.idleTime(), ctx: ctx, stop: stop}
	if err := throttling(at.Host, reply); err != nil {
		reply.Body.Close()
		return nil, err
	}
	return reply, nil
}

func (r *router) CloseIdleConnections() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.transports {
		t.CloseIdleConnections()
	}
}

func (r *router) transport(ctx context.Context, at giturl.Address) (*http.Transport, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := at.Scheme + at.Endpoint()
	if t := r.transports[key]; t != nil {
		return t, nil
	}
	c := Credential{Proxy: r.credential.Proxy, NoProxy: r.credential.NoProxy}
	if r.origin.SameServer(at) {
		c = r.credential
	}
	way, err := r.fetcher.route(ctx, at, c)
	if err != nil {
		return nil, err
	}
	t := &http.Transport{
		Proxy: http.ProxyURL(way.proxy), DialContext: way.dial, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: connectTime, ResponseHeaderTimeout: r.fetcher.answerTime(), IdleConnTimeout: time.Minute,
	}
	t.TLSClientConfig, err = r.fetcher.tlsConfig(at, c)
	if err != nil {
		return nil, err
	}
	r.transports[key] = t
	return t, nil
}

// route is a checked way to a server: a proxy, or else its addresses.
type route struct {
	proxy *url.URL
	addrs []string
}

func (f *Fetcher) route(ctx context.Context, at giturl.Address, c Credential) (way route, err error) {
	proxies := f.Access.Operator.proxies()
	if c.Proxy != "" {
		proxies.HTTPProxy, proxies.HTTPSProxy, proxies.NoProxy = c.Proxy, c.Proxy, c.NoProxy
	}
	way.proxy, err = proxies.ProxyFunc()(&url.URL{Scheme: at.Scheme, Host: at.Endpoint()})
	if err != nil {
		return way, errors.New("the proxy's URL is not valid")
	}
	// A host that the operator vouches for need not be known to our own DNS.
	if way.proxy != nil && (!f.Access.Enforced || f.Access.names(at.Host, at.Port)) {
		return way, nil
	}
	addrs, err := f.allowed(ctx, at.Host, at.Port)
	if way.proxy != nil && errors.Is(err, errNoAddress) {
		return way, nil
	}
	for _, addr := range addrs {
		way.addrs = append(way.addrs, addr.Unmap().String())
	}
	return way, err
}

func (way route) dial(ctx context.Context, network, endpoint string) (conn net.Conn, err error) {
	if way.proxy != nil {
		return (&net.Dialer{Timeout: connectTime}).DialContext(ctx, network, endpoint)
	}
	_, port, err := net.SplitHostPort(endpoint)
	dialer := net.Dialer{Timeout: max(connectTime/time.Duration(len(way.addrs)), 2*time.Second)}
	for _, addr := range way.addrs {
		conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(addr, port))
		if err == nil {
			break
		}
	}
	return conn, err
}

func (f *Fetcher) tlsConfig(at giturl.Address, c Credential) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.Insecure}
	if name := cmp.Or(c.authorityFile, f.Access.Operator.authorityFile(at.Host)); name != "" {
		pem, _ := os.ReadFile(name) // No certificate is found in it then.
		config.RootCAs, _ = x509.SystemCertPool()
		if config.RootCAs == nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", name)
		}
	}
	if c.ClientCert != "" {
		pair, err := tls.X509KeyPair([]byte(c.ClientCert), []byte(c.ClientKey))
		if err != nil {
			return nil, fmt.Errorf("the client certificate for %s: %w", at.Host, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// networkError names the host, and marks what is worth another try.
func networkError(host string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch op, _ := errors.AsType[*net.OpError](err); {
	case err == nil || notTLS:
		return err
	case untrusted:
		return fmt.Errorf("%s: %w; add its CA to Argo CD's TLS certificates, or to SSL_CERT_FILE", host, err)
	case op != nil && op.Op == "remote error":
		return fmt.Errorf("%s: %w", host, err)
	}
	return transient{fmt.Errorf("cannot reach %s: %w", host, err)}
}

// plainError drops the URL that net/http puts in an error: after a redirect
// it may hold a signature.
func plainError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
