package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// source is a server with an app that yields db-1.0.0, and that asks it on each render.
type source struct {
	*remote.Server
	app sidecar.App
	// check ends the path of the request that each render begins with.
	check string
}

// forEachProtocol runs a test, in parallel, on a Helm repository, a registry and a Git server.
func forEachProtocol(t *testing.T, test func(*testing.T, source)) {
	t.Parallel()
	run := func(name string, prepare func(*testing.T, *remote.Server) source) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, prepare(t, remote.Start(t, remote.Options{})))
		})
	}
	run("http", func(_ *testing.T, web *remote.Server) source {
		web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
		return source{web, umbrella(web.URL, "1.x"), "/index.yaml"}
	})
	run("git", func(_ *testing.T, web *remote.Server) source {
		web.Commit("r.git", base("db-1.0.0"))
		return source{web, withBase(web.URL + "/r.git//base?ref=main"), "/info/refs"}
	})
	run("oci", func(t *testing.T, web *remote.Server) source {
		registry := remote.StartRegistry(t, false)
		registry.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
		web.Forward(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Host}))
		return source{web, umbrella("oci://"+web.Host()+"/charts", "1.x"), "/tags/list"}
	})
}

// onCheck lets hook answer the nth check, from 1, and returns their count.
func (s source) onCheck(hook func(n int64, w http.ResponseWriter, r *http.Request) bool) *atomic.Int64 {
	var checks atomic.Int64
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, s.check) && hook(checks.Add(1), w, r)
	})
	return &checks
}

// stall sends the start of a reply, and no more.
func stall(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
	_, _ = w.Write([]byte(`{"tags": [`))
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
	return true
}

func withOutages(t *testing.T, env ...string) *sidecar.Server {
	policy := testenv.Write(t, t.TempDir(), files{"policy.yaml": loopbackPolicy}) + "/policy.yaml"
	return withMetrics(t, append(env, "SLIPWAY_POLICY="+policy)...)
}

// many sends n apps of one kind at once, and returns the function that waits for their answers.
func many(ctx context.Context, s *sidecar.Server, n int, app sidecar.App) func() []string {
	answers := make([]string, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { answers[i] = s.Names(ctx, app.With("ARGOCD_APP_NAME", fmt.Sprint("app", i))) })
	}
	return func() []string { calls.Wait(); return slices.Compact(answers) }
}

func wantAll(t *testing.T, answers []string, want string) {
	t.Helper()
	if !slices.Equal(answers, []string{want}) {
		t.Errorf("got %q, want only %q", answers, want)
	}
}

func TestAppsThatWaitHoldNoWorkerAndShareOneCheck(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, slow source) {
		s, healthy := withOutages(t), remote.Start(t, remote.Options{})
		healthy.Publish("db", "2.0.0", remote.Chart("db", "2.0.0", nil))
		wantAll(t, many(t.Context(), s, 20, slow.app)(), "db-1.0.0")
		release := make(chan struct{})
		checks := slow.onCheck(func(int64, http.ResponseWriter, *http.Request) bool { <-release; return false })
		answers := many(t.Context(), s, 20, slow.app)
		awaitMetric(t, s, "slipway_requests_downloading 20")
		awaitMetric(t, s, "slipway_workers_busy 0")
		s.Want(t, plainApp(), "a")
		s.Want(t, umbrella(healthy.URL, "2.x"), "db-2.0.0")
		sidecar.Eventually(t, "spare workers to end", func() bool {
			return len(slices.DeleteFunc(s.Descendants(), func(p sidecar.Process) bool { return p.Command != "slipway-worker" })) <= 4
		})
		close(release)
		wantAll(t, answers(), "db-1.0.0")
		if checks.Load() != 1 {
			t.Errorf("the source was asked %d times", checks.Load())
		}
		s.Settle()
	})
}

func TestAStalledTransferIsRetried(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, src source) {
		src.onCheck(func(n int64, w http.ResponseWriter, r *http.Request) bool { return n == 1 && stall(w, r) })
		wantAll(t, many(t.Context(), withOutages(t, "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=1s"), 2, src.app)(), "db-1.0.0")
		src.onCheck(func(_ int64, w http.ResponseWriter, r *http.Request) bool { return stall(w, r) })
		withOutages(t, "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=300ms").WantError(t, src.app, "the download from 127.0.0.1 stalled")
	})
}

func TestOneRoundOfTriesIsShared(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, src source) {
		s, release := withOutages(t), make(chan struct{})
		checks := src.onCheck(func(_ int64, w http.ResponseWriter, _ *http.Request) bool {
			<-release
			w.WriteHeader(http.StatusInternalServerError)
			return true
		})
		answers := many(t.Context(), s, 6, src.app)
		awaitMetric(t, s, "slipway_requests_downloading 6")
		close(release)
		for _, answer := range answers() {
			sidecar.CheckError(t, answer, "127.0.0.1", "500")
		}
		if checks.Load() != 4 {
			t.Errorf("the source was asked %d times", checks.Load())
		}
		src.Intercept(nil)
		sidecar.Eventually(t, "the failure to be forgotten", func() bool { return s.Names(t.Context(), src.app) == "db-1.0.0" })
	})
}

func TestRetryAfter(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, src source) {
		throttle := func(seconds int) *atomic.Int64 {
			var until time.Time
			return src.onCheck(func(n int64, w http.ResponseWriter, _ *http.Request) bool {
				if n == 1 {
					until = time.Now().Add(time.Duration(seconds) * time.Second)
				}
				if time.Now().After(until) {
					return false
				}
				w.Header().Set("Retry-After", fmt.Sprint(seconds))
				w.WriteHeader(http.StatusTooManyRequests)
				return true
			})
		}
		s := withOutages(t, "SLIPWAY_TIMEOUT=100s")
		throttle(6)
		s.Want(t, src.app, "db-1.0.0")

		// That is past the time limit, so it fails at once, and the next app stays away too.
		checks := throttle(120)
		s.WantError(t, src.app, "127.0.0.1 answered 429", "asks to wait 2m0s")
		before := checks.Load()
		s.WantError(t, src.app.With("ARGOCD_APP_NAME", "next"), "asks to wait 2m0s")
		if checks.Load() != before {
			t.Error("the source was asked again")
		}
	})
}

func TestARenderThatIsSetAsideLeavesNoResult(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), withOutages(t, "SLIPWAY_WORKERS=1", "SLIPWAY_BUILD_NETWORK=true")
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	release := make(chan struct{})
	web.Intercept(func(http.ResponseWriter, *http.Request) bool { <-release; return false })
	// This build goes on without its download.
	app := sidecar.Files(files{
		"app/chart/Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: db, version: 1.x, repository: %q}]}", web.URL),
		"app/partial":          cm("partial"), "app/slipway.yaml": "build: {steps: ['helm template chart || cat partial'], stdout: true, inputs: [.]}",
	})
	answers := many(t.Context(), s, 3, app)
	awaitMetric(t, s, "slipway_requests_downloading 3")
	close(release)
	wantAll(t, answers(), "db-1.0.0")
}
