package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// inLanes calls each for 0 to count-1, so many at a time.
func inLanes(lanes, count int, each func(i int)) {
	var calls sync.WaitGroup
	for lane := range lanes {
		calls.Go(func() {
			for i := lane; i < count; i += lanes {
				each(i)
			}
		})
	}
	calls.Wait()
}

// peakMB returns the most memory that a server and its workers hold during some work.
func peakMB(s *sidecar.Server, work func()) (peak float64) {
	done := make(chan struct{})
	go func() { work(); close(done) }()
	for {
		select {
		case <-done:
			return max(peak, s.MemoryMB())
		case <-time.After(20 * time.Millisecond):
			peak = max(peak, s.MemoryMB())
		}
	}
}

func mustGenerate(b *testing.B, c *sidecar.Client, app sidecar.App) {
	if _, err := c.Generate(b.Context(), app); err != nil {
		b.Error(err)
	}
}

// BenchmarkMemory renders all 500 apps, 50 at a time, with two workers.
func BenchmarkMemory(b *testing.B) {
	s, base := sidecar.Start(b), commits(b, monorepo(b, 500), "")(0)
	peak := peakMB(s, func() {
		inLanes(50, 500, func(i int) {
			app := base
			app.Path = monorepoApp(i)
			mustGenerate(b, s.Client, app)
		})
	})
	time.Sleep(5 * time.Second)
	report(b, map[string]float64{"peak-MB": peak, "idle-MB": s.MemoryMB()})
}

// BenchmarkLargeReplies asks for 50 cached results of 20 MB at once, five times over.
func BenchmarkLargeReplies(b *testing.B) {
	large := sidecar.Files(map[string]string{"app/a.jsonnet": `local text = std.repeat(std.repeat('x', 1000), 100);
		[{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a' + i}, data: {a: text}} for i in std.range(1, 200)]`})
	for _, apps := range []int{1, 50} {
		b.Run(fmt.Sprint(apps, "-apps"), func(b *testing.B) {
			s := sidecar.Start(b, "SLIPWAY_CACHE_SIZE=2Gi")
			all := func() {
				inLanes(50, 50, func(i int) { mustGenerate(b, s.Client, large.With("ARGOCD_APP_NAME", fmt.Sprint("app", i%apps))) })
			}
			cold := peakMB(s, all)
			time.Sleep(5 * time.Second)
			began := time.Now()
			warm := peakMB(s, func() { inLanes(1, 5, func(int) { all() }) })
			report(b, map[string]float64{"rendering-peak-MB": cold, "cached-peak-MB": warm, "s-for-50": time.Since(began).Seconds() / 5})
		})
	}
}

// BenchmarkStalledSource times a healthy app, uncached, with and without 50 apps that wait for a stalled repository.
func BenchmarkStalledSource(b *testing.B) {
	web := remote.Start(b, remote.Options{})
	web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, _ = w.Write([]byte("apiVersion"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return true
	})
	policy := testenv.Write(b, b.TempDir(), map[string]string{"p": `projects: {"*": {hosts: [127.0.0.1]}}`}) + "/p"
	s, healthy := sidecar.Start(b, "SLIPWAY_CACHE_SIZE=0", "SLIPWAY_POLICY="+policy), packedExample(b, "kustomize", "prod")
	// It lasts for a whole round of tries, and into the next.
	p99 := func() float64 {
		var times []time.Duration
		for start := time.Now(); time.Since(start) < 55*time.Second; time.Sleep(20 * time.Millisecond) {
			began := time.Now()
			mustGenerate(b, s.Client, healthy)
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		return float64(times[len(times)*99/100]) / 1e6
	}
	alone := p99()
	ctx, stop := context.WithCancel(b.Context())
	var waiting sync.WaitGroup
	waiting.Go(func() {
		stuck := sidecar.Files(map[string]string{"app/slipway.yaml": "helm: {repoURL: '" + web.URL + "', chart: db, chartVersion: 1.x}"})
		inLanes(50, 50, func(i int) {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Second) {
				if got := s.Names(ctx, stuck.With("ARGOCD_APP_NAME", fmt.Sprint("app", i))); ctx.Err() == nil && !strings.Contains(got, "stalled") {
					b.Error(got)
				}
			}
		})
	})
	beside := p99()
	stop()
	waiting.Wait()
	report(b, map[string]float64{"alone-p99-ms": alone, "beside-p99-ms": beside, "times-slower": beside / alone})
}

// BenchmarkLongRenders times a small app, uncached, while another project's endless renders hold both workers.
func BenchmarkLongRenders(b *testing.B) {
	const endless = `local xs = std.range(1, 1000); local loop(f) = std.foldl(function(a, _) a + f(), xs, 0); loop(function() loop(function() loop(function() loop(function() 1))))`
	s, small := sidecar.Start(b, "SLIPWAY_CACHE_SIZE=0"), packedExample(b, "kustomize", "prod")
	slowest := func() (ms float64) {
		for range rounds {
			began := time.Now()
			mustGenerate(b, s.Client, small)
			ms = max(ms, float64(time.Since(began))/1e6)
		}
		return ms
	}
	alone := slowest()
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		long := sidecar.Files(map[string]string{"app/a.jsonnet": endless}).With("ARGOCD_APP_PROJECT_NAME", "other")
		inLanes(4, 4, func(i int) { s.Names(ctx, long.With("ARGOCD_APP_NAME", fmt.Sprint("app", i))) })
	})
	time.Sleep(50 * time.Millisecond)
	beside := slowest()
	stop()
	running.Wait()
	report(b, map[string]float64{"alone-slowest-ms": alone, "beside-slowest-ms": beside})
}

// BenchmarkNewReplica times a large chart on a replica that has only Redis, beside one with no cache.
func BenchmarkNewReplica(b *testing.B) {
	for _, a := range benchApps {
		if !strings.Contains(a.name, "chart") {
			continue
		}
		b.Run(a.name, func(b *testing.B) {
			dir, path := a.checkout(b)
			r, at := remote.StartRedis(b), commits(b, nested(b, dir+"/"+path), "app")
			appOf := func(round int) sidecar.App { return at(round).With("ARGOCD_APP_NAME", fmt.Sprint("app", round)) }
			old, fresh, off := sidecar.Start(b, r.Env...), sidecar.Start(b, r.Env...), sidecar.Start(b, "SLIPWAY_CACHE_SIZE=0")
			for round := range rounds + 1 {
				mustGenerate(b, old.Client, appOf(round))
			}
			key := r.Await(rounds + 1)[0]
			var results [2][]string
			ms := medians(generator(b, off.Client, appOf, &results[0]), generator(b, fresh.Client, appOf, &results[1]))
			wantAllFromRedis(b, fresh, rounds+1)
			if !slices.Equal(results[0], results[1]) {
				b.Error("the results differ")
			}
			report(b, map[string]float64{"uncached-ms": ms[0], "redis-ms": ms[1], "times-faster": ms[0] / ms[1], "entry-kB": float64(r.StrLen(b.Context(), key).Val()) / 1e3})
		})
	}
}

func wantAllFromRedis(t testing.TB, s *sidecar.Server, n int) {
	for _, line := range s.Lines("generate", n)[:n] {
		if line.From != "redis" {
			t.Fatalf("not from Redis: %+v", line)
		}
	}
}

// BenchmarkSizing has one replica render so many small apps, 20 at a time, and a new one answer for them.
func BenchmarkSizing(b *testing.B) {
	base := commits(b, monorepo(b, 1), monorepoApp(0))(0)
	for _, count := range []int{500, 2000, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			r, metrics := remote.StartRedis(b), map[string]float64{}
			empty := usedMB(b, r)
			for _, name := range []string{"cold", "new"} {
				s, began := sidecar.Start(b, r.Env...), time.Now()
				metrics[name+"-peak-MB"] = peakMB(s, func() {
					inLanes(20, count, func(i int) { mustGenerate(b, s.Client, base.With("ARGOCD_APP_NAME", fmt.Sprint("app", i))) })
				})
				metrics[name+"-s"] = time.Since(began).Seconds()
				r.Await(count)
				if name == "new" {
					wantAllFromRedis(b, s, count)
				}
				s.Stop(syscall.SIGTERM)
				disk, err := cache.OpenDisk(s.CacheDir, "renders", 0)
				testenv.Must(b, err)
				metrics["disk-MB"] = float64(disk.Usage("").Bytes) / 1e6
			}
			metrics["redis-MB"] = usedMB(b, r) - empty
			report(b, metrics)
		})
	}
}

func usedMB(b *testing.B, r *remote.Redis) float64 {
	used, err := strconv.ParseFloat(r.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"), 64)
	testenv.Must(b, err)
	return used / 1e6
}
