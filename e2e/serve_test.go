package e2e

import (
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// startServe starts `slipway serve` as a sidecar of s, under a plugin name.
func startServe(t testing.TB, s *repoServer, name string, env ...string) *sidecar.Server {
	return serveFlags(t, s, name, nil, env...)
}

func serveFlags(t testing.TB, s *repoServer, name string, flags []string, env ...string) *sidecar.Server {
	server := sidecar.New(t, append(env, "ARGOCD_PLUGINSOCKFILEPATH="+s.plugins)...)
	server.Dir = s.plugins
	return server.Run(name, append(flags, "--name", name)...)
}

func TestServeGivesWhatTheStockServerGives(t *testing.T) {
	testenv.Need(t, buildTools...)
	s := startRepoServer(t, nil, "--plugin-use-manifest-generate-paths")
	startStockServer(t, s, pluginYAML(t), "SLIPWAY_ALLOW_BUILD=*", examplePolicy(t))
	startServe(t, s, "served", examplePolicy(t))
	repo, served := commit(t, copyOfExamples(t)), sourcePlugin.of(pluginName.text("served"))
	for _, path := range examplePaths(t) {
		t.Run(path, func(t *testing.T) {
			wantSame(t, s.mustRender(t, app{repo: repo, path: path, source: served}), s.mustRender(t, app{repo: repo, path: path, source: viaSlipway()}))
		})
	}
	t.Run("narrowed", func(t *testing.T) {
		a := app{repo: repo, path: "kustomize/prod", source: served, request: requestGeneratePaths.text(".;../base")}
		wantLeaf(t, s.mustRender(t, a), "Deployment/prod-web", ".spec.replicas", "3")
		a.request = requestGeneratePaths.text(".")
		_, err := s.manifests(t, a)
		wantError(t, err, "manifest-generate-paths")
	})
	t.Run("announcement", func(t *testing.T) {
		got, want := s.announcement(t, app{repo: repo, path: "jsonnet", source: served}), s.announcement(t, app{repo: repo, path: "jsonnet", source: viaSlipway()})
		for name, field := range want {
			if string(got[name]) != string(field) {
				t.Errorf("%s is %q, and under the stock server %q", name, got[name], field)
			}
		}
		if len(got) != len(want) || len(got) == 0 {
			t.Errorf("%d fields, and under the stock server %d", len(got), len(want))
		}
	})
}

func TestServeWithDiscovery(t *testing.T) {
	s := startRepoServer(t, nil)
	server := serveFlags(t, s, "slipway", []string{"--discover"})
	repo := commit(t, copyOf(t, example("")))
	// Only slipway reads the slipway.yaml that makes this one recurse.
	wantLeaf(t, s.mustRender(t, app{repo: repo, path: "directory"}), "ConfigMap/reports", ".data.schedule", `"daily"`)
	s.mustRender(t, app{repo: repo, path: "helm"})
	s.mustRender(t, app{repo: repo, path: "kustomize/prod", source: viaSlipway()})
	if lines := server.Lines("generate", 2); lines[0].Generator != "directory" || lines[1].Generator != "kustomize" {
		t.Errorf("slipway rendered %+v", lines)
	}
}

func TestTwoRepoServersShareOneCache(t *testing.T) {
	r, repo := remote.StartRedis(t), commit(t, copyOf(t, example("")))
	var results []objects
	for _, want := range []string{"", "redis"} {
		s := startRepoServer(t, nil)
		server := startServe(t, s, "slipway", r.Env...)
		results = append(results, s.mustRender(t, app{repo: repo, path: "helm", source: viaSlipway()}))
		if line := server.Lines("generate", 1)[0]; line.From != want {
			t.Errorf("the result is not from %q: %+v", want, line)
		}
		r.Await(1)
	}
	wantSame(t, results[1], results[0])
}
