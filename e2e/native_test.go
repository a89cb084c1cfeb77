package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// TestNative holds each setting to the Argo CD field that it is named after.
func TestNative(t *testing.T) {
	argo, server := recordedArgoCD(t), sidecar.Start(t)
	if argo.live != nil {
		startStockServer(t, argo.live, pluginYAML(t))
	}
	t.Run("helm", func(t *testing.T) { compareNative(t, argo, server, sourceHelm, helmFiles, helmCases) })
	t.Run("kustomize", func(t *testing.T) { compareNative(t, argo, server, sourceKustomize, kustomizeFiles, kustomizeCases) })
	t.Run("directory", func(t *testing.T) { compareNative(t, argo, server, sourceDirectory, directoryFiles, directoryCases) })
}

func compareNative(t *testing.T, argo argocd, server *sidecar.Server, source field, files map[string]string, cases []parity) {
	repo := newRepo(t, files)
	plain, err := argo.manifests(t, app{repo: repo, path: "app", source: source.of()})
	testenv.Must(t, err)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			a := app{repo: repo, path: cmp.Or(c.path, "app"), name: c.appName, source: source.of(c.native...), request: c.request}
			want, nativeErr := argo.manifests(t, a)
			check := func(got objects, err error) {
				t.Helper()
				c.expect.refusal.check(t, err, nativeErr)
				wantSame(t, got, want)
			}
			a.source = viaSlipway(c.settings...)
			check(viaSocket(t, server, a))
			if argo.live != nil {
				check(argo.live.manifests(t, a))
			}
			if nativeErr == nil && len(want) == 0 {
				t.Error("the case has no objects to compare")
			}
			if same := len(differences(want, plain)) == 0; same != c.expect.unchanged {
				t.Errorf("the result is that of the plain app: %t", same)
			}
		})
	}
}

func TestNativeRemoteChart(t *testing.T) {
	argo, web := recordedArgoCD(t), remote.Start(t, remote.Options{})
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {default: {hosts: [127.0.0.1]}}"})
	server := sidecar.Start(t, "SLIPWAY_POLICY="+policy+"/policy.yaml")
	published := []string{"1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0"}
	files := map[string]string{"templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}") + "data: {version: {{ .Chart.Version }}, in: {{ .Release.Namespace }} }"}
	for _, version := range published {
		web.Publish("db", version, remote.Chart("db", version, files))
	}
	repo := newRepo(t, map[string]string{"app/README": "The chart is elsewhere."})
	for version, chosen := range map[string]string{"1.0.0": "1.0.0", "1.x": "1.2.0", "*": "2.0.0", "1.3.0-rc.1": "1.3.0-rc.1"} {
		t.Run(version, func(t *testing.T) {
			want, err := argo.manifestsFor(t, fmt.Sprint(published, files), app{repo: web.URL, source: sourceChart.text("db"), request: requestRevision.text(version)})
			testenv.Must(t, err)
			wantLeaf(t, want, "ConfigMap/"+appName, ".data.version", strconv.Quote(chosen))
			settings := viaSlipway(textParam("helm.repoURL", web.URL), textParam("helm.chart", "db"), textParam("helm.chartVersion", version))
			got, err := viaSocket(t, server, app{repo: repo, path: "app", source: settings})
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
}

func TestEveryNativeSettingIsCompared(t *testing.T) {
	covered := []string{
		// These have no native field.
		"jsonnet.main", "jsonnet.environment", "helm.stable", "helm.stableSalt", "helm.lookupObjects", "helm.lookupCluster",
		"helm.repoURL", "helm.chart", "helm.chartVersion", // TestNativeRemoteChart
	}
	for _, c := range slices.Concat(helmCases, kustomizeCases, directoryCases) {
		for _, parameter := range join(c.settings...).all(pluginParameters) {
			covered = append(covered, string(parameter.get(parameterName)))
		}
	}
	for _, s := range render.Settings() {
		name := s.Name
		group, _, _ := strings.Cut(name, ".")
		if slices.Contains([]string{"helm", "kustomize", "directory", "jsonnet"}, group) && !slices.Contains(covered, name) {
			t.Errorf("no case compares %s with native Argo CD", name)
		}
	}
}
