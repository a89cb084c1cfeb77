package schema

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: shop.example
  names: {kind: Widget}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            properties:
              size: {type: integer, enum: [1, 2], default: 1}
              name: {type: string}
              note: {type: string, nullable: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {strict: {type: object}}}
              freeList: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
              inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items: {type: object, properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}
`

func parseOne(t *testing.T, text string) manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test", []byte(text))
	testenv.Must(t, err)
	return objects[0]
}

func TestCheckOfACustomResource(t *testing.T) {
	var cluster Cluster
	cluster.Add(parseOne(t, widgetCRD))
	for spec, want := range map[string]string{
		"":                                   "",
		"size: null, name: null, note: null": "",
		"size: 2, title: a":                  "spec.title: unknown field",
		"free: {a: {b: c}, strict: {d: e}}":  "spec.free.strict.d: unknown field",
		"freeList: [{a: b}]":                 "",
		"inner: {apiVersion: v1, kind: A, metadata: {name: a}, other: 1}": "spec.inner.other: unknown field",
		"name: {a: b}":    `spec.name: must be of type string: "object"`,
		"name: [{a: b}]":  `spec.name: must be of type string: "array"`,
		"tags: [a, b, a]": "spec.tags[2]: repeats an earlier item",
		"ports: [{port: 1}, {port: 1, protocol: UDP}]": "",
		"ports: [{port: 1}, {port: 1, protocol: TCP}]": "spec.ports[1]: repeats an earlier item",
		"ports: [{port: 1, host: a}]":                  "spec.ports[0].host: unknown field",
		"ports: [a]":                                   `spec.ports[0]: must be of type object: "string"`,
	} {
		widget := parseOne(t, "{apiVersion: shop.example/v1, kind: Widget, metadata: {name: a}, spec: {"+spec+"}}")
		problems, known := cluster.CheckAs(widget, Apply{})
		var got []string
		for _, p := range problems {
			got = append(got, p.Field+": "+p.Message)
		}
		if !known || strings.Join(got, "\n") != want {
			t.Errorf("{%s}: got %q, known %v; want %q", spec, got, known, want)
		}
	}
}

func TestAdmit(t *testing.T) {
	app := parseOne(t, "{kind: Application, metadata: {name: a}, spec: {project: null, sorce: {}, source: {helm: {values: {a: b}}}}}")
	unknown, err := Admit(app)
	if !slices.Equal(unknown, []string{"spec.sorce"}) {
		t.Errorf("the unknown fields are %q", unknown)
	}
	if err == nil || !strings.HasSuffix(err.Error(), "spec.source.helm.values is a map, and must be of type string") {
		t.Errorf("the error is %v", err)
	}
	if spec := manifest.Fields(app.Data, "spec"); len(spec) != 1 {
		t.Errorf("the null or the unknown field is left in %v", spec)
	}
}
