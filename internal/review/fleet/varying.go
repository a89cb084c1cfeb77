package fleet

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// VariesNote describes a field that has another value each time Argo CD renders the app.
const VariesNote = "differs on every render"

// DescribeVarying says that these fields of an object differ on every render.
func DescribeVarying(object string, fields []string) string {
	if len(fields) == 1 {
		return object + ": " + fields[0] + " " + VariesNote
	}
	return object + ": " + strings.Join(fields, ", ") + " differ on every render"
}

// VaryingField is a field whose value in the fleet is only an example, made from the dry run's throwaway seed or its clock.
type VaryingField struct {
	// Path leads to the field in Object.Data, and may hold fingerprints.
	Path manifest.Path
	// Derived means that the real value comes from the operator's seed. Otherwise it differs on every render.
	Derived bool
}

// VaryingFields returns the fields that will have other values under Argo CD.
func (o Object) VaryingFields() (fields []VaryingField) {
	for _, field := range o.varying {
		if field.Object != o.plain.Identity("") {
			continue
		}
		path := slices.Clone(field.Path)
		for i := range path {
			path[i].Key = o.secrets.conceal(path[i].Key)
		}
		fields = append(fields, VaryingField{Path: path, Derived: field.Derived})
	}
	return fields
}

// SameRender reports whether both outputs come from the same renders, as they do for an app that a change does not touch.
func (o Output) SameRender(other Output) bool { return slices.Equal(o.results, other.results) }

func (o Output) varyingFields() (fields []render.VaryingField) {
	for _, result := range o.results {
		fields = append(fields, result.Variation.Fields...)
	}
	return fields
}

// VaryingObject warns of the fields of one object that differ on every render.
type VaryingObject struct {
	// Object is as ID.String gives it, or "" if the objects are not known.
	Object  string
	Warning string
}

func (s sealer) varyingObjects(n *node) (objects []VaryingObject) {
	if n.status != Rendered {
		return nil
	}
	for _, result := range n.output.results {
		for _, varying := range result.Variation.ByObject(false) {
			id := varying.Object.In(n.spec.Destination.Namespace)
			name := s.secrets.hide(ID{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}.String())
			objects = append(objects, VaryingObject{name, DescribeVarying(name, s.secrets.hideEach(varying.FieldNames()))})
		}
		if result.Variation.Incomplete {
			causes := s.secrets.hide(strings.Join(result.Variation.Causes, "; "))
			warning := "the output " + VariesNote + ", and it is not known in which fields: " + causes
			objects = append(objects, VaryingObject{Warning: warning})
		}
	}
	return objects
}

// VaryingWarnings returns the Warning of each object in Varying.
func (o Outcome) VaryingWarnings() (warnings []string) {
	for _, object := range o.Varying {
		warnings = append(warnings, object.Warning)
	}
	return warnings
}
