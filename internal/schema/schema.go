// Package schema says, with no cluster, whether an API server would accept an object.
package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/internal/manifest"
)

// Problem is one reason for a refusal.
type Problem struct{ Field, Message string }

// UnknownField is the Message for a field that the schema lacks.
const UnknownField = "unknown field"

// Cluster is what an API server knows: its version, and its CRDs. It is safe for
// concurrent use once those are added.
type Cluster struct {
	// Version may be nil, and no API is then taken to be too new or too old.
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
	return true, isBuiltIn(kindOf(o)) || argoSchema(kindOf(o)) != nil
}

func argoSchema(kind kschema.GroupVersionKind) *customSchema {
	if kind.GroupVersion().String() != "argoproj.io/v1alpha1" {
		return nil
	}
	return argoKinds()[kind.Kind]
}

// Check returns an object's problems. Known is false if there is no schema for its kind.
func (c *Cluster) Check(o manifest.Object) (problems []Problem, known bool) {
	kind, text := kindOf(o), manifest.AppendJSON(nil, o.Data)
	d, isCustom := c.crds[kind.GroupKind()]
	s := argoSchema(kind)
	switch {
	case isCustom && d.versions[kind.Version] == nil:
		return []Problem{{"apiVersion", "its CRD serves only " + strings.Join(slices.Sorted(maps.Keys(d.versions)), ", ")}}, true
	case isCustom:
		s = d.versions[kind.Version]()
		if s == nil {
			return nil, false // An invalid schema is a problem of the CRD, not of this object.
		}
	case s == nil:
		problems, known = c.checkBuiltIn(o, text)
	}
	if s != nil {
		metadata := manifest.AppendJSON(nil, manifest.Map{"metadata": o.Data["metadata"]})
		problems = decodeStrictly(metadata, &metav1.PartialObjectMetadata{})
		problems = append(problems, s.check(text)...)
		known = true
	}
	if known && len(problems) == 0 {
		problems = checkMetadata(o)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Field, b.Field) })
	return slices.Compact(problems), known
}
