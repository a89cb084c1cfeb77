package fleet

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
)

// Output is the objects of one app. An ApplicationSet's objects are Applications.
// The zero value has no objects. They are parsed only on demand, as most are never looked at.
type Output struct {
	// InCheckout is false if any object may come from a remote chart or from another repository.
	InCheckout bool

	entries   []*entry
	results   []*render.Result
	placement placement
}

// placement says where an app's objects go.
type placement struct {
	// cluster is the server if that is known, so that it is the same however the app names its cluster.
	cluster, namespace string
	kubeVersion        string
	// shown may hold fingerprints.
	shown  argocd.Destination
	scopes scopes
	reason mask.Reason
}

// Len returns the number of objects.
func (o Output) Len() int { return len(o.entries) }

// Equal reports whether both have the same objects, for the same destination.
func (o Output) Equal(other Output) bool {
	samePlace := o.placement.cluster == other.placement.cluster && o.placement.namespace == other.placement.namespace
	return samePlace && slices.EqualFunc(o.entries, other.entries, func(a, b *entry) bool { return a.actual == b.actual })
}

// SameRender reports whether both outputs come from the same renders, as they do for an app that a change does not touch.
func (o Output) SameRender(other Output) bool { return slices.Equal(o.results, other.results) }

// Cluster is the same for outputs that go to one cluster. It is not for showing.
func (o Output) Cluster() string { return mask.Secret.Fingerprint(o.placement.cluster) }

// KubeVersion returns the version of the destination's cluster, or "" if no ClusterInfo gives it.
func (o Output) KubeVersion() string { return o.placement.kubeVersion }

// Objects parses the objects.
func (o Output) Objects() []Object { return o.objectsOf(o.entries) }

// CRDs parses only the CustomResourceDefinitions.
func (o Output) CRDs() []Object {
	found := o.objectsOf(containing(o.entries, `"kind":"CustomResourceDefinition"`))
	return slices.DeleteFunc(found, func(object Object) bool { return !object.plain.IsCRD() })
}

func (o Output) objectsOf(entries []*entry) []Object {
	varying := o.varyingFields()
	objects, _ := generators.Collect(entries, func(e *entry) ([]Object, error) { return []Object{o.objectOf(e, varying)}, nil })
	return objects
}

func (o Output) objectOf(e *entry, varying []render.VaryingField) Object {
	at := o.placement
	object := Object{Source: e.shown.Source, entry: e, plain: parse(e.actual)}
	written := object.plain.Identity("")
	for _, field := range varying {
		if field.Object == written {
			object.varying = append(object.varying, field)
		}
	}
	id, isClusterScoped := at.scopes.identity(object.plain, at.namespace)
	if isClusterScoped {
		object.isClusterScoped = true
		delete(manifest.Fields(object.plain.Data, "metadata"), "namespace") // Argo CD and the cluster drop it too.
	}
	id.Name = cmp.Or(id.Name, object.plain.Text("metadata", "generateName")+"*")
	object.Key = Key{at.cluster, id}
	object.ID = ID{at.shown.Cluster(), id.Group, id.Kind, id.Namespace, id.Name}
	if object.plain.Namespace() == "" && !isClusterScoped {
		object.ID.Namespace = at.shown.Namespace
	}
	if !e.hasSecrets {
		return object
	}
	shown := parse(e.shown)
	field := func(path ...string) string { return shownText(at.reason, object.plain, shown, path...) }
	if field("apiVersion") != object.plain.Text("apiVersion") {
		object.ID.Group = at.reason.Fingerprint(id.Group)
	}
	object.ID.Kind = field("kind")
	object.ID.Namespace = cmp.Or(field("metadata", "namespace"), object.ID.Namespace)
	object.ID.Name = cmp.Or(field("metadata", "name"), field("metadata", "generateName")+"*")
	return object
}

// ID names an object among all clusters. It may hold fingerprints. For an
// object that has only a generateName, Name is that prefix followed by "*".
type ID struct{ Cluster, Group, Kind, Namespace, Name string }

// String names the object as reports do, as in "Deployment shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return mask.Display(id.Kind + " " + id.Name)
	}
	return mask.Display(id.Kind + " " + id.Namespace + "/" + id.Name)
}

// IsUnknown reports whether any part of the ID depends on a value that was left encrypted.
func (id ID) IsUnknown() bool {
	return mask.IsUnknown(id.Cluster + id.Group + id.Kind + id.Namespace + id.Name)
}

// Key is the same for two versions of an object, whatever is hidden of them. It can only be compared.
type Key struct {
	cluster  string
	identity manifest.Identity
}

// contentHash ends the name of a ConfigMap or Secret that Kustomize has generated.
var contentHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// NameWithoutHash is the same for all versions of the name of a generated ConfigMap or Secret.
func NameWithoutHash(name string) string { return contentHash.ReplaceAllString(name, "-") }

// WithoutHash returns a Key that is the same for the versions of a generated ConfigMap or Secret, whose names differ.
func (k Key) WithoutHash() Key {
	if id := &k.identity; id.Group == "" && (id.Kind == "ConfigMap" || id.Kind == "Secret") {
		id.Name = NameWithoutHash(id.Name)
	}
	return k
}

// Object is one rendered object. Its methods judge the real values, and never reveal a secret.
type Object struct {
	ID  ID
	Key Key
	// Source is the file that the object came from.
	Source string

	entry           *entry
	plain           manifest.Object
	isClusterScoped bool
	varying         []render.VaryingField
}

// Exists is false for the zero Object.
func (o Object) Exists() bool { return o.entry != nil }

// String names the object as "Kind/name".
func (o Object) String() string {
	return mask.Display(o.ID.Kind + "/" + strings.TrimSuffix(o.ID.Name, "*"))
}

// Type returns the object's apiVersion and kind.
func (o Object) Type() string {
	if mask.Has(o.ID.Group) {
		return mask.Display(o.ID.Group + " " + o.ID.Kind)
	}
	return o.plain.Text("apiVersion") + " " + mask.Display(o.ID.Kind)
}

// Equal reports whether both objects have the same fields and values.
func (o Object) Equal(other Object) bool { return reflect.DeepEqual(o.plain.Data, other.plain.Data) }

// Data returns a new copy of the object's fields, with a fingerprint in place of each
// secret. Equal secrets have equal fingerprints. The zero Object gives nil.
func (o Object) Data() manifest.Map {
	if !o.Exists() {
		return nil
	}
	data := parse(o.entry.shown).Data
	if o.isClusterScoped {
		delete(manifest.Fields(data, "metadata"), "namespace")
	}
	mask.Secrets(data)
	return data
}

// HasPlaceholder reports whether any part of the object depends on a value that was left encrypted.
func (o Object) HasPlaceholder() bool { return o.Exists() && mask.IsUnknown(o.entry.shown.JSON) }
