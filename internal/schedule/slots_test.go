package schedule

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/plugin/worker"
)

func TestProjectsTakeTurns(t *testing.T) {
	withBench(t, Options{CPUSlots: 1}, func(b *bench) {
		for _, name := range []string{"busy/1", "busy/2", "busy/3", "quiet/1", "quiet/2"} {
			b.send(name, "compute 1s")
		}
		if load := b.scheduler.Load(); load != (Load{Busy: 1, Queued: 4}) {
			t.Errorf("the load is %+v", load)
		}
		b.wantStarts("busy/1@0s", "quiet/1@1s", "busy/2@2s", "quiet/2@3s", "busy/3@4s")
	})
}

func TestAFreeSlotGoesToTheProjectThatHoldsFewest(t *testing.T) {
	withBench(t, Options{CPUSlots: 2}, func(b *bench) {
		b.send("a/long", "compute 9s")
		b.send("b/1", "compute 1s")
		b.send("a/2", "compute 1s")
		b.send("b/2", "compute 1s")
		b.wantStarts("a/long@0s", "b/1@0s", "b/2@1s", "a/2@2s")
	})
}

func TestTheSpareSlot(t *testing.T) {
	for name, c := range map[string]struct {
		spare    bool
		requests []string
		want     []string
	}{
		"is off in a dry run":           {false, []string{"b/1 1s"}, []string{"b/1@1m0s"}},
		"serves another project":        {true, []string{"b/1 1s"}, []string{"b/1@250ms"}},
		"is not for the busy project":   {true, []string{"a/2 1s"}, []string{"a/2@1m0s"}},
		"is kept while nobody wants it": {true, []string{"b/1 9s"}, []string{"b/1@250ms"}},
		"is taken from a long render, which starts again": {
			true, []string{"b/1 9s", "c/1 100ms"}, []string{"b/1@250ms", "c/1@1.25s", "b/1@1.35s"},
		},
		"is not taken back by a render that lost it": {
			true, []string{"b/1 9s", "c/1 9s"}, []string{"b/1@250ms", "c/1@1.25s", "b/1@10.25s"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withBench(t, Options{CPUSlots: 1, SpareSlot: c.spare}, func(b *bench) {
				b.send("a/long", "compute 1m")
				for _, request := range c.requests {
					name, duration, _ := strings.Cut(request, " ")
					b.send(name, "compute "+duration)
				}
				b.wantStarts(append(c.want, "a/long@0s")...)
			})
		})
	}
}

func TestADownloadFreesTheCPUAndResumesFirst(t *testing.T) {
	withBench(t, Options{CPUSlots: 1}, func(b *bench) {
		slow := b.send("a/slow", "download charts 1s, compute 1s")
		b.send("b/1", "compute 2s")
		b.send("c/1", "compute 1s")
		if load := b.scheduler.Load(); load != (Load{Busy: 1, Queued: 1, Downloading: 1}) {
			t.Errorf("the load is %+v", load)
		}
		b.wantReply(slow, 3*time.Second, "miss")
		b.wantStarts("a/slow@0s", "b/1@0s", "c/1@3s")
	})
}

func TestARenderWithNoDownloadSlotRestarts(t *testing.T) {
	withBench(t, Options{CPUSlots: 1}, func(b *bench) {
		b.send("a/1", "download charts 5s")
		second := b.send("a/2", "download charts 1s")
		impatient := b.sendWithin(time.Second, "a/3", "download charts 1s")
		b.wantReply(b.send("b/1", "download charts 2s"), 2*time.Second, "miss")
		b.wantReply(impatient, time.Second, "a/3: waiting for charts: the deadline has passed")
		b.wantReply(second, 6*time.Second, "miss")
		b.wantStarts("a/1@0s", "a/2@0s", "a/3@0s", "b/1@0s", "a/2@5s")
	})
}

func TestAfterTheLastRestartADownloadKeepsItsCPUSlot(t *testing.T) {
	withBench(t, Options{CPUSlots: 1}, func(b *bench) {
		b.send("a/slow", "download charts 1m")
		j := &job{scheduler: b.scheduler, project: "a", restarts: maxRestarts}
		task := worker.Task{Request: render.Request{App: render.App{Path: "a/unlucky", Params: []string{"download charts 1s"}}}}
		b.requests.Go(func() {
			if _, err := j.run(b.t.Context(), task); err != nil {
				t.Error(err)
			}
		})
		synctest.Wait()
		b.send("b/next", "compute 1s")
		b.wantStarts("a/slow@0s", "a/unlucky@0s", "b/next@1s")
	})
}

func TestDownloadSlotLimits(t *testing.T) {
	// Each word is a project's letter and a host's number. A "!" marks the requests that must be refused.
	for name, requests := range map[string]string{
		"two for one host":                           "a1 a1 !a1 a2",
		"a spare slot for a project new to the host": "a1 a1 b1 !b1 c1 d1 e1 !f1",
		"six for one project":                        "a1 a1 a2 a2 a3 a3 !a4 b4",
		"eight in all, and four spare":               "a1 a1 a2 a2 b3 b3 b4 b4 c5 !c5 c6 d5 d6 !e7",
	} {
		slots := newDownloadSlots(2)
		for request := range strings.FieldsSeq(requests) {
			who, refused := strings.CutPrefix(request, "!")
			if got := slots.tryAcquire(who[1:], who[:1]); (got == nil) != refused {
				t.Errorf("%s: the wrong answer to %s", name, request)
			}
		}
	}
}

func TestReplyBudget(t *testing.T) {
	const budget = 1_000_000
	for _, c := range []struct {
		held, wanted int64
		fits         bool
	}{
		{600_000, 400_000, true},
		{600_000, 400_001, false},
		{budget, 200_000, true}, // A small reply needs no reservation.
		{0, 3 * budget, true},
		{300_000, 3 * budget, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			withBench(t, Options{CPUSlots: 1, ReplyMemory: budget}, func(b *bench) {
				first := b.send("a/1", fmt.Sprint("reply ", c.held))
				second := reservation{budget: b.scheduler.replies}
				if fits := second.tryReserve(c.wanted); fits != c.fits {
					t.Errorf("it is %v that the reply fits", fits)
				}
				second.release()
				time.AfterFunc(time.Second, first.answer.Done)
				if !second.reserve(context.Background(), c.wanted) || (time.Since(b.began) == 0) != c.fits {
					t.Errorf("the reply waited %s", time.Since(b.began))
				}
				second.release()
			})
		})
	}
}
