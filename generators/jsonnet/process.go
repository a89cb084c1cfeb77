package jsonnet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// namespacedAnnotation overrules unnamespacedKinds for one object.
const namespacedAnnotation = tankaGroup + "/namespaced"

// unnamespacedKinds are those Tanka knows of. It gives any other kind a
// namespace, so this must not grow with Kubernetes.
var unnamespacedKinds = strings.Fields(`
	APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ComponentStatus CSIDriver CSINode
	CustomResourceDefinition MutatingWebhookConfiguration Namespace Node NodeMetrics PersistentVolume
	PodSecurityPolicy PriorityClass RuntimeClass SelfSubjectAccessReview SelfSubjectRulesReview StorageClass
	SubjectAccessReview TokenReview ValidatingWebhookConfiguration VolumeAttachment`)

// firstKinds come before all others, in this order.
var firstKinds = strings.Fields(`
	Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount
	Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
	ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList RoleBinding
	RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment
	HorizontalPodAutoscaler StatefulSet Job CronJob Ingress APIService`)

// objects does to an environment's data what `tk show` does. For errors, env
// was defined in source, and its data stands at where in the entry's output.
func (env *environment) objects(source, entry, where string, data manifest.Value) ([]manifest.Object, error) {
	objects, err := extractor{source: entry, tanka: true}.all(where, data)
	if err == nil {
		err = manifest.Validate(objects)
	}
	if err != nil {
		return nil, err
	}
	var label string
	if env.Spec.InjectLabels {
		label, err = env.label()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	for _, o := range objects {
		if isEnvironment(o) {
			return nil, fmt.Errorf("%s: already describes an environment, which cannot hold the inline %s; remove one of them", source, o)
		}
		env.complete(o, label)
	}
	slices.SortStableFunc(objects, func(a, b manifest.Object) int {
		return cmp.Or(
			cmp.Compare(manifest.Rank(firstKinds, a.Kind()), manifest.Rank(firstKinds, b.Kind())), cmp.Compare(a.Kind(), b.Kind()),
			cmp.Compare(a.Namespace(), b.Namespace()), cmp.Compare(a.Name(), b.Name()),
			cmp.Compare(a.Text("metadata", "generateName"), b.Text("metadata", "generateName")))
	})
	return objects, nil
}

// complete gives a valid object the environment's namespace, label and defaults.
func (env *environment) complete(o manifest.Object, label string) {
	metadata, _ := o.Data["metadata"].(manifest.Map)
	if env.Spec.Namespace != "" {
		annotations, _ := metadata["annotations"].(manifest.Map)
		namespaced := !slices.Contains(unnamespacedKinds, o.Kind())
		if said, ok := annotations[namespacedAnnotation]; ok {
			namespaced = said == "true"
		}
		if namespaced && metadata["namespace"] == nil {
			metadata["namespace"] = env.Spec.Namespace
		}
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	if label != "" {
		manifest.Ensure(metadata, "labels")[environmentKey] = label
	}
	fill := func(name string, defaults map[string]string) {
		for key, value := range defaults {
			if m := manifest.Ensure(metadata, name); m[key] == nil {
				m[key] = value
			}
		}
	}
	fill("labels", env.Spec.ResourceDefaults.Labels)
	fill("annotations", env.Spec.ResourceDefaults.Annotations)
}
