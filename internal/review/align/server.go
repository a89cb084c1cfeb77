// Package align removes from another renderer's object the differences that say nothing about the renderers: what Argo CD
// adds or masks, and random values. It copies slipway's version of each such field into the other object. It does no I/O.
package align

import (
	"encoding/json"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	// serverMask is what Argo CD's API shows in place of a Secret's value.
	serverMask  = "++++++++"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// legacyLabel is the only tracking label that Argo CD also sets on pod templates.
	legacyLabel = "applications.argoproj.io/app-name"
)

var trackingAnnotations = []string{"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id"}

// FromServer undoes in theirs what Argo CD's API does to a rendered object. Ours is slipway's version of the object.
// TrackingLabel is "" if Argo CD sets no label. The result says whether masked values went uncompared.
func FromServer(theirs, ours manifest.Map, trackingLabel string) (hasMaskedValues bool) {
	copyEqualNumbers(theirs, ours)
	object := manifest.Object{Data: theirs}
	if object.IsCRD() {
		return false // Argo CD adds no tracking marks to a CRD.
	}
	if object.Kind() == "Secret" && object.Group() == "" {
		hasMaskedValues = unmask(theirs, ours)
	}
	for _, key := range trackingAnnotations {
		Field(theirs, ours, "metadata", "annotations", key)
	}
	if trackingLabel != "" {
		Field(theirs, ours, "metadata", "labels", trackingLabel)
	}
	if trackingLabel == legacyLabel {
		Field(theirs, ours, "spec", "template", "metadata", "labels", trackingLabel)
	}
	return hasMaskedValues
}

// Field gives a field of theirs the value that it has in ours, or removes the field if ours lacks it.
// A map that this leaves empty takes the form that it has in ours: missing, null or empty.
func Field(theirs, ours manifest.Map, path ...string) {
	key := path[0]
	if len(path) > 1 {
		inner := manifest.Fields(theirs, key)
		if inner == nil {
			return
		}
		Field(inner, manifest.Fields(ours, key), path[1:]...)
		if len(inner) > 0 || len(manifest.Fields(ours, key)) > 0 {
			return
		}
	}
	if value, inOurs := ours[key]; inOurs {
		theirs[key] = value
	} else {
		delete(theirs, key)
	}
}

// unmask gives each masked key of a Secret the value that it has in ours, under data or stringData as in ours.
// Argo CD has moved stringData into data, so only the keys are left to compare.
func unmask(theirs, ours manifest.Map) (hasMaskedValues bool) {
	for key, value := range manifest.Fields(theirs, "metadata", "annotations") {
		if value == serverMask || key == lastApplied {
			Field(theirs, ours, "metadata", "annotations", key)
			hasMaskedValues = true
		}
	}
	masked := manifest.Fields(theirs, "data")
	delete(theirs, "data")
	isInOurs := map[string]bool{}
	for _, field := range []string{"data", "stringData"} {
		entries := manifest.Fields(ours, field)
		if value, hasField := ours[field]; hasField && len(entries) == 0 {
			theirs[field] = value
		}
		for key, value := range entries {
			if _, inTheirs := masked[key]; inTheirs {
				manifest.Ensure(theirs, field)[key], isInOurs[key] = value, true
			}
		}
	}
	for key := range masked {
		if !isInOurs[key] {
			// With no value, a key that may itself be a secret stays hidden. The copy leaves ours as it is.
			theirs["data"] = manifest.MergePatch(theirs["data"], manifest.Map{key: ""})
		}
	}
	return hasMaskedValues || len(masked) > 0
}

// copyEqualNumbers spells each number as ours does, since Argo CD turns 1.0 into 1, and rounds what does not fit in 64 bits.
func copyEqualNumbers(theirs, ours manifest.Value) manifest.Value {
	switch theirs := theirs.(type) {
	case manifest.Map:
		for key, value := range theirs {
			theirs[key] = copyEqualNumbers(value, manifest.Get(ours, key))
		}
	case []manifest.Value:
		ours := manifest.Items(ours)
		for i := range min(len(theirs), len(ours)) {
			theirs[i] = copyEqualNumbers(theirs[i], ours[i])
		}
	case json.Number:
		if ours, isNumber := ours.(json.Number); isNumber && isSameNumber(theirs, ours) {
			return ours
		}
	}
	return theirs
}

func isSameNumber(theirs, ours json.Number) bool {
	if _, err := ours.Int64(); err == nil {
		return theirs == ours
	}
	a, errA := theirs.Float64()
	b, errB := ours.Float64()
	return errA == nil && errB == nil && a == b
}
