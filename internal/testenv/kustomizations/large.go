package kustomizations

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"
)

// crowd has the kinds of a large app. Each @ in a body is the name of some object, and each # a namespace.
var crowd = []struct{ apiVersion, kind, body string }{
	{"v1", "ConfigMap", "data: {peer: @}"},
	{"v1", "Secret", "stringData: {a: b}"},
	{"v1", "ServiceAccount", "imagePullSecrets: [{name: @}]"},
	{"v1", "Service", "spec: {selector: {app: web}}"},
	{"v1", "PersistentVolumeClaim", "spec: {storageClassName: @}"},
	{"storage.k8s.io/v1", "StorageClass", "provisioner: disk"},
	{"apps/v1", "Deployment", "spec: {template: {spec: {serviceAccountName: @, containers: [{name: main, image: web, envFrom: [{configMapRef: {name: @}}]}]}}}"},
	{"apps/v1", "StatefulSet", "spec: {serviceName: @, template: {spec: {volumes: [{name: a, secret: {secretName: @}}]}}}"},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: @}}"},
	{"networking.k8s.io/v1", "Ingress", "spec: {defaultBackend: {service: {name: @}}}"},
	{"rbac.authorization.k8s.io/v1", "Role", "rules: [{resources: [configmaps], resourceNames: [@]}]"},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: @}\nsubjects: [{kind: ServiceAccount, name: @, namespace: #}]"},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "subjects: [{kind: ServiceAccount, name: @}, {kind: ServiceAccount, name: default, namespace: #}]"},
	{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "webhooks: [{name: a, clientConfig: {service: {name: @, namespace: #}}}]"},
	{"v1", "Namespace", ""},
}

// addCrowd adds many objects that refer to each other. Kinds share names, and references cross layers.
func (l *layer) addCrowd() {
	// One seed stands for the hundreds of choices, which rapid would be slow to shrink.
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(l.t, "crowd"), uint64(l.names)))
	space := func() string { return []string{"default", "default", "east", "west"}[r.IntN(4)] }
	earlier := l.objects
	var docs []string
	for range 130 / (1 + l.upTo(1)) / 4 {
		name := l.newName("n")
		for _, i := range r.Perm(len(crowd))[:4] {
			k := crowd[i]
			text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", k.apiVersion, k.kind, name)
			if r.IntN(4) == 0 {
				text += "  namespace: " + space() + "\n"
			}
			text += k.body + "\n"
			for strings.Contains(text, "@") {
				target := name
				if len(earlier) > 0 && r.IntN(8) == 0 {
					target = earlier[r.IntN(len(earlier))].name
				}
				text = strings.Replace(text, "@", target, 1)
			}
			docs = append(docs, strings.ReplaceAll(text, "#", space()))
			l.objects = append(l.objects, object{k.apiVersion, k.kind, name})
		}
	}
	l.add("resources", l.save(l.newName("crowd")+".yaml", strings.Join(docs, "---\n")))
}

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %s
spec:
  group: toys.example
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: %s
        properties:
          image:
            default: %s
          containers:
          - image: web
        type: object
    served: true
`

// addCRD adds a CRD, and often something that reaches inside its schema or copies it.
func (l *layer) addCRD() {
	name := l.newName("crd")
	l.add("resources", l.save(name+".yaml", fmt.Sprintf(crd, name, l.word(), l.scalar())))
	target, schema := "{kind: CustomResourceDefinition, name: "+name+"}", "/spec/versions/0/schema"
	jsonPatch := func(op string) { l.add("patches", "target: "+target+"\npatch: '["+op+"]'") }
	replacement := func(from, to string) {
		l.add("replacements", fmt.Sprintf("source: {name: %s, fieldPath: %s}\ntargets: [{select: %s, fieldPaths: [%s], options: {create: true}}]", name, from, target, to))
	}
	switch l.upTo(15) {
	case 1:
		jsonPatch(`{"op": "replace", "path": "` + schema + `/openAPIV3Schema/type", "value": "string"}`)
	case 2:
		jsonPatch(`{"op": "remove", "path": "` + schema + `"}`)
	case 3:
		jsonPatch(`{"op": "copy", "from": "` + schema + `", "path": "/spec/copy"}`)
	case 4:
		jsonPatch(`{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/-"}`)
	case 5:
		jsonPatch(`{"op": "test", "path": "` + schema + `/openAPIV3Schema/type", "value": "array"}`)
	case 6:
		jsonPatch(`{"op": "add", "path": "/spec/scope", "value": "Cluster"}`)
	case 7:
		replacement("metadata.name", "spec.versions.0.schema.openAPIV3Schema.title")
	case 8:
		replacement("spec.versions.0.schema.openAPIV3Schema.type", "spec.scope")
	case 9:
		replacement("spec.versions.0.schema", "spec.copy")
	case 10:
		l.add("transformers", block("{apiVersion: builtin, kind: LabelTransformer, metadata: {name: "+name+"}, labels: {a: b},"+
			" fieldSpecs: [{kind: CustomResourceDefinition, path: spec/versions/schema/openAPIV3Schema/properties, create: true}]}"))
	}
}
