package server_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv/sidecar"
)

var soakRequests = flag.Int("soak", 400, "how many requests TestSoak sends")

const (
	soakLanes  = 50
	soakRounds = 5
)

// soakRequest is an app with the one answer that is right for it.
type soakRequest struct {
	app sidecar.App
	// Exactly one of names and failure is set.
	names, failure string
	// cancelAfter, if set, is when the client leaves.
	cancelAfter time.Duration
}

// goodRequest draws from few enough apps and versions that hits, misses and
// shared renders all occur. The answer holds both, so a mix-up shows.
func goodRequest(random *rand.Rand) soakRequest {
	app := random.IntN(100)
	name := fmt.Sprintf("app%d-v%d", app, random.IntN(3))
	r := soakRequest{names: name}
	switch app % 5 {
	case 0:
		r.app = sidecar.Files(files{"app/a.yaml": cm(name), "other": noise(random.IntN(200_000))})
	case 1:
		r.app = chartApp("{{ .Values.name }}").Set("helm.parameters", "{name: "+name+"}")
	case 2:
		r.app = jsonnetApp("{apiVersion: 'v1', kind: 'K', metadata: {name: '%s' % '" + name + "'}}")
	case 3:
		r.app = sidecar.Files(files{"app/kustomization.yaml": "{resources: [../base], patches: [path: p.yaml]}", "app/p.yaml": cm(name) + "data: {a: b}",
			"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": cm(name)})
	default:
		r.app = sidecar.Files(files{"app/Makefile": "a.yaml: a.txt\n\tcat $< | sort -s -k9 > $@\n", "app/a.txt": cm(name)})
	}
	r.app = r.app.With("ARGOCD_APP_NAME", fmt.Sprint("app", app)).With("ARGOCD_APP_PROJECT_NAME", fmt.Sprint("project", app%7))
	return r
}

func faultyRequest(random *rand.Rand) soakRequest {
	r := goodRequest(random)
	leave := time.Duration(1+random.IntN(1000)) * time.Millisecond
	switch random.IntN(8) {
	case 0:
		r.app.Archive = r.app.Archive[:len(r.app.Archive)/2]
		return soakRequest{app: r.app, failure: "cut short"}
	case 1:
		return soakRequest{app: buildApp("cp built.in half.yaml; setsid sleep 1000 & exit 3"), failure: "exit status 3"}
	case 2:
		return soakRequest{app: jsonnetApp("std.range(0, 1e9)"), failure: "SLIPWAY_MEMORY_LIMIT"}
	case 3:
		return soakRequest{app: sidecar.Files(files{"app/a.yaml": aliasBomb()}), failure: "aliases"}
	case 4:
		return soakRequest{app: jsonnetApp(spinning), failure: "Canceled", cancelAfter: leave}
	case 5:
		return soakRequest{app: buildApp("sleep 1000"), failure: "Canceled", cancelAfter: leave}
	}
	r.cancelAfter = leave / 10
	return r
}

func (r soakRequest) check(t *testing.T, client *sidecar.Client) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if r.cancelAfter > 0 {
		defer time.AfterFunc(r.cancelAfter, cancel).Stop()
	}
	got := client.Names(ctx, r.app)
	failed := strings.HasPrefix(got, "error: ")
	if right := got == r.names || failed && (ctx.Err() != nil || r.failure != "" && strings.Contains(got, r.failure)); !right {
		t.Errorf("got %q, want %q", got, r.names+r.failure)
	}
}

// TestSoak sends mixed requests, one in ten faulty or cancelled. After each
// round the server must be as it was after the first.
func TestSoak(t *testing.T) {
	t.Parallel()
	s := sidecar.Start(t)
	var clients []*sidecar.Client
	for range soakLanes {
		clients = append(clients, sidecar.Connect(t, s.Socket))
		clients[len(clients)-1].Want(t, plainApp(), "a")
	}
	s.Settle()
	descriptors, firstMemory := s.Descriptors(), 0.0
	for round := range soakRounds {
		var sent atomic.Int64
		var lanes sync.WaitGroup
		for lane, client := range clients {
			lanes.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(lane)))
				for n := sent.Add(1); n <= int64(*soakRequests/soakRounds); n = sent.Add(1) {
					if n%10 == 0 {
						faultyRequest(random).check(t, client)
					} else {
						goodRequest(random).check(t, client)
					}
				}
			})
		}
		lanes.Wait()
		s.Settle()
		sidecar.Eventually(t, "descriptors to be closed", func() bool { return s.Descriptors() <= descriptors })
		time.Sleep(3 * time.Second) // An idle server gives its memory back.
		memory := s.MemoryMB()
		if round == 0 {
			firstMemory = memory
		}
		t.Logf("after %d requests: %.0f MB, %d descriptors", (round+1)**soakRequests/soakRounds, memory, s.Descriptors())
		// Workers that were replaced late are still cold, so the figure wanders.
		if memory > 2*firstMemory {
			t.Errorf("memory grew from %.0f to %.0f MB", firstMemory, memory)
		}
	}
}
