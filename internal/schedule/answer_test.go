package schedule

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/render"
)

func TestIdenticalRequestsShareARender(t *testing.T) {
	withBench(t, Options{CPUSlots: 3}, func(b *bench) {
		first := b.send("a/web", "compute 2s")
		time.Sleep(time.Second)
		same := b.send("a/web", "compute 2s")
		otherFiles := b.sendWith(b.t.Context(), "a/web", "compute 2s", 2)
		otherProject := b.send("b/web", "compute 2s")
		b.wantReply(first, 2*time.Second, "miss")
		b.wantReply(same, 2*time.Second, "shared")
		b.wantReply(otherFiles, 3*time.Second, "miss")
		b.wantReply(otherProject, 3*time.Second, "miss")

		encodings := 0
		for _, r := range []*reply{first, same} {
			r.answer.Encoded(func(*render.Result) []byte { encodings++; return nil })
		}
		if encodings != 1 {
			t.Errorf("the result was encoded %d times", encodings)
		}
	})
}

func TestFilesThatCannotBeDigestedAreNeverShared(t *testing.T) {
	withBench(t, Options{CPUSlots: 2}, func(b *bench) {
		b.sendWith(b.t.Context(), "a/web", "compute 1s", 0)
		b.wantReply(b.sendWith(b.t.Context(), "a/web", "compute 1s", 0), time.Second, "miss")
	})
}

func TestARenderStopsWhenItsLastRequestLeaves(t *testing.T) {
	withBench(t, Options{CPUSlots: 1, MaxBackground: 1}, func(b *bench) {
		for _, patience := range []time.Duration{time.Second, 2 * time.Second} {
			ctx, cancel := context.WithCancel(b.t.Context())
			time.AfterFunc(patience, cancel)
			b.sendWith(ctx, "a/long", "compute 1m", 1)
		}
		b.send("a/next", "compute 1s")
		b.wantStarts("a/long@0s", "a/next@2s")
	})
}

func TestSharedReplyMemoryIsFreedByTheLastRequest(t *testing.T) {
	withBench(t, Options{CPUSlots: 1, ReplyMemory: 1_000_000}, func(b *bench) {
		replies := []*reply{b.send("a/web", "compute 1s, reply 600000"), b.send("a/web", "compute 1s, reply 600000")}
		for _, r := range replies {
			<-r.done
			if used := b.scheduler.Load().ReplyBytes; used != 600_000 {
				t.Errorf("%d bytes are reserved", used)
			}
			r.answer.Done()
			r.answer.Done() // A second call must not free another request's part.
		}
	})
}

func TestARetryAfterTheDeadline(t *testing.T) {
	const goesOn = "The render goes on"
	for name, c := range map[string]struct {
		script  string
		forget  bool
		retryAt time.Duration
		// The retry ends at wantAt, with this source or error.
		wantAt time.Duration
		want   string
	}{
		"joins the running render": {script: "compute 10s", retryAt: 5 * time.Second, wantAt: 10 * time.Second, want: "shared"},
		"takes the kept result":    {script: "compute 10s", retryAt: time.Minute, wantAt: time.Minute, want: "shared"},
		"takes the kept failure":   {script: "compute 10s, fail", retryAt: time.Minute, wantAt: time.Minute, want: "it failed"},
		"tries a failed download again": {
			script: "download charts 10s, fail", retryAt: time.Minute, wantAt: 70 * time.Second, want: "it failed",
		},
		"renders again after five minutes": {script: "compute 10s", retryAt: 6 * time.Minute, wantAt: 370 * time.Second, want: "miss"},
		"renders again after the cache clear": {
			script: "compute 10s", forget: true, retryAt: time.Minute, wantAt: 70 * time.Second, want: "miss",
		},
	} {
		t.Run(name, func(t *testing.T) {
			withBench(t, Options{CPUSlots: 1, MaxBackground: 1}, func(b *bench) {
				b.wantReply(b.sendWithin(time.Second, "a/web", c.script), time.Second, goesOn)
				time.Sleep(c.retryAt - time.Second)
				if c.forget {
					b.scheduler.Forget("web")
				}
				b.wantReply(b.send("a/web", c.script), c.wantAt, c.want)
			})
		})
	}
}

func TestAKeptResultServesOneRetry(t *testing.T) {
	withBench(t, Options{CPUSlots: 1, MaxBackground: 1}, func(b *bench) {
		b.sendWithin(time.Second, "a/web", "compute 10s")
		time.Sleep(time.Minute)
		b.wantReply(b.send("a/web", "compute 10s"), time.Minute, "shared")
		b.wantReply(b.send("a/web", "compute 10s"), 70*time.Second, "miss")
	})
}

func TestBackgroundRendersAreLimitedAndLeaveASlotFree(t *testing.T) {
	withBench(t, Options{CPUSlots: 1, MaxBackground: 1}, func(b *bench) {
		first := b.sendWithin(time.Second, "a/1", "compute 1m")
		second := b.sendWithin(3*time.Second, "a/2", "compute 1m")
		queued := b.sendWithin(2*time.Second, "a/3", "compute 1m")
		b.wantReply(first, time.Second, "The render goes on")
		b.wantReply(queued, 2*time.Second, "a/3: waiting for a free worker (SLIPWAY_WORKERS adds more): the deadline has passed")
		b.wantReply(second, 3*time.Second, "The render was stopped, as SLIPWAY_BACKGROUND_RENDERS lets only 1 go on")
		synctest.Wait()
		if load := b.scheduler.Load(); load != (Load{Busy: 1, Background: 1}) {
			t.Errorf("the load is %+v", load)
		}
		b.wantStarts("a/1@0s", "a/2@1s")
	})
}

func TestADeadlineJustAfterARestartNamesTheHost(t *testing.T) {
	withBench(t, Options{CPUSlots: 1}, func(b *bench) {
		// The first request's deadline frees the host's only download slot, and the others restart in turn.
		first := b.sendWithin(10*time.Second, "a/first", "download charts 1m")
		rendering := b.sendWithin(10*time.Second+time.Millisecond, "a/rendering", "compute 1s, download charts 1m")
		time.Sleep(2 * time.Second)
		downloading := b.sendWithin(10*time.Second, "a/downloading", "compute 1s, download charts 1m")
		b.wantReply(first, 10*time.Second, "a/first: waiting for charts")
		b.wantReply(rendering, 10*time.Second+time.Millisecond, "a/rendering: restarted after waiting for charts: the deadline")
		b.wantReply(downloading, 12*time.Second, "a/downloading: waiting for charts")
	})
}
