package server_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

var soakRequests = flag.Int("soak", 400, "how many requests TestSoak sends")

const (
	soakLanes   = 50
	soakRounds  = 5
	soakServers = 3
	// redisConnections is the most that a server keeps, with its subscription.
	redisConnections = 9
)

// soakRequest is an app with the one answer that is right for it.
type soakRequest struct {
	app sidecar.App
	// Exactly one of names and failure is set.
	names, failure string
	// cancelAfter, if set, is when the client leaves.
	cancelAfter time.Duration
	// diesInReply means that the client's connection ends once the reply has begun.
	diesInReply bool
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
	switch random.IntN(10) {
	case 0:
		r.app.Archive = r.app.Archive[:len(r.app.Archive)/2]
		return soakRequest{app: r.app, failure: "cut short"}
	case 1:
		return soakRequest{app: buildApp("cp built.in half.yaml; setsid sleep 1000 & exit 3"), failure: "exit status 3"}
	case 2:
		if testenv.Race() {
			break // The detector itself fails at the memory limit.
		}
		return soakRequest{app: jsonnetApp("std.range(0, 1e9)"), failure: "SLIPWAY_MEMORY_LIMIT"}
	case 3:
		return soakRequest{app: sidecar.Files(files{"app/a.yaml": aliasBomb()}), failure: "aliases"}
	case 4:
		return soakRequest{app: jsonnetApp(spinning), failure: "Canceled", cancelAfter: leave}
	case 5:
		return soakRequest{app: buildApp("sleep 1000"), failure: "Canceled", cancelAfter: leave}
	case 6, 7:
		return soakRequest{app: largeApp(r.names), diesInReply: true}
	}
	r.cancelAfter = leave / 10
	return r
}

func (r soakRequest) check(t *testing.T, client *sidecar.Client) {
	// Reply memory or workers that were not given back would hold a request up for longer.
	patient, giveUp := context.WithTimeout(t.Context(), 50*time.Second)
	defer giveUp()
	if r.diesInReply {
		stalled, err := sidecar.Stall(patient, t, client.Socket, r.app)
		if err == nil {
			err = errors.Join(stalled.AwaitReply(), stalled.Close(), patient.Err())
		}
		if err != nil {
			t.Error("a large reply did not begin:", err)
		}
		return
	}
	ctx, cancel := context.WithCancel(patient)
	defer cancel()
	if r.cancelAfter > 0 {
		defer time.AfterFunc(r.cancelAfter, cancel).Stop()
	}
	got := client.Names(ctx, r.app)
	failed := strings.HasPrefix(got, "error: ")
	if right := got == r.names || failed && (ctx.Err() == context.Canceled || r.failure != "" && strings.Contains(got, r.failure)); !right {
		t.Errorf("got %q, want %q", got, r.names+r.failure)
	}
}

// occupy has one project keep every worker of a server busy, until ctx ends.
func occupy(ctx context.Context, s *sidecar.Server) {
	var calls sync.WaitGroup
	for i := range 4 {
		calls.Go(func() { s.Names(ctx, of("greedy", fmt.Sprint("greedy", i), buildApp("sleep 1050"))) })
	}
	calls.Wait()
}

// harass kills Redis, flushes it and forges its entries, in turn, until ctx ends.
func harass(ctx context.Context, r *remote.Redis, pause time.Duration) {
	forge := func() {
		keys := r.Keys(ctx, "*").Val()
		for i, key := range keys {
			// One in two gets another's genuine entry.
			r.Set(ctx, key, []string{noise(2000), r.Get(ctx, keys[(i+1)%len(keys)]).Val()}[i%2], 0)
		}
	}
	for steps := []func(){forge, r.Kill, r.Start, func() {}, forge, func() { r.FlushAll(ctx) }}; ; {
		for _, step := range steps {
			select {
			case <-ctx.Done():
				r.Kill()
				r.Start()
				return
			case <-time.After(pause):
				step()
			}
		}
	}
}

// TestSoak sends mixed requests to three servers that share a Redis, one in ten
// faulty or cancelled. In each round, one project keeps all the workers of one server
// busy. After each round they must be as they were after the first.
func TestSoak(t *testing.T) {
	t.Parallel()
	r := remote.StartRedis(t)
	var servers []*sidecar.Server
	for range soakServers {
		// With so small a disk cache, they keep asking Redis.
		servers = append(servers, withMetrics(t, append(r.Env, "SLIPWAY_CACHE_SIZE=100Ki", "SLIPWAY_REPLY_MEMORY=3Mi")...))
	}
	var clients []*sidecar.Client
	for lane := range soakLanes {
		clients = append(clients, sidecar.Connect(t, servers[lane%soakServers].Socket))
		clients[lane].Want(t, plainApp(), "a")
	}
	measure := func() (memory float64, descriptors int) {
		for _, s := range servers {
			s.Settle()
			memory, descriptors = memory+s.MemoryMB(), descriptors+s.Descriptors()
		}
		return memory, descriptors
	}
	firstMemory, descriptors := measure()
	firstGoroutines := 0.0
	descriptors += soakServers * redisConnections
	for round := range soakRounds {
		ctx, stop := context.WithCancel(t.Context())
		var sent atomic.Int64
		var lanes, trouble sync.WaitGroup
		trouble.Go(func() { harass(ctx, r, time.Duration(*soakRequests)*time.Millisecond/3) })
		trouble.Go(func() { occupy(ctx, servers[round%soakServers]) })
		awaitMetric(t, servers[round%soakServers], "slipway_requests_waiting 2")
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
		stop()
		trouble.Wait()
		sidecar.Eventually(t, "descriptors to be closed", func() bool { _, open := measure(); return open <= descriptors })
		time.Sleep(3 * time.Second) // An idle server gives its memory back.
		memory, open := measure()
		heap, goroutines := metric(t, servers[0], "go_memstats_heap_alloc_bytes")/1e6, metric(t, servers[0], "go_goroutines")
		if round == 0 {
			firstMemory, firstGoroutines = memory, goroutines
		}
		t.Logf("after %d requests: %.0f MB, %d descriptors; the first server has a heap of %.1f MB, and %.0f goroutines",
			(round+1)**soakRequests/soakRounds, memory, open, heap, goroutines)
		if goroutines > firstGoroutines+redisConnections {
			t.Errorf("the goroutines grew from %.0f to %.0f", firstGoroutines, goroutines)
		}
		// Workers that were replaced late are still cold, so the figure wanders.
		if memory > 2*firstMemory {
			t.Errorf("memory grew from %.0f to %.0f MB", firstMemory, memory)
		}
	}
	for _, s := range servers {
		for _, gauge := range []string{"requests_in_flight", "workers_busy", "requests_downloading", "background_renders", "reply_memory_bytes", "archive_memory_bytes"} {
			awaitMetric(t, s, "slipway_"+gauge+" 0")
		}
		t.Log(regexp.MustCompile(`slipway_redis_operations_total\{.*\n`).FindAllString(scrape(t, s), -1))
	}
}
