package flux

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	extensionGroup = "source.extensions.fluxcd.io"
)

const (
	kindKustomization = "Kustomization"
	kindRelease       = "HelmRelease"
	kindGit           = "GitRepository"
	kindOCI           = "OCIRepository"
	kindHelmRepo      = "HelmRepository"
	kindChart         = "HelmChart"
	kindArtifact      = "ExternalArtifact"
	kindGenerator     = "ArtifactGenerator"
	kindCRD           = "CustomResourceDefinition"
)

// versions lists those whose fields are known.
var versions = map[string][]string{
	kustomizeGroup: {"v1", "v1beta2", "v1beta1"},
	helmGroup:      {"v2", "v2beta2", "v2beta1"},
	sourceGroup:    {"v1", "v1beta2", "v1beta1"},
	extensionGroup: {"v1beta1"},
}

// key is how one Flux object refers to another object.
type key struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (k key) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

func keyOf(o manifest.Object, namespace string) key {
	return key{o.Kind(), o.Namespace(), o.Name()}.from(namespace)
}

// from resolves a reference that stands in an object of that namespace.
func (k key) from(namespace string) key {
	k.Namespace = cmp.Or(k.Namespace, namespace)
	return k
}

type reference struct {
	key
	APIVersion string `json:"apiVersion"`
}

func isWorkload(o manifest.Object) bool {
	return o.Group() == kustomizeGroup && o.Kind() == kindKustomization || o.Group() == helmGroup && o.Kind() == kindRelease
}

func isSource(o manifest.Object) bool {
	return o.Group() == sourceGroup || o.Group() == extensionGroup && o.Kind() == kindGenerator
}

func isCore(o manifest.Object, kind string) bool { return o.Group() == "" && o.Kind() == kind }

// isReadable reports whether a Kustomization or HelmRelease can refer to o.
func isReadable(o manifest.Object) bool {
	return isSource(o) || isCore(o, "ConfigMap") || isCore(o, "Secret")
}

// decodeSpec fills spec. A field that is neither there nor among the inert ones,
// which have no effect on the output, is an error.
func decodeSpec[T any](o manifest.Object, inert string) (spec T, err error) {
	_, version, _ := strings.Cut(o.Text("apiVersion"), "/")
	if known := versions[o.Group()]; !slices.Contains(known, version) {
		return spec, fmt.Errorf("apiVersion %s is not supported; use %s/%s", o.Text("apiVersion"), o.Group(), known[0])
	}
	fields := o.Data["spec"]
	for name := range strings.FieldsSeq(inert) {
		fields = without(fields, strings.Split(name, ".")...)
	}
	unknown, err := strictjson.UnmarshalStrict(manifest.AppendJSON(nil, fields), &spec, strictjson.DisallowUnknownFields)
	if err != nil {
		return spec, fmt.Errorf("spec: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(unknown) > 0 {
		name := strings.Trim(strings.TrimPrefix(unknown[0].Error(), "unknown field "), `"`)
		return spec, fmt.Errorf("spec.%s is not supported, and may change the output; remove it, or set flux.mode to delegate", name)
	}
	return spec, nil
}

// without returns v less the field at a path, and leaves v as it is.
func without(v manifest.Value, path ...string) manifest.Value {
	m, _ := v.(manifest.Map)
	if _, ok := m[path[0]]; !ok {
		return v
	}
	m = maps.Clone(m)
	if len(path) == 1 {
		delete(m, path[0])
	} else {
		m[path[0]] = without(m[path[0]], path[1:]...)
	}
	return m
}

func annotate(o manifest.Object, name, value string) {
	manifest.Ensure(o.Data, "metadata", "annotations")[name] = value
}

func label(o manifest.Object, name, value string) {
	manifest.Ensure(o.Data, "metadata", "labels")[name] = value
}

func annotation(o manifest.Object, name string) string {
	return o.Text("metadata", "annotations", name)
}

// isMarked reports whether o has one of kustomize-controller's marks, as a label or an annotation.
func isMarked(o manifest.Object, name, value string) bool {
	name = kustomizeGroup + "/" + name
	return strings.EqualFold(annotation(o, name), value) || strings.EqualFold(o.Text("metadata", "labels", name), value)
}

func labelOwner(o manifest.Object, group string, owner key) {
	label(o, group+"/name", owner.Name)
	label(o, group+"/namespace", owner.Namespace)
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (c commonMetadata) apply(o manifest.Object) {
	for name, value := range c.Labels {
		label(o, name, value)
	}
	for name, value := range c.Annotations {
		annotate(o, name, value)
	}
}
