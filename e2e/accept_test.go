package e2e

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// TestCheckAgreesWithTheCluster holds the output check to what happens to a
// native app: the repo-server adds its tracking annotation, and kubectl applies.
func TestCheckAgreesWithTheCluster(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	configMap := func(metadata string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, " + metadata + "}}"
	}
	deployment := func(metadata string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}, ` + metadata + "}, spec: {containers: [{name: a, image: a}]}}}}"
	}
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.org, annotations: {a: null}},
  spec: {group: example.org, scope: Cluster, names: {kind: A, plural: as}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	cases := map[string]struct {
		text string
		refusal
	}{
		"null-label":              {text: configMap("labels: {v: null}")},
		"null-pod-annotation":     {text: deployment("annotations: {v: null}")},
		"null-crd-annotation":     {text: crd},
		"later-directive":         {text: testenv.ConfigMap("a") + "...\n%YAML 1.2\n---\n" + testenv.ConfigMap("b") + "immutable: yes\n"},
		"null-annotation":         {configMap("annotations: {v: null}"), refusal{"annotations.v is null", "contains non-string value"}},
		"number-label":            {configMap("labels: {v: 7}"), refusal{"labels.v is a number", "cannot unmarshal number"}},
		"list-of-labels":          {configMap("labels: []"), refusal{"labels is a list", "cannot unmarshal array"}},
		"list-of-annotations":     {configMap("annotations: []"), refusal{"annotations is a list", "accessor error"}},
		"list-of-pod-annotations": {deployment("annotations: []"), refusal{"annotations is a list", "cannot unmarshal array"}},
		"spaced-kind":             {`{apiVersion: v1, kind: " ConfigMap ", metadata: {name: a}}`, refusal{"has white space", "no matches for kind"}},
		"spaced-version":          {`{apiVersion: "v1 ", kind: ConfigMap, metadata: {name: a}}`, refusal{"has white space", "no matches for kind"}},
		"long-version":            {"apiVersion: a/b/v1\nkind: ConfigMap\nmetadata: {name: a}", refusal{"is not GROUP/VERSION", "Object 'Kind' is missing"}},
		"first-directive":         {"%YAML 1.2\n---\n" + testenv.ConfigMap("a"), refusal{"remove the %YAML line", "incompatible YAML document"}},
	}
	files := map[string]string{}
	for name, c := range cases {
		files[name+"/a.yaml"] = c.text
	}
	argo, repo, server := recordedArgoCD(t), newRepo(t, files), startCluster(t)
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			const labelKey field = 4 // It makes the repo-server add its tracking annotation.
			want, peerErr := argo.manifests(t, app{repo: repo, path: name, request: labelKey.text("tracking")})
			if applied := server.try(t, "apply", "--dry-run=server", "--filename", repo+"/"+name); peerErr == nil && applied.Status != 0 {
				want, peerErr = nil, errors.New(applied.Stderr)
			}
			got, err := slipwayGenerate(t, repo, name)
			cases[name].check(t, err, peerErr)
			for _, fields := range want {
				maps.DeleteFunc(fields, func(path, _ string) bool { return strings.HasSuffix(path, "/tracking-id") })
			}
			wantSame(t, got, want)
		})
	}
}
