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
	// Path leads to the field in Object.Data.
	Path manifest.Path
	// Derived means that the real value comes from the operator's seed. Otherwise it differs on every render.
	Derived bool
}

// VaryingFields returns the fields that will have other values under Argo CD. It leaves out those that are hidden with their keys.
func (o Object) VaryingFields() (fields []VaryingField) {
	if len(o.varying) == 0 {
		return nil
	}
	shown := o.plain.Data
	if o.entry.hasSecrets {
		shown = parse(o.entry.shown).Data
	}
	for _, field := range o.varying {
		if !o.entry.hasSecrets || field.Path.Get(shown) != nil {
			fields = append(fields, VaryingField{Path: field.Path, Derived: field.Derived})
		}
	}
	return fields
}

// Varying parses only the objects that have VaryingFields.
func (o Output) Varying() []Object {
	var marks []string
	for _, field := range o.varyingFields() {
		marks = append(marks, `"kind":`+string(manifest.AppendJSON(nil, field.Object.Kind)))
	}
	found := o.objectsOf(containing(o.entries, distinct(marks)...))
	return slices.DeleteFunc(found, func(object Object) bool { return len(object.varying) == 0 })
}

func (o Output) varyingFields() []render.VaryingField { return varyingFieldsOf(o.results) }

func varyingFieldsOf(results []*render.Result) (fields []render.VaryingField) {
	for _, result := range results {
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

func (o Output) varyingObjects() (objects []VaryingObject) {
	for _, object := range o.Varying() {
		var names []string
		for _, field := range object.VaryingFields() {
			if !field.Derived {
				names = append(names, field.Path.String())
			}
		}
		if name := object.ID.String(); len(names) > 0 {
			objects = append(objects, VaryingObject{name, DescribeVarying(name, names)})
		}
	}
	for _, result := range o.results {
		if result.Variation.Incomplete {
			warning := "the output " + VariesNote + ", and it is not known in which fields: " + strings.Join(result.Variation.Causes, "; ")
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
