package render

import (
	"context"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Variation says which fields of a preview will have other values under Argo CD.
type Variation struct {
	// Causes names the calls of random functions, and of now, that make the app differ on every render.
	Causes []string
	// Random means that some of the Causes are random functions, for which helm.stable is the cure.
	Random bool
	Fields []VaryingField
	// Incomplete means that more fields may differ on every render, and it is not known which.
	Incomplete bool
}

// VaryingField is a field whose value in a preview is only an example.
type VaryingField struct {
	// Object has no namespace if the object names none.
	Object manifest.Identity
	Path   manifest.Path
	// Derived means that the value comes from the operator's seed. Otherwise it differs on every render.
	Derived bool
}

// findVariation renders the app again with other random values and another time, and compares the objects.
// It repeats the whole pipeline, since a patch or a build can move, copy or overwrite a chart's field.
func (w *workspace) findVariation(ctx context.Context, in *generators.Input, manifests []Manifest) (Variation, error) {
	notes := in.ChartNotes()
	v := Variation{Causes: notes.Varying, Random: notes.Random}
	if len(notes.Varying) > 0 {
		fields, complete := w.contrast(ctx, generators.ContrastVarying, manifests)
		v.Fields, v.Incomplete = fields, !complete
	}
	if notes.Derived {
		fields, _ := w.contrast(ctx, generators.ContrastDerived, manifests)
		v.Fields = append(v.Fields, fields...)
	}
	return v, context.Cause(ctx)
}

// contrast returns the fields that differ in a render with a contrast. A failure of that render is not the app's failure.
func (w *workspace) contrast(ctx context.Context, contrast generators.Contrast, manifests []Manifest) (_ []VaryingField, complete bool) {
	in, err := w.input()
	if err != nil {
		return nil, false
	}
	in.Contrast, in.Report = contrast, &generators.Report{}
	other, err := pipeline(ctx, in, w.layers)
	if err != nil {
		return nil, false
	}
	own, ownErr := Objects(withoutThoseIn(manifests, other.Result.Manifests))
	others, othersErr := Objects(withoutThoseIn(other.Result.Manifests, manifests))
	if ownErr != nil || othersErr != nil {
		return nil, false
	}
	var fields []VaryingField
	pairs := pairObjects(own, others)
	for _, pair := range pairs {
		for _, path := range manifest.Differences(pair[0].Data, pair[1].Data) {
			fields = append(fields, VaryingField{Object: pair[0].Identity(""), Path: path, Derived: contrast == generators.ContrastDerived})
		}
	}
	return fields, len(pairs) == len(own) && len(pairs) == len(others)
}

func withoutThoseIn(manifests, others []Manifest) []Manifest {
	inOthers := map[string]bool{}
	for _, m := range others {
		inOthers[m.JSON] = true
	}
	return slices.DeleteFunc(slices.Clone(manifests), func(m Manifest) bool { return inOthers[m.JSON] })
}

// pairObjects matches objects by their identity. An object with a random name gets the next unmatched object of its kind.
func pairObjects(own, others []manifest.Object) (pairs [][2]manifest.Object) {
	others = slices.Clone(others)
	take := func(o manifest.Object, fits func(other manifest.Object) bool) bool {
		i := slices.IndexFunc(others, fits)
		if i >= 0 {
			pairs = append(pairs, [2]manifest.Object{o, others[i]})
			others = slices.Delete(others, i, i+1)
		}
		return i >= 0
	}
	var renamed []manifest.Object
	for _, o := range own {
		if !take(o, func(other manifest.Object) bool { return other.Identity("") == o.Identity("") }) {
			renamed = append(renamed, o)
		}
	}
	for _, o := range renamed {
		take(o, func(other manifest.Object) bool { return other.Kind() == o.Kind() })
	}
	return pairs
}
