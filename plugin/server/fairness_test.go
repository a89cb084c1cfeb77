package server_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func of(project, name string, app sidecar.App) sidecar.App {
	return app.With("ARGOCD_APP_PROJECT_NAME", project).With("ARGOCD_APP_NAME", name)
}

// withinPatience is Names for an app that must not wait for a render that never ends.
func withinPatience(t *testing.T, s *sidecar.Server, app sidecar.App) string {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	return s.Names(ctx, app)
}

func TestLongRendersHoldUpNoOtherProject(t *testing.T) {
	t.Parallel()
	s := withMetrics(t)
	start := func(project string, seconds int) <-chan string {
		return inBackground(func() string {
			return s.Names(t.Context(), of(project, fmt.Sprint("app", seconds), slowApp(seconds)))
		})
	}
	first := start("busy", 1030)
	s.Find("sleep 1030")
	start("busy", 1031)
	s.Find("sleep 1031")
	if got := withinPatience(t, s, of("quiet", "small", plainApp())); got != "a" {
		t.Fatalf("got %q", got)
	}

	// A long render gives the spare worker up to a new render, and starts over once the new render has ended.
	preempted := start("other", 1032)
	firstTry := s.Find("sleep 1032")
	if got := withinPatience(t, s, of("quiet", "next", plainApp())); got != "a" {
		t.Fatalf("got %q", got)
	}
	sidecar.Eventually(t, "the render to start over", func() bool { return s.Find("sleep 1032").PID != firstTry.PID })
	wake(t, s, 1032)
	wake(t, s, 1030)
	if a, b := <-first, <-preempted; a != "built" || b != "built" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestAPreemptedRenderPreemptsNoOther(t *testing.T) {
	t.Parallel()
	s := withMetrics(t, "SLIPWAY_WORKERS=1")
	start := func(project string, seconds int) <-chan string {
		done := inBackground(func() string { return s.Names(t.Context(), of(project, "app", slowApp(seconds))) })
		s.Find(fmt.Sprint("sleep ", seconds))
		return done
	}
	start("busy", 1034)
	preempted, running := start("first", 1035), start("second", 1036)
	onSpare := s.Find("sleep 1036")
	awaitMetric(t, s, "slipway_requests_waiting 1")
	time.Sleep(2 * time.Second) // That is twice the time after which a new render would preempt it.
	testenv.Must(t, syscall.Kill(onSpare.PID, syscall.SIGKILL))
	wake(t, s, 1035)
	if a, b := <-running, <-preempted; a != "built" || b != "built" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestSlowDownloadsHoldUpNoOtherProjectAtTheHost(t *testing.T) {
	t.Parallel()
	web, s, release := remote.Start(t, remote.Options{}), withOutages(t, "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=1m"), make(chan struct{})
	testenv.Write(t, web.Dir, files{"slow0.yaml": cm("slow"), "slow1.yaml": cm("slow"), "slow2.yaml": cm("slow"), "quick.yaml": cm("quick")})
	web.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "slow") {
			<-release
		}
		return false
	})
	var slow sync.WaitGroup
	for i := range 3 {
		slow.Go(func() {
			s.Want(t, of("busy", fmt.Sprint("app", i), withBase(fmt.Sprintf("%s/slow%d.yaml", web.URL, i))), "slow")
		})
	}
	awaitMetric(t, s, "slipway_requests_downloading 3")
	if got := withinPatience(t, s, of("quiet", "small", withBase(web.URL+"/quick.yaml"))); got != "quick" {
		t.Errorf("got %q", got)
	}
	close(release)
	slow.Wait()
}

func TestABuildsDownloadsRunSideBySide(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), withOutages(t, "SLIPWAY_BUILD_NETWORK=true", "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=1m")
	testenv.Write(t, web.Dir, files{"a.yaml": cm("a"), "b.yaml": cm("b")})
	// Neither is answered until both have been asked for.
	var asked atomic.Int64
	both := make(chan struct{})
	web.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if asked.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
		case <-r.Context().Done():
		}
		return false
	})
	app := sidecar.Files(files{
		"a/kustomization.yaml": "resources: [" + web.URL + "/a.yaml]", "b/kustomization.yaml": "resources: [" + web.URL + "/b.yaml]",
		"app/slipway.yaml": "build: {steps: ['kustomize build ../a > a.yaml & kustomize build ../b > b.yaml; wait']}",
	})
	if got := withinPatience(t, s, app); got != "a b" {
		t.Errorf("got %q", got)
	}
}
