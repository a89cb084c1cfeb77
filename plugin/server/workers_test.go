package server_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestWorkersStayWarmAndAreReplaced(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_WORKERS=1", "SLIPWAY_CACHE_SIZE=0")
	first := s.Find("slipway-worker")
	s.Want(t, plainApp(), "a")
	s.WantError(t, jsonnetApp("error 'no'"))
	if s.Find("slipway-worker") != first {
		t.Error("the worker was not kept")
	}
	// While its standard error is held open, the server is slow to see it end.
	held, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", first.PID), os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer held.Close()
	testenv.Must(t, syscall.Kill(first.PID, syscall.SIGKILL))
	sidecar.Eventually(t, "the worker to be reaped", func() bool { return len(s.Descendants()) == 0 })
	s.Want(t, plainApp(), "a")
	awaitMetric(t, s, "slipway_workers_replaced_total 1")
}

func TestAWorkerKilledDuringARender(t *testing.T) {
	s := sidecar.Start(t, "SLIPWAY_WORKERS=1")
	running := inBackground(func() string { return s.Names(t.Context(), buildApp("cp built.in half.yaml; setsid sleep 1004")) })
	s.Find("sleep 1004")
	testenv.Must(t, syscall.Kill(s.Find("slipway-worker").PID, syscall.SIGKILL))
	sidecar.CheckError(t, <-running, "setsid sleep 1004", "ended unexpectedly")
	s.Settle()
	s.Want(t, plainApp(), "a")
}

func TestAClientThatVanishes(t *testing.T) {
	s := sidecar.Start(t, "SLIPWAY_WORKERS=1")
	other := sidecar.Connect(t, s.Socket)
	running := inBackground(func() string { return other.Names(t.Context(), buildApp("sleep 1005")) })
	s.Find("sleep 1005")
	stream, err := other.GenerateManifest(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, stream.Send(plainApp().Header()))
	other.Conn.Close()
	sidecar.CheckError(t, <-running)
	s.Settle()
	s.Want(t, plainApp(), "a")
}

func TestKustomizesSchemaDoesNotLeak(t *testing.T) {
	const widget = "{apiVersion: example.org/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: %s}]}}"
	app := func(openapi string, inBase bool) sidecar.App {
		top, base := "resources: [base]\npatches: [{path: patch.yaml}]\n", "resources: [widget.yaml]\n"
		if inBase {
			base += openapi
		} else {
			top += strings.ReplaceAll(openapi, "schema.json", "base/schema.json")
		}
		return sidecar.Files(files{
			"app/kustomization.yaml": top, "app/base/kustomization.yaml": base,
			"app/base/widget.yaml": fmt.Sprintf(widget, "first"), "app/patch.yaml": fmt.Sprintf(widget, "second"),
			"app/base/schema.json": `{"definitions": {"Widget": {"type": "object",
				"x-kubernetes-group-version-kind": [{"group": "example.org", "version": "v1", "kind": "Widget"}],
				"properties": {"spec": {"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "object"},
				"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}`,
		})
	}
	s := sidecar.Start(t, "SLIPWAY_WORKERS=1", "SLIPWAY_CACHE_SIZE=0")
	for _, inBase := range []bool{false, true, false} {
		for _, openapi := range []string{"", "openapi: {path: schema.json}", ""} {
			manifests, err := s.Generate(t.Context(), app(openapi, inBase))
			testenv.Must(t, err)
			if merged := strings.Contains(manifests[0], "first"); merged != (openapi != "") {
				t.Errorf("with %q (in the base: %v) the result is %s", openapi, inBase, manifests[0])
			}
		}
	}
}

func TestIdenticalRequestsShareOneRender(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_WORKERS=1")
	// The archives differ, as real ones do, but not in their content.
	app := func(i int, name string) sidecar.App {
		return sidecar.Files(files{
			".git/FETCH_HEAD": fmt.Sprint(i), "app/a.in": cm(name + "-@"),
			"app/slipway.yaml": "build: {steps: ['sleep 1006 || sed s/@/$SRANDOM/ a.in > a.yaml']}",
		})
	}
	call := func(ctx context.Context, app sidecar.App) <-chan string {
		return inBackground(func() string { return s.Names(ctx, app) })
	}
	leaving, leave := context.WithCancel(t.Context())
	defer leave()
	call(leaving, app(0, "a"))
	first := s.Find("sleep 1006")
	one, two, different := call(t.Context(), app(1, "a")), call(t.Context(), app(2, "a")), call(t.Context(), app(3, "b"))
	awaitMetric(t, s, "slipway_requests_in_flight 4")
	awaitMetric(t, s, "slipway_requests_waiting 1")

	// The render outlives the request that began it.
	leave()
	awaitMetric(t, s, "slipway_requests_in_flight 3")
	testenv.Must(t, syscall.Kill(first.PID, syscall.SIGKILL))
	next := first
	sidecar.Eventually(t, "the next build", func() bool { next = s.Find("sleep 1006"); return next != first })
	testenv.Must(t, syscall.Kill(next.PID, syscall.SIGKILL))
	if a, b, other := <-one, <-two, <-different; a != b || !strings.HasPrefix(a, "a-") || !strings.HasPrefix(other, "b-") {
		t.Errorf("the results are %q, %q and %q", a, b, other)
	}
	awaitMetric(t, s, `slipway_renders_total{cache="shared",generator="build"} 2`)
}

func TestWaitingIsFairBetweenProjects(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_WORKERS=1")
	var calls sync.WaitGroup
	send := func(project, name string, app sidecar.App) {
		calls.Go(func() { s.Want(t, app.With("ARGOCD_APP_PROJECT_NAME", project).With("ARGOCD_APP_NAME", name), "built") })
	}
	send("busy", "blocker", slowApp(1007))
	s.Find("sleep 1007")
	send("quiet", "spare", slowApp(1008))
	s.Find("sleep 1008")
	for i, project := range []string{"busy", "busy", "busy", "quiet", "quiet"} {
		send(project, fmt.Sprint(project, i), slowApp(1040+i))
		awaitMetric(t, s, fmt.Sprint("slipway_requests_waiting ", i+1))
	}
	// Only the render that has a worker can be woken, so this is the order in which they get one.
	for _, seconds := range []int{1008, 1043, 1007, 1040, 1044, 1041, 1042} {
		wake(t, s, seconds)
	}
	calls.Wait()
}
