package fleet_test

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func TestLiveObjectsWinOverTheFolderAndTheApps(t *testing.T) {
	settings := func(data string) string {
		return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {" + data + "}}\n"
	}
	local := func(version string) manifest.Object {
		info := argocd.ClusterInfo{Name: appset.LocalName, Server: appset.LocalServer, KubeVersion: version, APIVersions: []string{"v1"}}
		return info.Object()
	}
	const name = "'{{ .Capabilities.KubeVersion.Minor }}-{{ substr 0 2 .Capabilities.HelmVersion.Version }}'"
	files := memory.Tree{
		fleets.Root:            fleets.Application("web", "web") + fleets.Application("install", "install"),
		"web/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"web/templates/a.yaml": testenv.ConfigMap(name),
		"install/a.yaml":       settings("helm.enable: 'false'"),
		".slipway/a.yaml": string(manifest.Stream([]manifest.Object{local("1.20"), argocd.Info{Version: "v3.5.0"}.Object()})) +
			settings("helm.enable: 'false'"),
	}
	live, err := manifest.Parse("live", []byte(settings("")))
	testenv.Must(t, err)
	live = append(live, local("1.31"), argocd.Info{Namespace: "argocd", Version: "v3.1.2+abc"}.Object())

	f := fleets.Load(t, files, fleet.Options{Inputs: fleet.Inputs{Folder: source.Folder{IsTracked: true}, Live: live}})
	testenv.Must(t, f.Apps.Err())
	isWanted := func(o fleet.Object) bool { return o.ID.Name == "31-v3" }
	if objects := f.Apps[0].Output.Objects(); !slices.ContainsFunc(objects, isWanted) {
		t.Errorf("got %v, want the ConfigMap 31-v3", objects)
	}
}
