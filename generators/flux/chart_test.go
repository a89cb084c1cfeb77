package flux_test

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestValuesFiles(t *testing.T) {
	chart := map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"values.yaml":      "a: own\n---\nb: own\n",
		"two.yaml":         "a: first\n---\na: second\nb: second\n",
		"templates/a.yaml": testenv.ConfigMap("a") + "\ndata: {got: {{ print .Chart.Version (toJson .Values) | quote }}}\n",
	}
	s := remote.Start(t, remote.Options{})
	s.Publish("web", "1.0.0", remote.Chart("web", "1.0.0", chart))
	const git, published = "sourceRef: {kind: GitRepository, name: flux-system}, ", "sourceRef: {kind: HelmRepository, name: h}, "
	for spec, want := range map[string]string{
		git + "valuesFiles: [web/two.yaml]":                           `1.0.0+1{"a":"first"}`,
		git + "valuesFiles: [web/values.yaml]":                        `1.0.0+1{"a":"own"}`,
		git + "valuesFiles: [values.yaml]":                            `1.0.0{"a":"own","b":"own"}`,
		git + "valuesFiles: [absent], ignoreMissingValuesFiles: true": `1.0.0+1{}`,
		published + "valuesFiles: [./values.yaml]":                    `1.0.0{"a":"own","b":"own"}`,
		published + "valuesFiles: [values.yaml, two.yaml]":            `1.0.0+1{"a":"first","b":"own"}`,
	} {
		t.Run(spec, func(t *testing.T) {
			root := t.TempDir()
			testenv.Write(t, root+"/web", chart)
			objects := source("HelmRepository", "h", fmt.Sprintf("url: %q", s.URL)) + release("r", "chart: {spec: {chart: web, "+spec+"}}")
			if got := parse(t, generate(t, root, objects))[0].Text("data", "got"); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
