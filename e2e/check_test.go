package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

const checkedCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.shop.example}, spec: {group: shop.example, scope: Namespaced,
  names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [size, colour], properties: {
    size: {type: integer, maximum: 9}, colour: {type: string, enum: [red, blue], default: red}, port: {x-kubernetes-int-or-string: true}, when: {type: string, format: date-time},
    open: {type: object, additionalProperties: true}, ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port],
      items: {type: object, properties: {port: {type: integer, default: 80}, name: {type: string}}}},
    free: {type: object, x-kubernetes-preserve-unknown-fields: true}, tags: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: "^[a-z]+$"}}}}}}}}]}}`

func object(kind, fields string) string {
	version, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, %s}", version, kind, fields)
}

func deploymentWith(container string) string {
	return object("apps/v1 Deployment", "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, "+container+"}]}}}")
}

func widget(spec string) string { return object("shop.example/v1 Widget", "spec: {"+spec+"}") }

// checkedObjects gives the field at fault in each object, or "" if it is sound.
var checkedObjects = map[string]string{
	deploymentWith("image: a, resources: {limits: {cpu: 1, memory: 1Gi}}, env: null"): "",
	deploymentWith("image: a, imagePulPolicy: Always"):                                "imagePulPolicy",
	deploymentWith("Image: a"):                                                        "Image",
	deploymentWith("args: [a]"):                                                       "image",
	deploymentWith("image: a, env: [{name: a, value: 1}]"):                            "env[0].value",
	deploymentWith("image: a, ports: [{containerPort: '80'}]"):                        "containerPort",
	deploymentWith("image: a, ports: [{containerPort: 1.5}]"):                         "containerPort",
	deploymentWith("image: a, command: run"):                                          "command",
	deploymentWith("image: a, resources: {limits: {memory: 1GB}}"):                    "limits.memory",
	deploymentWith("image: a, volumeMounts: [{name: v, mountPath: /v}]"):              "volumeMounts[0].name",
	strings.Replace(deploymentWith("image: a"), "{a: b}", "{a: c}", 1):                "spec.selector",
	strings.Replace(deploymentWith("image: a"), "name: a", "name: A_b", 1):            "metadata.name",
	strings.Replace(deploymentWith("image: a"), "name: a", "name: a, label: {}", 1):   "metadata.label",
	strings.Replace(deploymentWith("image: a"), "apps/v1", "extensions/v1beta1", 1):   "apiVersion",
	strings.Replace(deploymentWith("image: a"), "Deployment", "Deploymnet", 1):        "kind",
	strings.Replace(widget("size: 1"), "{name: a}", "{name: a, labels: {a: b c}}", 1): "metadata.labels.a",
	strings.Replace(widget("size: 1"), "/v1", "/v2", 1):                               "apiVersion",

	object("v1 ConfigMap", "data: {port: '8080'}"):                                          "",
	object("v1 ConfigMap", "data: {port: 8080}"):                                            "data.port",
	object("v1 Secret", "data: {a: not base64}"):                                            "data.a",
	object("v1 Service", "spec: {ports: [{port: 80, targetPort: web}]}"):                    "",
	object("v1 Service", "spec: {ports: [{port: 80}, {port: 81}]}"):                         "ports[0].name",
	object("v1 Service", "spec: {ports: [{port: 70000}]}"):                                  "ports[0].port",
	object("batch/v1beta1 CronJob", "spec: {}"):                                             "apiVersion",
	object("policy/v1beta1 PodSecurityPolicy", "spec: {}"):                                  "apiVersion",
	object("autoscaling/v2beta2 HorizontalPodAutoscaler", "spec: {}"):                       "apiVersion",
	object("batch/v1 Job", "spec: {template: {spec: {containers: [{name: c, image: a}]}}}"): "restartPolicy",

	widget("size: 1, port: web, free: {any: [thing]}, tags: null, when: '2020-01-01T00:00:00Z'"): "",
	widget("colour: red"):           "spec.size",
	widget("size: 10"):              "spec.size",
	widget("size: '1'"):             "spec.size",
	widget("size: 1, colour: pink"): "spec.colour",
	widget("size: 1, color: red"):   "spec.color",
	widget("size: 1, port: true"):   "spec.port",
	widget("size: 1, when: today"):  "spec.when",
	widget("size: 1, tags: [A]"):    "spec.tags[0]",
	widget("size: 1, tags: [a, a]"): "spec.tags[1]",

	widget("size: 1, open: {a: b}, ports: [{port: 81}, {name: a}]"): "",
	widget("size: 1, ports: [{port: 80}, {name: a}]"):               "spec.ports[1]",
	widget("size: 1, open: {a: {b: c}}"):                            "spec.open.a.b",
}

// compareSchemas gives each object to kubectl and to slipway on its own, as the server does not serve some of their kinds.
func compareSchemas(t *testing.T, c cluster) {
	crd := testenv.Write(t, t.TempDir(), map[string]string{"crd.yaml": checkedCRD}) + "/crd.yaml"
	c.define(t, crd)
	version := strings.Fields(testenv.Output(t, "", nil, "kube-apiserver", "--version"))[1]
	for text, field := range checkedObjects {
		dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": text})
		theirs := c.try(t, "create", "--dry-run=server", "--validate=strict", "--filename", dir)
		ours := testenv.Run(t, dir, testenv.Isolated(t), testenv.Binary(t), "check", "--crds", crd, "--kube-version", version)
		if want := min(len(field), 1); theirs.Status != want || ours.Status != want || field != "" && !strings.Contains(ours.Stdout, field+": ") {
			t.Errorf("%s\nwant a finding at %q\nslipway: %+v\nthe API server: %+v", text, field, ours, theirs)
		}
	}
}
