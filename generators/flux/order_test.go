package flux_test

import (
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

const thisRepository = "sourceRef: {kind: GitRepository, name: flux-system}, "

func TestVariablesFromALaterKustomization(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"user/a.yaml":  `{apiVersion: v1, kind: ConfigMap, metadata: {name: "${a}-${b}"}}`,
		"facts/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: facts, namespace: f}, data: {b: late}}",
	})
	objects := kustomization("user", thisRepository+"path: user, postBuild: {substitute: {a: inline}, substituteFrom: [{kind: ConfigMap, name: facts, optional: true}]}") +
		kustomization("facts", thisRepository+"path: facts")
	wantNames(t, generate(t, root, objects), "inline-late", "facts")
}

func TestWavesWidenForLargeOwnWaves(t *testing.T) {
	waved := func(name, wave string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", annotations: {argocd.argoproj.io/sync-wave: '" + wave + "'}}}"
	}
	root := testenv.Write(t, t.TempDir(), map[string]string{"first/a.yaml": waved("first", "500"), "second/a.yaml": waved("second", "-600")})
	objects := parse(t, generate(t, root, kustomization("second", thisRepository+"path: second, dependsOn: [{name: first}]")+kustomization("first", thisRepository+"path: first")))
	for i, want := range []string{"500", "9400"} {
		if got := objects[i].Text("metadata", "annotations", "argocd.argoproj.io/sync-wave"); got != want {
			t.Errorf("%s is in wave %s, want %s", objects[i], got, want)
		}
	}
}

func TestOneObjectDefinedTwice(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{"base/a.yaml": testenv.ConfigMap("shared")})
	objects := kustomization("a", thisRepository+"path: base") + kustomization("b", thisRepository+"path: base, commonMetadata: {labels: {other: label}}")
	wantError(t, generate(t, root, objects), "ConfigMap/shared is defined twice, differently")
}
