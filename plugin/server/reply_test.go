package server_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func largeApp(name string) sidecar.App {
	return sidecar.Files(files{"app/a.yaml": cm(name) + "data: {a: " + strings.Repeat("x", 2<<20) + "}"}).With("ARGOCD_APP_NAME", name)
}

// stalledReply returns a client whose large reply has begun, and so holds reply memory.
func stalledReply(ctx context.Context, t *testing.T, s *sidecar.Server, name string) *sidecar.Stalled {
	t.Helper()
	client, err := sidecar.Stall(ctx, t, s.Socket, largeApp(name))
	testenv.Must(t, err)
	testenv.Must(t, client.AwaitReply())
	return client
}

func TestRepliesWaitForRoom(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_REPLY_MEMORY=3Mi")
	s.Want(t, largeApp("cached"), "cached")
	awaitMetric(t, s, "slipway_reply_memory_bytes 0")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	stalledReply(ctx, t, s, "unread")

	cached := inBackground(func() string { return s.Names(t.Context(), largeApp("cached")) })
	sidecar.CheckError(t, withDeadline(t, s, largeApp("rendered")), "waiting for room for the reply", "SLIPWAY_REPLY_MEMORY")
	s.Want(t, plainApp(), "a")
	held := metric(t, s, "slipway_reply_memory_bytes")
	if held < 2<<20 || held > 3<<20 || len(cached) > 0 {
		t.Errorf("%v bytes are held, and %d more were answered", held, len(cached))
	}
	hangUp()
	if got := <-cached; got != "cached" {
		t.Errorf("got %q", got)
	}
	s.Want(t, largeApp("rendered"), "rendered")
	awaitMetric(t, s, "slipway_reply_memory_bytes 0")
}

func TestAClientThatIsGoneFreesItsReplyMemory(t *testing.T) {
	t.Parallel()
	s := withMetrics(t, "SLIPWAY_REPLY_MEMORY=3Mi")
	testenv.Must(t, stalledReply(t.Context(), t, s, "dies").Close())
	if got := withinPatience(t, s, largeApp("next")); got != "next" {
		t.Errorf("after a client died, got %.200q", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	stalledReply(ctx, t, s, "freezes").Freeze()
	if got := withinPatience(t, s, largeApp("last")); got != "last" {
		t.Errorf("after a client passed its deadline, got %.200q", got)
	}
}

func TestResultsThatWaitForRoomHoldNoWorker(t *testing.T) {
	t.Parallel()
	s := withMetrics(t, "SLIPWAY_REPLY_MEMORY=3Mi", "SLIPWAY_CACHE_SIZE=0")
	client := stalledReply(t.Context(), t, s, "unread")
	answers := many(t.Context(), s, 3, largeApp("waits"))
	var spilled []string
	sidecar.Eventually(t, "the results to wait on disk", func() bool { spilled = s.OpenFiles("/reply-"); return len(spilled) == 3 })
	for _, name := range spilled {
		if data, err := os.ReadFile(name); err != nil || len(data) < 2<<20 || strings.Contains(string(data), "xxxxxxxx") {
			t.Errorf("%s is not the encrypted result: %d bytes, %v", name, len(data), err)
		}
	}
	if got := withinPatience(t, s, plainApp()); got != "a" {
		t.Errorf("got %q", got)
	}
	testenv.Must(t, client.Close())
	wantAll(t, answers(), "waits")
	s.Settle()
}

func TestAReplyLargerThanAllTheRoomGoesAlone(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_REPLY_MEMORY=1Mi")
	for range 2 {
		wantAll(t, many(t.Context(), s, 5, largeApp("a"))(), "a")
	}
	awaitMetric(t, s, "slipway_reply_memory_bytes 0")
}

func TestTheWorkDirectoryIsMadeAgain(t *testing.T) {
	s := sidecar.Start(t, "SLIPWAY_ARCHIVE_MEMORY=1Mi")
	for range 2 {
		testenv.Must(t, errors.Join(os.RemoveAll(s.WorkDir), os.RemoveAll(s.CacheDir)))
		s.Want(t, sidecar.Files(files{"app/a.yaml": cm("a"), "large": noise(2 << 20)}), "a")
		s.Want(t, buildApp("true"), "built")
	}
	s.Lines("generate", 4) // A request is logged after its reply, and wantOrigin counts the lines.
	wantOrigin(t, s, "b", "miss")
	wantOrigin(t, s, "b", "hit")
}
