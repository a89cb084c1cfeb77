package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/sandbox"
)

// gitRemote runs git for one remote, in a scratch directory.
type gitRemote struct {
	fetcher    *Fetcher
	dir        string
	url        string
	at         address
	credential Credential
	env        []string
}

func (f *Fetcher) openGit(ctx context.Context, ref Ref) (*gitRemote, error) {
	parent, err := f.TempDir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "git-")
	if err != nil {
		return nil, err
	}
	g := &gitRemote{fetcher: f, dir: dir}
	if _, err := retry(ctx, func() (*gitRemote, error) { return g, g.aim(ctx, ref.URL) }); err != nil {
		g.close()
		return nil, err
	}
	f.progress("%s", ref)
	return g, nil
}

func (g *gitRemote) close() { _ = sandbox.RemoveAll(g.dir) } // The worker's directory goes later anyway.

// run returns what git printed, unless stdout takes it.
func (g *gitRemote) run(ctx context.Context, stdout io.Writer, args ...string) (string, error) {
	out, err := git.Runner{Dir: g.dir, Env: g.env, Stdout: stdout}.Run(ctx, args...)
	if failed, ok := errors.AsType[git.Error](err); ok {
		return "", g.explain(failed.Log, failed)
	}
	return out, err
}

// online runs a command against the remote.
func (g *gitRemote) online(ctx context.Context, command []string, args ...string) (string, error) {
	return retry(ctx, func() (string, error) {
		out, err := g.run(ctx, nil, slices.Concat(command, []string{"--", g.url}, args)...)
		if errors.Is(err, errRedirected) {
			err = g.follow(ctx)
			if err == nil {
				out, err = g.run(ctx, nil, slices.Concat(command, []string{"--", g.url}, args)...)
			}
		}
		return out, err
	})
}

// follow finds where the repository has moved. Git is not left to follow a
// redirect itself, as it would take the login along and check no address.
func (g *gitRemote) follow(ctx context.Context) error {
	const probe = "/info/refs?service=git-upload-pack"
	reply, err := g.fetcher.request(ctx, strings.TrimRight(g.url, "/")+probe, g.at, g.credential, map[string]string{})
	if err != nil {
		return err
	}
	reply.Body.Close()
	moved, ok := strings.CutSuffix(reply.Request.URL.String(), probe)
	if !ok {
		return g.fetcher.loginError(g.at.host, g.credential, http.StatusFound)
	}
	return g.aim(ctx, moved)
}

var (
	errRedirected = errors.New("it is redirected")

	gitRedirect  = regexp.MustCompile(`returned error: 30\d`)
	gitLogin     = regexp.MustCompile(`could not read (Username|Password)|Authentication failed|returned error: 40[13]|Permission denied \(`)
	gitDNS       = regexp.MustCompile(`Could not resolve host`)
	gitTransient = regexp.MustCompile(`returned error: (5\d\d|429)|Failed to connect|Connection (refused|reset|timed out|closed)|early EOF|RPC failed|Empty reply|transfer closed`)
	gitNoise     = regexp.MustCompile(`(?s)fatal: Could not read from remote repository.*|fatal: |error: `)
)

func (g *gitRemote) explain(log string, exit error) error {
	text := strings.Join(strings.Fields(gitNoise.ReplaceAllString(strings.ReplaceAll(log, g.dir, "…"), "")), " ")
	if password := g.credential.Password + g.credential.BearerToken; password != "" {
		text = strings.ReplaceAll(text, password, "…")
	}
	if text == "" {
		text = exit.Error()
	}
	err := fmt.Errorf("git: %.400s", text)
	switch {
	case gitRedirect.MatchString(log):
		return errRedirected
	case gitLogin.MatchString(log):
		return g.fetcher.loginError(g.at.host, g.credential, 0)
	case gitDNS.MatchString(log):
		return fmt.Errorf("%w for %s", errNoAddress, g.at.host)
	case strings.Contains(log, "Host key verification failed"):
		return fmt.Errorf("the SSH key of %s is unknown or has changed; add it to the known hosts", g.at.host)
	case gitTransient.MatchString(log):
		return transient{err}
	}
	return err
}
