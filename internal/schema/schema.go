// Package schema says, with no cluster, whether an API server would accept an object.
package schema

import (
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/internal/manifest"
)

// Cluster is what an API server knows: its version, and its CRDs. It is safe for
// concurrent use once those are added.
type Cluster struct {
	// Version may be nil, and no API is then taken to be too new or too old. Values are then judged as in defaultMinor.
	Version *version.Version
	crds    map[kschema.GroupKind]crd
}

type crd struct {
	namespaced bool
	// versions has the served versions. Each schema is parsed when it is first needed, and is nil if it is invalid.
	versions map[string]func() *customSchema
}

// Add notes a CustomResourceDefinition, unless its kind has one already.
func (c *Cluster) Add(o manifest.Object) {
	kind := kschema.GroupKind{Group: o.Text("spec", "group"), Kind: o.Text("spec", "names", "kind")}
	if _, known := c.crds[kind]; known || o.Text("apiVersion") != "apiextensions.k8s.io/v1" {
		return
	}
	d := crd{o.Text("spec", "scope") == "Namespaced", map[string]func() *customSchema{}}
	for _, v := range manifest.Items(o.Data, "spec", "versions") {
		if manifest.Get(v, "served") == true {
			d.versions[manifest.Text(v, "name")] = sync.OnceValue(func() *customSchema { return schemaOfVersion(v) })
		}
	}
	if c.crds == nil {
		c.crds = map[kschema.GroupKind]crd{}
	}
	c.crds[kind] = d
}

func schemaOfVersion(version manifest.Value) *customSchema {
	s, err := parseSchema(manifest.Get(version, "schema", "openAPIV3Schema"))
	if err != nil || s.Type == "" {
		return nil
	}
	return newCustomSchema(s)
}

func kindOf(o manifest.Object) kschema.GroupVersionKind {
	return kschema.FromAPIVersionAndKind(o.Text("apiVersion"), o.Kind())
}

// IsNamespaced reports an object's scope, if its kind is known.
func (c *Cluster) IsNamespaced(o manifest.Object) (namespaced, known bool) {
	if d, found := c.crds[kindOf(o).GroupKind()]; found {
		return d.namespaced, true
	}
	if o.Identity("-").Namespace == "" {
		return false, true
	}
	return true, IsWellKnown(o)
}

// IsWellKnown reports whether an object's apiVersion and kind are among Kubernetes' or Argo CD's own.
func IsWellKnown(o manifest.Object) bool { return isBuiltIn(kindOf(o)) || argoSchema(kindOf(o)) != nil }

func argoSchema(kind kschema.GroupVersionKind) *customSchema {
	if kind.GroupVersion().String() != "argoproj.io/v1alpha1" {
		return nil
	}
	return argoKinds()[kind.Kind]
}
