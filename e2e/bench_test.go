package e2e

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
	protocol "github.com/slipway/slipway/plugin/server/cmp"
)

// rounds is how often each contender is timed. They take turns, so that a
// disturbance falls on all alike.
const rounds = 15

// medians returns each contender's median time in milliseconds, after a round to warm up.
func medians(contenders ...func(round int)) []float64 {
	times := make([][]time.Duration, len(contenders))
	for round := range rounds + 1 {
		for i, run := range contenders {
			// The stock server deletes its copy after it has replied.
			time.Sleep(50 * time.Millisecond)
			began := time.Now()
			if run(round); round > 0 {
				times[i] = append(times[i], time.Since(began))
			}
		}
	}
	var out []float64
	for _, samples := range times {
		slices.Sort(samples)
		out = append(out, float64(samples[len(samples)/2])/1e6)
	}
	return out
}

func report(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

// startPeer puts the stock server, running the peer, on the socket named slipway.
func startPeer(b *testing.B, s *repoServer, a benchApp) {
	command := fmt.Sprintf("[%q]", testenv.FromEnv(b, "LOVELY_BIN", "the argocd-lovely-plugin program"))
	if testenv.Need(b, "helm", "kustomize"); a.jsonnet {
		command = fmt.Sprintf("[%q, -J, vendor, main.jsonnet]", testenv.FromEnv(b, "JSONNET_BIN", "go-jsonnet's jsonnet program"))
	}
	startStockServer(b, s, "{kind: ConfigManagementPlugin, metadata: {name: slipway}, spec: {generate: {command: "+command+"}}}")
}

// commits returns a repository at several revisions, which differ in a file that no app reads.
func commits(t testing.TB, dir, path string) func(round int) sidecar.App {
	entries := sidecar.ReadDir(t, dir)
	var apps []sidecar.App
	for i := range 3 {
		archive := sidecar.Pack(append(entries, sidecar.Entry{Name: "unrelated.txt", Content: fmt.Sprint(i)})...)
		apps = append(apps, sidecar.App{Archive: archive, Path: path}.Sealed())
	}
	return func(round int) sidecar.App {
		return apps[min(round, 1+round%2)].With("ARGOCD_APP_REVISION", fmt.Sprint("revision", round))
	}
}

// generator returns a contender, which keeps its last result.
func generator(t testing.TB, c *sidecar.Client, at func(int) sidecar.App, last *[]string) func(int) {
	return func(round int) {
		var err error
		*last, err = c.Generate(t.Context(), at(round))
		testenv.Must(t, err)
	}
}

// BenchmarkSocket times a request at the plugin's socket, with its archive packed already.
func BenchmarkSocket(b *testing.B) {
	for _, a := range benchApps {
		b.Run(a.name, func(b *testing.B) {
			stock := &repoServer{plugins: socketDir(b)}
			startPeer(b, stock, a)
			dir, path := a.checkout(b)
			at := commits(b, dir, path)
			off, on := sidecar.Start(b, "SLIPWAY_CACHE_SIZE=0"), sidecar.Start(b)
			var results [3][]string
			ms := medians(
				generator(b, sidecar.Connect(b, stock.socket()), at, &results[0]),
				generator(b, off.Client, at, &results[1]),
				generator(b, on.Client, at, &results[2]),
			)
			want := parseObjects(b, strings.Join(results[0], ""))
			for _, got := range results[1:] {
				wantSame(b, parseObjects(b, strings.Join(got, "")), want)
			}
			if last := on.Lines("generate", rounds+1)[rounds]; last.Cache != "hit" {
				b.Errorf("the cache was not hit: %+v", last)
			}
			report(b, map[string]float64{
				"objects": float64(len(want)), "peer-ms": ms[0], "uncached-ms": ms[1], "cached-ms": ms[2],
				"uncached-times-faster": ms[0] / ms[1], "cached-times-faster": ms[0] / ms[2],
			})
		})
	}
}

// BenchmarkRepoServer times the same apps through the repo-server, beside its native rendering.
func BenchmarkRepoServer(b *testing.B) {
	for _, a := range benchApps {
		b.Run(a.name, func(b *testing.B) {
			archived := startRepoServer(b, nil, "--plugin-tar-exclude", ".git/*", "--plugin-use-manifest-generate-paths")
			mirrored := startRepoServer(b, monorepoVariables(b))
			startPeer(b, archived, a)
			for _, s := range []*repoServer{archived, mirrored} {
				startServe(b, s, "uncached", "SLIPWAY_CACHE_SIZE=0")
				startServe(b, s, "cached")
			}
			dir, path := a.checkout(b)
			repo := serveRepo(b, dir)
			via := func(s *repoServer, source, request message) func(int) {
				return func(int) {
					_, err := s.generate(b, app{repo: repo.url, path: path, source: source, request: request})
					testenv.Must(b, err)
				}
			}
			named := func(name string) message { return sourcePlugin.of(pluginName.text(name)) }
			native, narrow := message(nil), "."
			if a.jsonnet {
				native = sourceDirectory.of(directoryInclude.text("main.jsonnet"), directoryJsonnet.of(jsonnetLibs.text("app/vendor")))
			} else if strings.HasSuffix(path, "prod") {
				narrow = ".."
			}
			ms := medians(
				via(mirrored, native, nil), via(mirrored, named("uncached"), nil), via(mirrored, named("cached"), nil),
				via(archived, named("slipway"), nil), via(archived, named("uncached"), nil), via(archived, named("cached"), nil),
				via(archived, named("cached"), requestGeneratePaths.text(narrow)),
			)
			report(b, map[string]float64{
				"native-ms": ms[0], "mirror-uncached-ms": ms[1], "mirror-cached-ms": ms[2],
				"peer-ms": ms[3], "uncached-ms": ms[4], "cached-ms": ms[5], "cached-narrowed-ms": ms[6],
			})
		})
	}
}

// BenchmarkGrowth reports how much longer ten times the input takes.
func BenchmarkGrowth(b *testing.B) {
	s := sidecar.Start(b, "SLIPWAY_CACHE_SIZE=0")
	ratio := func(small, large, path string) float64 {
		var last []string
		ms := medians(generator(b, s.Client, commits(b, small, path), &last), generator(b, s.Client, commits(b, large, path), &last))
		return ms[1] / ms[0]
	}
	report(b, map[string]float64{
		"times-for-10x-files":   ratio(monorepo(b, 500), monorepo(b, 5000), monorepoApp(0)),
		"times-for-10x-objects": ratio(manyObjects(b, 3000), manyObjects(b, 30000), "app"),
	})
}

// idlePlugin answers every request with one small object.
type idlePlugin struct {
	protocol.UnimplementedConfigManagementPluginServiceServer
}

func (idlePlugin) CheckPluginConfiguration(context.Context, *emptypb.Empty) (*protocol.Configuration, error) {
	return &protocol.Configuration{}, nil
}

func (idlePlugin) GenerateManifest(stream grpc.ClientStreamingServer[protocol.Upload, protocol.Manifests]) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return stream.SendAndClose(&protocol.Manifests{Manifests: []string{testenv.ConfigMap("idle")}})
		}
	}
}

func startIdlePlugin(b *testing.B, s *repoServer, name string) {
	listener, err := net.Listen("unix", filepath.Join(s.plugins, name+".sock"))
	testenv.Must(b, err)
	server := grpc.NewServer()
	protocol.RegisterConfigManagementPluginServiceServer(server, idlePlugin{})
	go server.Serve(listener) //nolint:errcheck // The requests report a failure.
	b.Cleanup(server.Stop)
}
