package server_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
	"github.com/slipway/slipway/plugin/server"
	"github.com/slipway/slipway/plugin/server/cmp"
)

func largeApp(name string) sidecar.App {
	return sidecar.Files(files{"app/a.yaml": cm(name) + "data: {a: " + strings.Repeat("x", 2<<20) + "}"}).With("ARGOCD_APP_NAME", name)
}

func TestRepliesWaitForRoom(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_REPLY_MEMORY=3Mi")
	s.Want(t, largeApp("cached"), "cached")
	awaitMetric(t, s, "slipway_reply_memory_bytes 0")

	// This client does not read its reply, which so keeps its room.
	conn, err := server.Dial(s.Socket, grpc.WithStaticStreamWindowSize(64<<10))
	testenv.Must(t, err)
	defer conn.Close()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	stream, err := cmp.NewConfigManagementPluginServiceClient(conn).GenerateManifest(ctx)
	testenv.Must(t, err)
	unread := largeApp("unread")
	testenv.Must(t, errors.Join(stream.Send(unread.Header()), stream.Send(sidecar.Chunk(unread.Archive)), stream.CloseSend()))
	s.Lines("generate", 2)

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
	wantOrigin(t, s, "b", "miss")
	wantOrigin(t, s, "b", "hit")
}
