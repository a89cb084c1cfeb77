package argocd_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

func objectsOf(t *testing.T, documents ...string) (objects []manifest.Object) {
	t.Helper()
	for _, document := range documents {
		objects = append(objects, manifest.Object{Data: decode[manifest.Map](t, document)})
	}
	return objects
}

func operatorResource(spec string) string {
	return "{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: a}, spec: {" + spec + "}}"
}

func TestReadConfig(t *testing.T) {
	cm := func(data string) string {
		return "{kind: ConfigMap, metadata: {name: argocd-cm}, data: {" + data + "}}"
	}
	parameters := func(data string) string {
		return "{kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {" + data + "}}"
	}
	const options, namespaces = "kustomize.buildOptions", argocd.ApplicationNamespaces
	for name, c := range map[string]struct {
		objects []string
		want    argocd.Config
	}{
		"none":            {[]string{"{kind: ConfigMap, metadata: {name: other}}"}, nil},
		"only parameters": {[]string{parameters("a: null")}, argocd.Config{"a": "", namespaces: ""}},
		"a repeated install": {
			slices.Repeat([]string{cm(options + ": --a, resource.exclusions: x")}, 20),
			argocd.Config{options: "--a", "resource.exclusions": "x"},
		},
		"installs that differ": {
			[]string{
				cm(options + ": --a, resource.exclusions: x, resource.inclusions: x"), parameters(namespaces + ": a"),
				cm(options + ": --b, resource.exclusions: z, resource.compareoptions: z"), parameters(namespaces + ": b"),
			},
			argocd.Config{options: "--a --b", namespaces: "a,b"},
		},
		"the operator": {
			[]string{operatorResource(`kustomizeBuildOptions: --a, kustomizeVersions: [{version: v4, path: /k}], sourceNamespaces: [a, b],
				resourceExclusions: x, resourceInclusions: replaced, extraConfig: {resource.inclusions: z},
				resourceIgnoreDifferences: {all: {jsonPointers: [/a]}, resourceIdentifiers: [
					{group: apps, kind: Deployment, customization: {jsonPointers: [/b]}},
					{kind: Secret, customization: {jqPathExpressions: [.c]}}]}`)},
			argocd.Config{
				options: "--a", "kustomize.version.v4": "/k", namespaces: "a,b", "resource.exclusions": "x", "resource.inclusions": "z",
				"resource.customizations.ignoreDifferences.all":             `{"jsonPointers":["/a"]}`,
				"resource.customizations.ignoreDifferences.apps_Deployment": `{"jsonPointers":["/b"]}`,
				"resource.customizations.ignoreDifferences.Secret":          `{"jqPathExpressions":[".c"]}`,
			},
		},
	} {
		got := argocd.ReadConfig(objectsOf(t, c.objects...))
		if !maps.Equal(got, c.want) || (got == nil) != (c.want == nil) {
			t.Errorf("%s: got %.300q, want %q", name, got, c.want)
		}
	}
}
