package e2e

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/plugin"
)

// TestNative holds each setting to the Argo CD field that it is named after.
func TestNative(t *testing.T) {
	server := startRepoServer(t, nil)
	startStockServer(t, server, pluginYAML(t))
	t.Run("helm", func(t *testing.T) { compareNative(t, server, sourceHelm, helmFiles, helmCases, "helm") })
	t.Run("kustomize", func(t *testing.T) {
		compareNative(t, server, sourceKustomize, kustomizeFiles, kustomizeCases, "kustomize")
	})
	t.Run("directory", func(t *testing.T) { compareNative(t, server, sourceDirectory, directoryFiles, directoryCases) })
}

func compareNative(t *testing.T, server *repoServer, source field, files map[string]string, cases []parity, programs ...string) {
	testenv.Need(t, programs...)
	repo := newRepo(t, files)
	plain := server.mustRender(t, app{repo: repo, path: "app", source: source.of()})
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			a := app{repo: repo, path: cmp.Or(c.path, "app"), name: c.appName, source: source.of(c.native...), request: c.request}
			want, nativeErr := server.manifests(t, a)
			a.source = viaSlipway(c.settings...)
			got, err := server.manifests(t, a)
			if refuse := c.expect == refused; refuse != (err != nil) || refuse != (nativeErr != nil) {
				t.Fatalf("should be refused: %t\nslipway: %v\nnative: %v", refuse, err, nativeErr)
			}
			wantSame(t, got, want)
			if same := len(differences(want, plain)) == 0; same != (c.expect == unchanged) {
				t.Errorf("the result is that of the plain app: %t", same)
			}
		})
	}
}

func TestNativeRemoteChart(t *testing.T) {
	testenv.Need(t, "helm")
	server, web := startRepoServer(t, nil), remote.Start(t, remote.Options{})
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {default: {hosts: [127.0.0.1]}}"})
	startServe(t, server, "slipway", "SLIPWAY_POLICY="+policy+"/policy.yaml")
	for _, version := range []string{"1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0"} {
		web.Publish("db", version, revealing("db", version))
	}
	repo := newRepo(t, map[string]string{"app/README": "The chart is elsewhere."})
	for _, version := range []string{"1.0.0", "1.x", "*", "1.3.0-rc.1"} {
		want := server.mustRender(t, app{repo: web.URL, source: sourceChart.text("db"), request: requestRevision.text(version)})
		settings := viaSlipway(textParam("helm.repoURL", web.URL), textParam("helm.chart", "db"), textParam("helm.chartVersion", version))
		wantSame(t, server.mustRender(t, app{repo: repo, path: "app", source: settings}), want)
	}
}

func TestEveryNativeSettingIsCompared(t *testing.T) {
	covered := []string{
		"jsonnet.main", "jsonnet.environment", // These have no native field.
		"helm.repoURL", "helm.chart", "helm.chartVersion", // TestNativeRemoteChart
	}
	for _, c := range slices.Concat(helmCases, kustomizeCases, directoryCases) {
		for _, parameter := range join(c.settings...).all(pluginParameters) {
			covered = append(covered, string(parameter.get(parameterName)))
		}
	}
	for _, name := range plugin.SettingNames("") {
		group, _, _ := strings.Cut(name, ".")
		if slices.Contains([]string{"helm", "kustomize", "directory", "jsonnet"}, group) && !slices.Contains(covered, name) {
			t.Errorf("no case compares %s with native Argo CD", name)
		}
	}
}
