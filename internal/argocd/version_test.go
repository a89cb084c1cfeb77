package argocd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

func TestVersion(t *testing.T) {
	deployment := func(containers string) string {
		return "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [" + containers + "]}}}}"
	}
	running := func(image string) string {
		const sidecar = "{name: a, image: 'a:9.0.0'}"
		return deployment("{name: repo-server, args: [/usr/local/bin/argocd-repo-server], image: '" + image + "'}, " + sidecar)
	}
	for _, c := range []struct {
		objects []string
		want    string
	}{
		{nil, ""},
		{[]string{running("registry.example:5000/argoproj/argocd:v2.14.5")}, "v2.14.5"},
		{[]string{running("argocd:v3.5.0-rc1@sha256:ab")}, "v3.5.0-rc1"},
		{[]string{running("argo-cd:3.1.1-debian-12-r0")}, "v3.1.1-debian-12-r0"},
		{[]string{deployment("{command: [entrypoint.sh, argocd-repo-server], image: 'argocd:v2.4.0'}")}, "v2.4.0"},
		{[]string{deployment("{name: argocd-repo-server, command: [sh], image: 'argocd:v2.5.0'}")}, "v2.5.0"},
		{[]string{deployment("{args: [argocd-server, --repo-server, argocd-repo-server], image: 'argocd:v2.5.0'}")}, ""},
		{[]string{running("argocd:latest")}, ""},
		{[]string{running("argocd@sha256:ab")}, ""},
		{[]string{running("argocd:1.0.3")}, ""},
		{[]string{running("argocd:2026.1.5")}, ""},
		{[]string{running("our-tools:v2.0.0")}, ""},
		{[]string{operatorResource("version: v3.2.0")}, "v3.2.0"},
		{[]string{operatorResource("version: v3.2.0, repo: {version: v3.5.1}")}, "v3.5.1"},
		{[]string{operatorResource("version: 'sha256:ab'")}, ""},
		{[]string{operatorResource("")}, ""},
		{[]string{running("argocd:v3.4.0"), running("argocd:v2.14.5")}, "v2.14.5"},
		{[]string{running("argocd:v3.4.0"), running("argocd:v3.5.0")}, ""},
		{[]string{running("argocd:v3.4.0"), running("argocd:latest")}, ""},
	} {
		// A caller finds the objects by their marks.
		marked := slices.DeleteFunc(objectsOf(t, c.objects...), func(o manifest.Object) bool {
			text := string(manifest.AppendJSON(nil, o.Data))
			return !slices.ContainsFunc(argocd.VersionMarks, func(mark string) bool { return strings.Contains(text, mark) })
		})
		if got := argocd.Version(marked); got != c.want {
			t.Errorf("%s: got %q, want %q", c.objects, got, c.want)
		}
	}
}

func TestHelmOf(t *testing.T) {
	for version, want := range map[string]generators.HelmVersion{
		"v2.14.5": generators.Helm3, "3.4": generators.Helm3, "v3.5.0-rc1": generators.Helm4, "v3.10.0": generators.Helm4,
		"v4.0.0": generators.Helm4, "": "", "latest": "",
	} {
		if got := argocd.HelmOf(version); got != want {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
	}
}
