package kustomizations

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

const rbac = "rbac.authorization.k8s.io/v1"

// crowd has the kinds of a large app, and those that each refers to. In a body, @ is a name and # a namespace.
var crowd = map[string]struct{ apiVersion, refers, body string }{
	"ConfigMap":                      {"v1", "", "data: {peer: @}"},
	"Secret":                         {"v1", "", "stringData: {a: b}"},
	"ServiceAccount":                 {"v1", "Secret", "imagePullSecrets: [{name: @}]"},
	"Service":                        {"v1", "", "spec: {selector: {app: web}}"},
	"PersistentVolumeClaim":          {"v1", "StorageClass", "spec: {storageClassName: @}"},
	"StorageClass":                   {"storage.k8s.io/v1", "", "provisioner: disk"},
	"Deployment":                     {"apps/v1", "ServiceAccount ConfigMap", "spec: {template: {spec: {serviceAccountName: @, volumes: [{name: a, configMap: {name: @}}]}}}"},
	"StatefulSet":                    {"apps/v1", "Service Secret", "spec: {serviceName: @, template: {spec: {volumes: [{name: a, secret: {secretName: @}}]}}}"},
	"HorizontalPodAutoscaler":        {"autoscaling/v2", "Deployment", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: @}}"},
	"Ingress":                        {"networking.k8s.io/v1", "Service", "spec: {defaultBackend: {service: {name: @}}}"},
	"Role":                           {rbac, "ConfigMap", "rules: [{resources: [configmaps], resourceNames: [@]}]"},
	"RoleBinding":                    {rbac, "Role ServiceAccount", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: @}\nsubjects: [{kind: ServiceAccount, name: @, namespace: #}]"},
	"ClusterRoleBinding":             {rbac, "ServiceAccount", "subjects: [{kind: ServiceAccount, name: @}, {kind: ServiceAccount, name: @, namespace: #}]"},
	"ValidatingWebhookConfiguration": {"admissionregistration.k8s.io/v1", "Service", "webhooks: [{name: a, clientConfig: {service: {name: @, namespace: #}}}]"},
}

// addCrowd adds many objects that refer to each other. Kinds share names, and references cross layers.
func (l *layer) addCrowd() {
	// One seed stands for the hundreds of choices, which rapid would be slow to shrink.
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(l.t, "crowd"), uint64(l.names)))
	space := func() string { return []string{"default", "east"}[r.IntN(2)] }
	earlier := l.objects
	var docs []string
	kinds := slices.Sorted(maps.Keys(crowd))
	for range 110 {
		name, first := l.newName("n"), kinds[r.IntN(len(kinds))]
		for _, kind := range strings.Fields(first + " " + crowd[first].refers) {
			k := crowd[kind]
			text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", k.apiVersion, kind, name)
			if r.IntN(4) == 0 {
				text += "  namespace: " + space() + "\n"
			} else {
				l.objects = append(l.objects, object{k.apiVersion, kind, name})
			}
			text += k.body + "\n"
			for strings.Contains(text, "@") {
				target := name
				if len(earlier) > 0 && r.IntN(16) == 0 {
					target = earlier[r.IntN(len(earlier))].name
				}
				text = strings.Replace(text, "@", target, 1)
			}
			docs = append(docs, strings.ReplaceAll(text, "#", space()))
		}
	}
	if l.dir == App && l.chance(2) {
		docs = append(docs, "{apiVersion: v1, kind: Namespace, metadata: {name: "+space()+"}}\n")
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
	l.add("resources", l.save(name+".yaml", fmt.Sprintf(crd, name, pick(l.drawing, "plain", "a b", l.word()), pick(l.drawing, "1", "true", l.scalar()))))
	target, schema := "{kind: CustomResourceDefinition, name: "+name+"}", "/spec/versions/0/schema"
	jsonPatch := func(op string) { l.add("patches", "target: "+target+"\npatch: '["+op+"]'") }
	replacement := func(from, to string) {
		l.add("replacements", fmt.Sprintf("source: {name: %s, fieldPath: %s}\ntargets: [{select: %s, fieldPaths: [%s], options: {create: true}}]", name, from, target, to))
	}
	switch l.upTo(11) {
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
