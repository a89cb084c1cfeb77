package review

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

var dangers = map[string]string{
	"/Namespace": "this deletes everything in the namespace",
	"apiextensions.k8s.io/CustomResourceDefinition": "this deletes every object of that kind",
	"/PersistentVolumeClaim":                        "this may delete the volume's data",
	"cluster.x-k8s.io/Cluster":                      "this deletes the cluster",
}

// immutable lists the fields that the cluster refuses to change. After = comes a
// field's default, or ? if the cluster chooses one. A binding's roleRef is not
// here, as Argo CD replaces the binding.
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

func immutableChanges(kind string, a, b manifest.Map) (changed []string) {
	// Argo CD makes a hook anew, as it does what it is told to force.
	annotations := manifest.Fields(b, "metadata", "annotations")
	if annotations["argocd.argoproj.io/hook"] != nil || annotations["helm.sh/hook"] != nil ||
		strings.Contains(manifest.Text(annotations, "argocd.argoproj.io/sync-options"), "Force=true") {
		return nil
	}
	fields := immutable[kind]
	if a["immutable"] == true && (kind == "/ConfigMap" || kind == "/Secret") {
		fields += " data binaryData stringData immutable"
	}
	for field := range strings.FieldsSeq(fields) {
		field, fallback, _ := strings.Cut(field, "=")
		was, is := manifest.Get(a, strings.Split(field, ".")...), manifest.Get(b, strings.Split(field, ".")...)
		if fallback == "?" && (was == nil || is == nil) {
			continue
		}
		if was == nil {
			was = fallback
		}
		if is == nil {
			is = fallback
		}
		if !reflect.DeepEqual(was, is) {
			changed = append(changed, field)
		}
	}
	return changed
}

// ImageChange is a container's image on the two sides.
type ImageChange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func imageChanges(a, b manifest.Value) (changes []ImageChange) {
	was, is := map[string]string{}, map[string]string{}
	findImages("", a, was)
	findImages("", b, is)
	for _, at := range slices.Sorted(maps.Keys(is)) {
		if change := (ImageChange{was[at], is[at]}); change.From != "" && change.From != change.To && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

// findImages goes by a container's name, so that adding one moves no other.
func findImages(at string, v manifest.Value, images map[string]string) {
	if image := manifest.Text(v, "image"); image != "" {
		images[at] = image
	}
	for key, item := range manifest.Fields(v) {
		findImages(at+"."+key, item, images)
	}
	for i, item := range manifest.Items(v) {
		findImages(at+"."+cmp.Or(manifest.Text(item, "name"), fmt.Sprint(i)), item, images)
	}
}

// ignored matches the paths of the fields that are left out of a comparison.
type ignored []*regexp.Regexp

// compileIgnored takes the ends of dotted paths, in which * stands for any text.
func compileIgnored(fields []string) (patterns ignored) {
	for _, field := range fields {
		patterns = append(patterns, regexp.MustCompile(`\.`+strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(field, "."), "")), `\*`, ".*")+"$"))
	}
	return patterns
}

// remove reports whether that has left v empty.
func (patterns ignored) remove(at string, v manifest.Value) (emptied bool) {
	if len(patterns) == 0 {
		return false
	}
	for _, item := range manifest.Items(v) {
		patterns.remove(at, item)
	}
	fields := manifest.Fields(v)
	for key, item := range fields {
		at := at + "." + key
		if slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(at) }) || patterns.remove(at, item) {
			delete(fields, key)
			emptied = len(fields) == 0
		}
	}
	return emptied
}
