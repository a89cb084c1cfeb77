package diff

import (
	"reflect"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
)

// immutable lists, by group and kind, the fields that the cluster refuses to change. A field's
// default follows "=", and is "?" if the cluster chooses the value. A binding's roleRef
// is not listed, because Argo CD replaces the binding.
var immutable = map[string]string{
	"apps/Deployment":        "spec.selector",
	"apps/DaemonSet":         "spec.selector",
	"apps/ReplicaSet":        "spec.selector",
	"apps/StatefulSet":       "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy=OrderedReady",
	"batch/Job":              "spec.selector spec.template spec.completionMode=NonIndexed",
	"/Service":               "spec.clusterIP=?",
	"/Secret":                "type=Opaque",
	"/PersistentVolumeClaim": "spec.accessModes spec.selector spec.storageClassName=? spec.volumeName=? spec.volumeMode=Filesystem",
	"apiextensions.k8s.io/CustomResourceDefinition": "spec.scope",
	"networking.k8s.io/IngressClass":                "spec.controller",
	"scheduling.k8s.io/PriorityClass":               "value",
	"storage.k8s.io/StorageClass":                   "provisioner parameters reclaimPolicy=Delete volumeBindingMode=Immediate",
}

func (c comparer) immutableChanges(id fleet.ID, before, after manifest.Map) (changed []string) {
	if c.isRecreated(after) {
		return nil
	}
	fields := c.entryFor(id, immutable)
	if c.holdsData(id) && c.get(before, "immutable") == c.conceal(true) {
		fields += " data binaryData stringData immutable"
	}
	for entry := range strings.FieldsSeq(fields) {
		field, fallback, _ := strings.Cut(entry, "=")
		path := strings.Split(field, ".")
		was, is := c.get(before, path...), c.get(after, path...)
		if fallback == "?" && (was == nil || is == nil) {
			continue
		}
		if was == nil {
			was = c.word(fallback)
		}
		if is == nil {
			is = c.word(fallback)
		}
		if !reflect.DeepEqual(was, is) {
			changed = append(changed, field)
		}
	}
	return changed
}

// isRecreated reports whether Argo CD deletes the object and creates it again: a hook, or an object with Force=true.
func (c comparer) isRecreated(data manifest.Map) bool {
	annotation := func(name string) manifest.Value { return c.get(data, "metadata", "annotations", name) }
	if annotation("argocd.argoproj.io/hook") != nil || annotation("helm.sh/hook") != nil {
		return true
	}
	return strings.Contains(manifest.Text(annotation("argocd.argoproj.io/sync-options")), c.word("Force=true"))
}
