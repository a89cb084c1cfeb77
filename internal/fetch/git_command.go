package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/sandbox"
)

// gitRemote runs git for one remote, in a scratch directory.
type gitRemote struct {
	fetcher *Fetcher
	// gitDir is the repository to fetch into: dir itself, or a mirror.
	dir, gitDir string
	url         string
	at          giturl.Address
	credential  Credential
	env         []string
}

func (f *Fetcher) openGit(ctx context.Context, ref Ref) (*gitRemote, error) {
	return f.openGitInto(ctx, ref, "")
}

// openGitInto takes "" for a repository in the scratch directory.
func (f *Fetcher) openGitInto(ctx context.Context, ref Ref, gitDir string) (*gitRemote, error) {
	parent, err := f.TempDir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "git-")
	if err != nil {
		return nil, err
	}
	g := &gitRemote{fetcher: f, dir: dir, gitDir: cmp.Or(gitDir, dir)}
	if _, err := retry(ctx, f, func() (*gitRemote, error) { return g, g.aim(ctx, ref.URL) }); err != nil {
		g.close()
		return nil, err
	}
	f.progress("%s", ref)
	return g, nil
}

func (g *gitRemote) close() { _ = sandbox.RemoveAll(g.dir) } // The worker's directory goes later anyway.

// run returns what git printed, unless stdout takes it.
func (g *gitRemote) run(ctx context.Context, stdout io.Writer, args ...string) (string, error) {
	return g.runWith(ctx, git.Runner{Stdout: stdout}, args)
}

func (g *gitRemote) runWith(ctx context.Context, runner git.Runner, args []string) (string, error) {
	runner.Dir, runner.Env = g.dir, g.env
	out, err := runner.Run(ctx, args...)
	if errors.Is(err, git.ErrSilent) {
		_ = os.Remove(filepath.Join(g.gitDir, "shallow.lock")) // A killed fetch may leave this lock, which would block the next try.
		return "", stalled(g.at.Host, runner.Silence)
	}
	if failed, ok := errors.AsType[git.Error](err); ok {
		return "", g.explain(gitProgress().ReplaceAllString(failed.Log, ""), failed)
	}
	return out, err
}

// online runs a command against the remote, and once more with a new token if the remote refuses the first.
func (g *gitRemote) online(ctx context.Context, command []string, args ...string) (string, error) {
	out, err := g.onlineWithRetries(ctx, command, args)
	_, again, err := g.fetcher.renewRefused(ctx, g.credential, err)
	if !again {
		return out, err
	}
	if err := g.aim(ctx, g.url); err != nil { // This picks up the new token.
		return "", err
	}
	return g.onlineWithRetries(ctx, command, args)
}

func (g *gitRemote) onlineWithRetries(ctx context.Context, command, args []string) (string, error) {
	var runner git.Runner
	// Git's own limit covers neither connecting nor SSH. On a laptop, silence may be a login prompt.
	if g.fetcher.Access.Enforced {
		runner.Silence = g.fetcher.answerTime()
	}
	run := func() (string, error) {
		return g.runWith(ctx, runner, slices.Concat(command, []string{"--", g.url}, args))
	}
	return retry(ctx, g.fetcher, func() (string, error) {
		out, err := run()
		if errors.Is(err, errRedirected) {
			err = g.follow(ctx)
			if err == nil {
				out, err = run()
			}
		}
		if _, busy := errors.AsType[busyServer](err); busy {
			// Git does not show the Retry-After.
			_, again := g.probe(ctx)
			if _, asked := errors.AsType[throttled](again); asked {
				err = again
			}
		}
		return out, err
	})
}

const gitProbe = "/info/refs?service=git-upload-pack"

// probe makes Git's first request, and returns the URL that it led to.
func (g *gitRemote) probe(ctx context.Context) (string, error) {
	reply, err := g.fetcher.request(ctx, strings.TrimRight(g.url, "/")+gitProbe, g.at, g.credential, map[string]string{})
	if err != nil {
		return "", err
	}
	reply.Body.Close()
	return reply.Request.URL.String(), nil
}

// follow finds where the repository has moved. Git is not left to follow a
// redirect itself, as it would take the login along and check no address.
func (g *gitRemote) follow(ctx context.Context) error {
	url, err := g.probe(ctx)
	if err != nil {
		return err
	}
	moved, ok := strings.CutSuffix(url, gitProbe)
	if !ok {
		return g.fetcher.loginError(g.at.Host, g.credential, http.StatusFound)
	}
	return g.aim(ctx, moved)
}

var (
	errRedirected = errors.New("it is redirected")

	gitRedirect  = lazyRegexp(`returned error: 30\d`)
	gitLogin     = lazyRegexp(`could not read (Username|Password)|Authentication failed|returned error: 40[13]|Permission denied \(`)
	gitDNS       = lazyRegexp(`Could not resolve host`)
	gitTransient = lazyRegexp(`returned error: (5\d\d|429)|Failed to connect|Connection (refused|reset|timed out|closed)|` +
		`early EOF|RPC failed|Empty reply|transfer closed|too slow`)
	gitThrottled = lazyRegexp(`URL returned error: (429|503)`)
	gitProgress  = lazyRegexp(`(remote: )?((Enumerating|Counting|Compressing|Receiving|Unpacking) objects|Resolving deltas|Total \d)[^\r\n]*`)
	gitNoise     = lazyRegexp(`(?s)fatal: Could not read from remote repository.*|fatal: |error: `)
)

// lazyRegexp compiles a pattern on first use, which keeps it out of every command's start-up.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// busyServer is Git's report of a reply that may have had a Retry-After header.
type busyServer struct{ error }

func (g *gitRemote) explain(log string, exit error) error {
	withoutPaths := strings.NewReplacer(g.gitDir, "…", g.dir, "…").Replace(log)
	text := strings.Join(strings.Fields(gitNoise().ReplaceAllString(withoutPaths, "")), " ")
	_, encoded, _ := strings.Cut(g.credential.header(), " ")
	for _, secret := range []string{encoded, g.credential.Password} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	if text == "" {
		text = exit.Error()
	}
	err := fmt.Errorf("git: %.400s", text)
	switch {
	case errors.Is(exit, git.ErrDiskFull):
		return git.ErrDiskFull
	case gitRedirect().MatchString(log):
		return errRedirected
	case gitLogin().MatchString(log):
		return g.fetcher.loginError(g.at.Host, g.credential, 0)
	case gitDNS().MatchString(log):
		return fmt.Errorf("%w for %s", errNoAddress, g.at.Host)
	case strings.Contains(log, "Host key verification failed"):
		return fmt.Errorf("the SSH key of %s is unknown or has changed; add it to the known hosts", g.at.Host)
	case gitThrottled().MatchString(log):
		return transient{busyServer{fmt.Errorf("%s: %w", g.at.Host, err)}}
	case gitTransient().MatchString(log):
		return transient{fmt.Errorf("%s: %w", g.at.Host, err)}
	}
	return err
}
