package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/docker/docker-credential-helpers/client"
	helpers "github.com/docker/docker-credential-helpers/credentials"
	"github.com/golang-jwt/jwt/v5"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/sandbox"
)

const (
	// helperLifetime is assumed, as a helper does not say when its token expires, and may give one from a cache of its own.
	helperLifetime  = 5 * time.Minute
	maxHelperOutput = 1 << 20
	// identityTokenUser is the user name with which a helper marks an OAuth refresh token.
	identityTokenUser = "<token>"
)

var helperName = lazyRegexp(`^[A-Za-z0-9][\w.-]*$`)

func (f *Fetcher) helperToken(ctx context.Context, c Credential) (issued, error) {
	if !helperName().MatchString(c.Helper) {
		return issued{}, errors.New("credentialHelper must be only the name that follows docker-credential-, such as ecr-login")
	}
	at, err := giturl.Parse(c.URL)
	if err != nil {
		return issued{}, err
	}
	server := credentials.ServerAddressFromRegistry(at.Host)
	if !at.HasDefaultPort() {
		server = at.Endpoint()
	}
	run := &helperRun{ctx: ctx, program: "docker-credential-" + c.Helper, env: f.Access.Operator.helperEnv()}
	login, err := client.Get(run.withArgs, server)
	// The library's own error is not shown, since it quotes all that the helper printed.
	switch {
	case err == nil && login.Secret != "":
		return issued{Token{Username: login.Username, Password: login.Secret}, assumedLifetime(login.Secret)}, nil
	case ctx.Err() != nil:
		return issued{}, f.hangError(run.program)
	case errors.Is(run.failure, exec.ErrNotFound):
		return issued{}, fmt.Errorf("%s is not on PATH", run.program)
	case err == nil || helpers.IsErrCredentialsNotFound(err):
		err = fmt.Errorf("has no login for %s", server)
	case run.failure != nil:
		err = fmt.Errorf("failed: %w", run.failure)
	default:
		err = errors.New("did not print a login as JSON")
	}
	return issued{}, fmt.Errorf("%s %w; to see more, run: echo %s | %s get", run.program, err, server, run.program)
}

// assumedLifetime is helperLifetime, or less for a JWT that expires sooner.
func assumedLifetime(secret string) time.Duration {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(secret, &claims); err != nil || claims.ExpiresAt == nil {
		return helperLifetime
	}
	return min(helperLifetime, time.Until(claims.ExpiresAt.Time))
}

// helperRun is a client.Program. Docker's own, like that of oras, would pass the helper's standard error
// on to our log, and would not use sandbox.Start, without which a server may reap the helper as an orphan.
type helperRun struct {
	ctx       context.Context
	program   string
	args, env []string
	stdin     io.Reader
	failure   error
}

func (h *helperRun) withArgs(args ...string) client.Program {
	h.args = args
	return h
}

func (h *helperRun) Input(stdin io.Reader) { h.stdin = stdin }

func (h *helperRun) Output() ([]byte, error) {
	var out bytes.Buffer
	h.failure = h.run(&out)
	// The protocol has a helper print its error message where it would print the login.
	message := out.String()
	if _, exited := errors.AsType[*exec.ExitError](h.failure); exited && strings.TrimSpace(message) != "" && !strings.Contains(message, "{") {
		h.failure = fmt.Errorf("%w: %s", h.failure, excerpt(message))
	}
	return out.Bytes(), h.failure
}

func (h *helperRun) run(stdout io.Writer) error {
	ctx, stop := context.WithCancelCause(h.ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, h.program, h.args...)
	// This process may be in a repository, whose files must not configure the helper.
	cmd.Dir = "/"
	cmd.Env, cmd.Stdin = h.env, h.stdin
	cmd.Stdout = limit.NewMeter("its output", maxHelperOutput, "", stop).Into(stdout)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	wait, err := sandbox.Start(cmd)
	if err != nil {
		return err
	}
	err = wait()
	switch {
	case ctx.Err() != nil && h.ctx.Err() == nil:
		return fmt.Errorf("it printed over %s", limit.Size(maxHelperOutput))
	case errors.Is(err, exec.ErrWaitDelay):
		return nil // The helper has left an agent running, which holds the pipe open.
	}
	return err
}
