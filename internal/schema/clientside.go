package schema

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/slipway/slipway/internal/manifest"
)

// checkLastApplied finds out whether the annotations still fit once kubectl has added its copy of the object.
// Argo CD's tracking annotation is not counted, so an object within a few hundred bytes of the limit may pass.
func checkLastApplied(o manifest.Object) []Problem {
	// kubectl's copy always has a map of annotations, and never holds an earlier copy.
	patch := manifest.Map{"metadata": manifest.Map{"annotations": manifest.Map{corev1.LastAppliedConfigAnnotation: nil}}}
	applied := manifest.MergePatch(o.Data, patch)
	size := 0
	for key, value := range manifest.Fields(applied, "metadata", "annotations") {
		size += len(key) + len(manifest.Text(value))
	}
	if size > validation.TotalAnnotationSizeLimitB {
		return nil // The rules for metadata report this, and server-side apply is no cure.
	}
	// kubectl uses this encoder, which writes each <, > and & as six bytes, and ends with a newline.
	text, _ := json.Marshal(applied) // A manifest's values always encode.
	size += len(corev1.LastAppliedConfigAnnotation) + len(text) + len("\n")
	if size <= validation.TotalAnnotationSizeLimitB {
		return nil
	}
	const message = "would pass the limit of 256 KiB, as a sync copies the whole object into an annotation; " +
		"use the sync option ServerSideApply=true"
	return []Problem{{"metadata.annotations", message, BadValue}}
}

// withoutNulls returns a copy that has no field whose value is null. A null item of a list stays.
func withoutNulls(v manifest.Value) manifest.Value {
	switch v := v.(type) {
	case manifest.Map:
		fields := make(manifest.Map, len(v))
		for key, value := range v {
			if value != nil {
				fields[key] = withoutNulls(value)
			}
		}
		return fields
	case []manifest.Value:
		items := make([]manifest.Value, len(v))
		for i, item := range v {
			items[i] = withoutNulls(item)
		}
		return items
	}
	return v
}
