package server_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const goesOn = "The render goes on"

func withDeadline(t *testing.T, s *sidecar.Server, app sidecar.App) string {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	return s.Names(ctx, app)
}

// slowApp cannot be cached. It ends when its sleep is killed.
func slowApp(seconds int) sidecar.App {
	return buildApp(fmt.Sprintf("sleep %d || true", seconds))
}

func wake(t *testing.T, s *sidecar.Server, seconds int) {
	testenv.Must(t, syscall.Kill(s.Find(fmt.Sprint("sleep ", seconds)).PID, syscall.SIGKILL))
}

func TestARetryJoinsTheRenderThatGoesOn(t *testing.T) {
	t.Parallel()
	s, app := withMetrics(t, "SLIPWAY_WORKERS=1"), slowApp(1020)
	sidecar.CheckError(t, withDeadline(t, s, app.With("ARGOCD_GIT_ASKPASS_NONCE", "first")), "sleep 1020", "ahead of Argo CD's deadline of 4s", goesOn)
	awaitMetric(t, s, "slipway_background_renders 1")
	s.Want(t, plainApp(), "a")
	sidecar.CheckError(t, withDeadline(t, s, slowApp(1021)), "was stopped", "SLIPWAY_BACKGROUND_RENDERS")

	retry := inBackground(func() string { return s.Names(t.Context(), app.With("ARGOCD_GIT_ASKPASS_NONCE", "second")) })
	awaitMetric(t, s, "slipway_requests_in_flight 1")
	wake(t, s, 1020)
	if got := <-retry; got != "built" {
		t.Errorf("the retry got %q", got)
	}
	awaitMetric(t, s, "slipway_background_renders 0")
	s.Settle()
}

func TestALateResultServesOneIdenticalRequest(t *testing.T) {
	t.Parallel()
	s, app := sidecar.Start(t), slowApp(1022)
	sidecar.CheckError(t, withDeadline(t, s, app), goesOn)
	wake(t, s, 1022)
	s.Lines("finished after the deadline", 1)
	rendersAgain := func(app sidecar.App) {
		answer := inBackground(func() string { return s.Names(t.Context(), app) })
		wake(t, s, 1022)
		<-answer
	}
	rendersAgain(app.With("ARGOCD_APP_REVISION", "another"))
	rendersAgain(sidecar.Files(files{"app/slipway.yaml": `build: {steps: ["sleep 1022 || true", cp built.in built.yaml]}`, "app/built.in": cm("other")}))
	if got := withDeadline(t, s, app); got != "built" {
		t.Errorf("the retry got %q", got)
	}
	rendersAgain(app)
}

func TestALateResultIsNotServedOnceItsKeyIsGone(t *testing.T) {
	t.Parallel()
	key, err := os.ReadFile(sopsExample("example-key.txt"))
	testenv.Must(t, err)
	for seconds, change := range map[int]files{1023: {"policy.yaml": "projects: {default: {}}"}, 1024: {"key.txt": ""}} {
		dir := testenv.Write(t, t.TempDir(), files{"policy.yaml": "projects: {default: {ageKeys: [key.txt]}}", "key.txt": string(key)})
		s := sidecar.Start(t, "SLIPWAY_POLICY="+dir+"/policy.yaml")
		app := sidecar.Files(files{"app/s.in": encryptedSecret(t), "app/slipway.yaml": fmt.Sprintf("build: {steps: ['sleep %d || cp s.in s.yaml']}", seconds)})
		sidecar.CheckError(t, withDeadline(t, s, app), goesOn)
		wake(t, s, seconds)
		s.Lines("finished after the deadline", 1)
		testenv.Write(t, dir, change)
		retry := inBackground(func() string { return s.Names(t.Context(), app) })
		wake(t, s, seconds)
		sidecar.CheckError(t, <-retry, "no age key fits")
	}
}

func TestALateFailureReachesTheRetry(t *testing.T) {
	t.Parallel()
	s, app := sidecar.Start(t, "SLIPWAY_TIMEOUT=5s"), jsonnetApp(spinning)
	sidecar.CheckError(t, withDeadline(t, s, app), goesOn)
	s.Lines("failed after the deadline", 1)
	sidecar.CheckError(t, withDeadline(t, s, app), "time limit of 5s")
}

func TestADeadlineNamesTheHost(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), withOutages(t)
	web.Intercept(stall)
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
	defer cancel()
	answers := many(ctx, s, 4, umbrella(web.URL, "1.x"))()
	for _, answer := range answers {
		sidecar.CheckError(t, answer, "waiting for "+web.Host())
	}
	if n := strings.Count(strings.Join(answers, ""), goesOn); n != 1 {
		t.Errorf("%d renders go on", n)
	}
	// Shutting down does not wait for it.
	s.Stop(syscall.SIGTERM)
	if !s.Cmd.ProcessState.Success() {
		t.Error("the server ended with", s.Cmd.ProcessState)
	}
}
