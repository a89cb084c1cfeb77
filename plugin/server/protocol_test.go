package server_test

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
	"github.com/slipway/slipway/plugin/server/cmp"
)

func TestDiscovery(t *testing.T) {
	asking := sidecar.Files(files{"app/slipway.yaml": "", "big": noise(3 << 20)})
	for _, on := range []bool{false, true} {
		s := sidecar.New(t).Run("slipway", map[bool][]string{true: {"--discover"}}[on]...)
		config, err := s.CheckPluginConfiguration(t.Context(), &emptypb.Empty{})
		if err != nil || config.GetDiscoveryConfigured() != on {
			t.Errorf("discovery %v: the configuration is %v, %v", on, config, err)
		}
		if match, err := sidecar.Call(t.Context(), s.MatchRepository, asking); err != nil || match.GetSupported() != on {
			t.Errorf("discovery %v: an app with slipway.yaml gives %v, %v", on, match, err)
		}
		if match, err := sidecar.Call(t.Context(), s.MatchRepository, plainApp()); err != nil || match.GetSupported() || match.GetDiscoveryEnabled() {
			t.Errorf("discovery %v: an app without gives %v, %v", on, match, err)
		}
	}
}

func TestParametersAreAnnounced(t *testing.T) {
	app := sidecar.Files(files{"app/Chart.yaml": "", "app/values.yaml": "image: {tag: v1}"})
	form, err := sidecar.Call(t.Context(), sidecar.Start(t).GetParametersAnnouncement, app)
	testenv.Must(t, err)
	if !slices.ContainsFunc(form.GetFields(), func(f *cmp.Field) bool {
		return f.GetName() == "helm.parameters" && f.GetCollectionType() == "map" && f.GetMap()["image.tag"] == "v1"
	}) {
		t.Errorf("the chart's values are not in %v", form)
	}
}

func TestReflection(t *testing.T) {
	stream, err := reflectionpb.NewServerReflectionClient(sidecar.Start(t).Conn).ServerReflectionInfo(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}}))
	reply, err := stream.Recv()
	testenv.Must(t, err)
	for _, name := range []string{"plugin.ConfigManagementPluginService", "grpc.health.v1.Health"} {
		if !strings.Contains(reply.String(), name) {
			t.Errorf("%s is not among %v", name, reply)
		}
	}
}

func TestALargeValueReachesTheChartUnchanged(t *testing.T) {
	value := "/v2/$3?cost=$total\na=b\n" + strings.Repeat("x", 200_000)
	values, _ := json.Marshal(map[string]string{"v": value})
	parameters, _ := json.Marshal([]map[string]string{{"name": "helm.values", "string": string(values)}})
	manifests, err := sidecar.Start(t).Generate(t.Context(), chartApp("a\ndata: {{ toJson .Values }}").With("ARGOCD_APP_PARAMETERS", string(parameters)))
	testenv.Must(t, err)
	var got struct{ Data struct{ V string } }
	if err := json.Unmarshal([]byte(manifests[0]), &got); err != nil || got.Data.V != value {
		t.Errorf("the value changed (%v): %.60q", err, got.Data.V)
	}
}

func TestMessageSize(t *testing.T) {
	app := chartApp(`a` + "\n" + `data: {v: {{ repeat 5000000 "x" }} }`) // Over gRPC's own limit.
	sidecar.Start(t).Want(t, app, "a")
	sidecar.Start(t, "ARGOCD_GRPC_MAX_SIZE_MB=2").WantError(t, app, "ARGOCD_GRPC_MAX_SIZE_MB")
}

func TestAnEarlyErrorWaitsForTheWholeStream(t *testing.T) {
	s := sidecar.Start(t)
	s.WantError(t, sidecar.App{Archive: []byte("no gzip" + noise(8<<20))}, "invalid header")
	s.WantError(t, sidecar.App{Archive: []byte(noise(8 << 20)), Path: "../x"}, "outside the repository")
}

func TestMessagesOutOfOrder(t *testing.T) {
	s, app := sidecar.Start(t), plainApp()
	for want, messages := range map[string][]*cmp.Upload{
		"does not start with its metadata": {sidecar.Chunk(app.Archive)},
		"is no chunk":                      {app.Header(), sidecar.Chunk(app.Archive), app.Header()},
	} {
		stream, err := s.GenerateManifest(t.Context())
		testenv.Must(t, err)
		for _, message := range messages {
			testenv.Must(t, stream.Send(message))
		}
		if _, err := stream.CloseAndRecv(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOurErrorArrivesBeforeTheDeadline(t *testing.T) {
	t.Parallel()
	s := sidecar.Start(t, "SLIPWAY_BACKGROUND_RENDERS=0")
	for step, app := range map[string]sidecar.App{
		"jsonnet app/a.jsonnet": jsonnetApp(spinning),
		"sleep 1000":            buildApp("trap '' TERM; sleep 1000"),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		sidecar.CheckError(t, s.Names(ctx, app), step, "ahead of Argo CD's deadline of 4s")
		cancel()
	}
	s.Settle()
	s.Want(t, plainApp(), "a")
}

// pingsTolerated reports whether a connection survives pings 30 ms apart.
func pingsTolerated(t *testing.T, socket string) bool {
	conn, err := net.Dial("unix", socket)
	testenv.Must(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte(http2.ClientPreface))
	testenv.Must(t, err)
	framer := http2.NewFramer(conn, conn)
	testenv.Must(t, framer.WriteSettings())
	for range 6 {
		time.Sleep(30 * time.Millisecond)
		if framer.WritePing(false, [8]byte{}) != nil {
			return false
		}
		for acked := false; !acked; {
			frame, err := framer.ReadFrame()
			if err != nil || frame.Header().Type == http2.FrameGoAway {
				return false
			}
			acked = frame.Header().Type == http2.FramePing
		}
	}
	return true
}

func TestKeepaliveFollowsArgoCDsVariable(t *testing.T) {
	if !pingsTolerated(t, sidecar.Start(t, "ARGOCD_GRPC_KEEP_ALIVE_MIN=10ms").Socket) {
		t.Error("pings above the minimum interval were refused")
	}
	if pingsTolerated(t, sidecar.Start(t).Socket) {
		t.Error("pings below the minimum interval were accepted")
	}
}

func TestNarrowedRequest(t *testing.T) {
	s := sidecar.Start(t)
	app := sidecar.Files(files{"app/a.jsonnet": "import 'x.libsonnet'", "lib/x.libsonnet": "{apiVersion: 'v1', kind: 'K', metadata: {name: 'x'}}"}).With("ARGOCD_APP_SOURCE_PATH", "team/app")
	s.Want(t, app.Set("jsonnet.libs", "/team/lib"), "x")
	s.WantError(t, app.Set("jsonnet.libs", "/lib"), "manifest-generate-paths")
}
