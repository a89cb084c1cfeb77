package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/manifest"
)

// Problem is one reason for a refusal. Its Message never quotes a value, but its Field may hold the key of a map.
type Problem struct {
	Field, Message string
	Fault          Fault
}

// Fault is the kind of a Problem.
type Fault int

const (
	// BadValue means that a value breaks a rule, alone or together with other values.
	BadValue Fault = iota
	// BadType means a string where a number belongs, or the like.
	BadType
	// Missing means that a required field is absent or empty.
	Missing
	// Unknown means that the schema lacks the field.
	Unknown
	// BadAPI means that the cluster does not serve the object's apiVersion and kind.
	BadAPI
)

// unknownFieldMessage is how the Message of an Unknown fault starts.
const unknownFieldMessage = "unknown field"

// Apply says how Argo CD applies an object. The zero value stands for a whole object that
// reaches the API server as it is, as with Replace=true or ServerSideApply=true.
type Apply struct {
	// Partial means that the object may be a patch to an object that exists, so nothing is
	// missing from it. Argo CD allows that with ServerSideApply=true and Validate=false.
	Partial bool
	// ClientSide means "kubectl apply", which is Argo CD's default. It drops fields that are null,
	// and keeps a copy of the object in an annotation.
	ClientSide bool
}

// CheckAs returns the problems of an object that is applied in a given way. Known is false if there is no schema for its kind.
// With ClientSide, an object may be too large even if known is false.
func (c *Cluster) CheckAs(o manifest.Object, how Apply) (problems []Problem, known bool) {
	var tooLarge []Problem
	if how.ClientSide {
		tooLarge = checkLastApplied(o)
		o.Data = manifest.Fields(withoutNulls(o.Data))
	}
	problems, known = c.checkByKind(o, how)
	problems = append(problems, tooLarge...)
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems), known
}

func (c *Cluster) checkByKind(o manifest.Object, how Apply) (problems []Problem, known bool) {
	kind := kindOf(o)
	d, isCustom := c.crds[kind.GroupKind()]
	s := argoSchema(kind)
	switch {
	case isCustom && d.versions[kind.Version] == nil:
		return []Problem{{"apiVersion", "its CRD serves only " + strings.Join(slices.Sorted(maps.Keys(d.versions)), ", "), BadAPI}}, true
	case isCustom:
		s = d.versions[kind.Version]()
		if s == nil {
			return nil, false // An invalid schema is a problem of the CRD, not of this object.
		}
	case s == nil:
		return c.checkBuiltIn(o, how)
	}
	metadata := manifest.Map{"metadata": o.Data["metadata"]}
	problems = c.checkTyped(o, metadata, &metav1.PartialObjectMetadata{}, how)
	return append(problems, s.check(manifest.AppendJSON(nil, o.Data), how)...), true
}

func (c *Cluster) checkBuiltIn(o manifest.Object, how Apply) (problems []Problem, known bool) {
	typed, _ := builtIn().New(kindOf(o)) // It is nil for a kind that is not built in.
	if problems := c.checkAPI(kindOf(o), typed); problems != nil {
		return problems, true
	}
	if typed == nil {
		return nil, false
	}
	problems = c.checkTyped(o, o.Data, typed, how)
	for i, p := range problems {
		if p.Fault == Unknown && how.ClientSide {
			problems[i].Message += "; the cluster drops it, so the sync succeeds and the app stays OutOfSync"
		}
	}
	return problems, true
}

// checkTyped decodes data, which is all or part of an object, and applies the rules for its Go type.
func (c *Cluster) checkTyped(o manifest.Object, data manifest.Map, typed runtime.Object, how Apply) []Problem {
	problems := decodeSafely(data, typed)
	if !isDecoded(problems) {
		return problems // The decoder has left fields out, which the rules would report as missing.
	}
	top := checker{minor: defaultMinor, partial: how.Partial, problems: &problems}
	if c.Version != nil {
		top.minor = c.Version.Minor()
	}
	if metadata, ok := typed.(metav1.Object); ok {
		namespaced, _ := c.IsNamespaced(o)
		checkMetadata(top.at("metadata"), kindOf(o).GroupKind(), metadata, namespaced)
	}
	checkRules(top, typed)
	return problems
}
