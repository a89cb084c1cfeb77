package fleet

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/schema"
)

// Output is the objects of one app. An ApplicationSet's objects are Applications.
// The zero value has no objects. They are parsed only on demand, as most are never looked at.
type Output struct {
	// InCheckout is false if any object may come from a remote chart or from another repository.
	InCheckout bool

	manifests   []render.Manifest
	results     []*render.Result
	destination argocd.Destination
	secrets     *secrets
}

// Len returns the number of objects.
func (o Output) Len() int { return len(o.manifests) }

// Equal reports whether both have the same objects, for the same destination.
func (o Output) Equal(other Output) bool {
	return o.destination == other.destination && slices.Equal(o.manifests, other.manifests)
}

// Cluster names the cluster that the objects go to. It may hold fingerprints.
func (o Output) Cluster() string { return o.secrets.conceal(o.destination.Cluster()) }

// Objects parses the objects.
func (o Output) Objects() ([]Object, error) { return o.wrap(render.Objects(o.manifests)) }

// CRDs parses only the CustomResourceDefinitions.
func (o Output) CRDs() ([]Object, error) {
	found, err := parseContaining(o.manifests, `"kind":"CustomResourceDefinition"`)
	return o.wrap(slices.DeleteFunc(found, func(object manifest.Object) bool { return !object.IsCRD() }), err)
}

func (o Output) wrap(parsed []manifest.Object, err error) ([]Object, error) {
	if err != nil {
		return nil, err
	}
	cluster, conceal := o.Cluster(), o.secrets.conceal
	varying := o.varyingFields()
	objects := make([]Object, len(parsed))
	for i, object := range parsed {
		id := object.Identity(o.destination.Namespace)
		name := cmp.Or(id.Name, object.Text("metadata", "generateName")+"*")
		objects[i] = Object{
			ID:               ID{cluster, conceal(id.Group), conceal(id.Kind), conceal(id.Namespace), conceal(name)},
			Source:           o.secrets.hideFileName(object.Source),
			plain:            object,
			defaultNamespace: o.destination.Namespace,
			varying:          varying,
			secrets:          o.secrets,
		}
	}
	return objects, nil
}

// ID identifies an object among all clusters. It may hold fingerprints. For an
// object that has only a generateName, Name is that prefix followed by "*".
type ID struct{ Cluster, Group, Kind, Namespace, Name string }

// String names the object as reports do, as in "Deployment shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return Display(id.Kind + " " + id.Name)
	}
	return Display(id.Kind + " " + id.Namespace + "/" + id.Name)
}

// Object is one rendered object. Its methods judge the real values, and never reveal a secret.
type Object struct {
	ID ID
	// Source is the file that the object came from.
	Source string

	plain            manifest.Object
	defaultNamespace string
	// varying holds the fields of all the app's objects.
	varying []render.VaryingField
	secrets *secrets
}

// String names the object as "Kind/name".
func (o Object) String() string { return o.secrets.hide(o.plain.String()) }

// Type returns the object's apiVersion and kind.
func (o Object) Type() string {
	return o.secrets.hide(o.plain.Text("apiVersion") + " " + o.plain.Kind())
}

// Equal reports whether both objects have the same fields and values.
func (o Object) Equal(other Object) bool { return reflect.DeepEqual(o.plain.Data, other.plain.Data) }

// Data returns a new copy of the object's fields, with a fingerprint in place of each
// secret. Equal secrets have equal fingerprints. The zero Object gives nil.
func (o Object) Data() manifest.Map {
	if o.plain.Data == nil {
		return nil
	}
	return o.secrets.concealObject(o.plain)
}

// OtherNamespace returns the object's namespace if that is set, and is not the app's destination.
func (o Object) OtherNamespace() string {
	if o.plain.Namespace() == o.defaultNamespace {
		return ""
	}
	return o.secrets.hide(o.plain.Namespace())
}

// HasPlaceholder reports whether the object holds a placeholder for an encrypted value.
func (o Object) HasPlaceholder() bool {
	return o.plain.Text("metadata", "annotations", render.StandInAnnotation) != ""
}

// Validate returns the reasons why a cluster would refuse the object. Known is false if the cluster has no schema for it.
func (o Object) Validate(cluster *schema.Cluster) (problems []schema.Problem, known bool) {
	problems, known = cluster.Check(o.plain)
	for i, p := range problems {
		problems[i] = schema.Problem{Field: o.secrets.hide(p.Field), Message: o.secrets.hide(p.Message)}
	}
	return problems, known
}

// IsNamespaced reports the object's scope in a cluster. Known is false if the cluster does not know its kind.
func (o Object) IsNamespaced(cluster *schema.Cluster) (namespaced, known bool) {
	return cluster.IsNamespaced(o.plain)
}

// Install adds a CustomResourceDefinition to a cluster.
func (o Object) Install(cluster *schema.Cluster) { cluster.Add(o.plain) }
