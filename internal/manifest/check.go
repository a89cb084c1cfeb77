package manifest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// maxProblems keeps an error short enough for Argo CD's UI.
const maxProblems = 5

// Validate reports objects that Argo CD or Kubernetes would refuse.
func Validate(objects []Object) error {
	var problems []error
	for _, o := range objects {
		if found := o.problems(); len(found) > 0 {
			problems = append(problems, fmt.Errorf("%s: %s: %s", o.Source, o, strings.Join(found, "; ")))
		}
	}
	return summarize(problems)
}

// Tolerate is Validate as Argo CD does it: it refuses an object that it cannot
// decode or track, and leaves the rest to the cluster. It lets a repeated object
// replace an earlier one.
func Tolerate(objects []Object, warn func(string)) error {
	var refused []Object
	for i, o := range objects {
		objects[i].Lenient = true
		fatal := o.Kind() == "" || strings.Count(o.Text("apiVersion"), "/") > 1 || !o.canBeTracked()
		if err := Validate([]Object{o}); err != nil && fatal {
			refused = append(refused, o)
		} else if err != nil {
			warn(err.Error())
		}
	}
	return Validate(refused)
}

// canBeTracked reports whether Argo CD can add its tracking annotation, which
// it does to every object but a CRD.
func (o Object) canBeTracked() bool {
	raw := Get(o.Data, "metadata", "annotations")
	if raw == nil || o.IsCRD() {
		return true
	}
	annotations, isMap := raw.(Map)
	return isMap && !slices.ContainsFunc(slices.Collect(maps.Values(annotations)), func(v Value) bool { return !isString(v) })
}

func summarize(problems []error) error {
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Errorf("and %d more", more))
	}
	return errors.Join(problems...)
}

func (o Object) problems() []string {
	if o.NeedsDecryption() {
		return []string{"is still encrypted with SOPS; keep it in a file of its own, outside any template, for slipway to decrypt"}
	}
	var problems, unquoted []string
	for _, key := range []string{"apiVersion", "kind"} {
		switch text := o.Text(key); {
		case text == "":
			problems = append(problems, "has no "+key)
		case strings.ContainsFunc(text, unicode.IsSpace):
			problems = append(problems, fmt.Sprintf("%s %q has white space in it", key, text))
		case key == "apiVersion" && strings.Count(text, "/") > 1:
			problems = append(problems, fmt.Sprintf("apiVersion %q is not GROUP/VERSION", text))
		}
	}
	for _, key := range []string{"name", "generateName", "namespace"} {
		if v := Get(o.Data, "metadata", key); v != nil && !isString(v) {
			unquoted = append(unquoted, fmt.Sprintf("metadata.%s is %s", key, TypeOf(v)))
		}
	}
	if len(unquoted) == 0 && o.Name() == "" && o.Text("metadata", "generateName") == "" {
		problems = append(problems, "has neither metadata.name nor metadata.generateName")
	}
	for _, field := range o.stringMaps() {
		v := Get(o.Data, field...)
		m, ok := v.(Map)
		if !ok && v != nil {
			problems = append(problems, fmt.Sprintf("%s is %s, not a map", strings.Join(field, "."), TypeOf(v)))
		}
		// Kubernetes reads null as "", but Argo CD refuses it beside its tracking annotation.
		nullIsFine := !slices.Equal(field, []string{"metadata", "annotations"}) || o.IsCRD()
		bad := map[string]Value{}
		for key, item := range m {
			if !isString(item) && (item != nil || !nullIsFine) {
				bad[key] = item
			}
		}
		for _, key := range slices.Sorted(maps.Keys(bad)) {
			unquoted = append(unquoted, fmt.Sprintf("%s.%s is %s", strings.Join(field, "."), key, TypeOf(bad[key])))
		}
	}
	if len(unquoted) > 0 {
		problems = append(problems, strings.Join(unquoted, ", ")+"; only strings are allowed there, so add quotes")
	}
	return problems
}

func isString(v Value) bool { _, ok := v.(string); return ok }

// stringMaps lists the fields that may hold nothing but strings.
func (o Object) stringMaps() [][]string {
	fields := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	template := func(path ...string) [][]string {
		return append(fields, slices.Concat(path, fields[0]), slices.Concat(path, fields[1]))
	}
	switch o.Group() + "/" + o.Kind() {
	case "/Secret":
		return append(fields, []string{"data"}, []string{"stringData"})
	case "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "batch/Job":
		return template("spec", "template")
	case "batch/CronJob":
		return template("spec", "jobTemplate", "spec", "template")
	}
	return fields
}

// Identity is what makes two manifests the same object in a cluster.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identity places an object that has no namespace in the given one.
func (o Object) Identity(namespace string) Identity {
	return Identity{o.Group(), o.Kind(), o.Namespace(), o.Name()}.In(namespace)
}

// In gives the identity a namespace, unless it has one or its kind is cluster-scoped.
func (id Identity) In(namespace string) Identity {
	switch {
	case clusterScoped[id.Group+"/"+id.Kind]:
		id.Namespace = ""
	case id.Namespace == "":
		id.Namespace = namespace
	}
	return id
}

var clusterScoped = map[string]bool{
	"/Namespace": true, "/Node": true, "/PersistentVolume": true,
	"admissionregistration.k8s.io/MutatingWebhookConfiguration":     true,
	"admissionregistration.k8s.io/ValidatingAdmissionPolicy":        true,
	"admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding": true,
	"admissionregistration.k8s.io/ValidatingWebhookConfiguration":   true,
	"apiextensions.k8s.io/CustomResourceDefinition":                 true,
	"apiregistration.k8s.io/APIService":                             true,
	"networking.k8s.io/IngressClass":                                true,
	"node.k8s.io/RuntimeClass":                                      true,
	"rbac.authorization.k8s.io/ClusterRole":                         true,
	"rbac.authorization.k8s.io/ClusterRoleBinding":                  true,
	"scheduling.k8s.io/PriorityClass":                               true,
	"storage.k8s.io/CSIDriver":                                      true,
	"admissionregistration.k8s.io/MutatingAdmissionPolicy":          true,
	"admissionregistration.k8s.io/MutatingAdmissionPolicyBinding":   true,
	"certificates.k8s.io/CertificateSigningRequest":                 true,
	"certificates.k8s.io/ClusterTrustBundle":                        true,
	"flowcontrol.apiserver.k8s.io/FlowSchema":                       true,
	"flowcontrol.apiserver.k8s.io/PriorityLevelConfiguration":       true,
	"networking.k8s.io/IPAddress":                                   true,
	"networking.k8s.io/ServiceCIDR":                                 true,
	"resource.k8s.io/DeviceClass":                                   true,
	"resource.k8s.io/ResourceSlice":                                 true,
	"storage.k8s.io/CSINode":                                        true,
	"storage.k8s.io/VolumeAttachment":                               true,
	"storage.k8s.io/VolumeAttributesClass":                          true,
	"storage.k8s.io/StorageClass":                                   true,
}

// ErrConflict marks two different objects with one identity.
var ErrConflict = errors.New("is defined twice, differently")

// Dedupe leaves one object of each identity, where the first one stood.
func Dedupe(objects []Object, namespace string, warn func(string)) ([]Object, error) {
	out := make([]Object, 0, len(objects))
	at := make(map[Identity]int, len(objects))
	var problems []error
	for _, o := range objects {
		id := o.Identity(namespace)
		i, seen := at[id]
		switch {
		case !seen || id.Name == "":
			at[id] = len(out)
			out = append(out, o)
		case reflect.DeepEqual(out[i].Data, o.Data):
		case o.Lenient && out[i].Lenient:
			warn(fmt.Sprintf("%s: %s is also in %s; the last one wins", o.Source, o, out[i].Source))
			out[i] = o
		default:
			problems = append(problems, fmt.Errorf("%s: %s %w: here and in %s; remove or rename one", o.Source, o, ErrConflict, out[i].Source))
		}
	}
	return out, summarize(problems)
}
