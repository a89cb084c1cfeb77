package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

const unstableMark = "(" + fleet.VariesNote + ")"

// markUnstable finds the fields below path in which after and again differ, which are
// two renders of the same input. It puts a mark in their place, in before and in after, and returns their paths.
func markUnstable(path string, before, after, again manifest.Value) (fields []string) {
	// needsMark looks inside a field, and reports whether the field must be marked as a whole.
	needsMark := func(path string, before, after, again manifest.Value) bool {
		if reflect.DeepEqual(after, again) {
			return false
		}
		if inside := markUnstable(path, before, after, again); len(inside) > 0 {
			fields = append(fields, inside...)
			return false
		}
		fields = append(fields, mask.Display(strings.TrimPrefix(path, ".")))
		return true
	}
	switch after := after.(type) {
	case manifest.Map:
		before := manifest.Fields(before)
		for _, key := range slices.Sorted(maps.Keys(after)) {
			if needsMark(path+"."+key, before[key], after[key], manifest.Get(again, key)) {
				after[key] = unstableMark
				if before[key] != nil {
					before[key] = unstableMark
				}
			}
		}
	case []manifest.Value:
		again := manifest.Items(again)
		if len(again) != len(after) {
			return nil
		}
		before := manifest.Items(before)
		for i := range after {
			var earlier manifest.Value
			if i < len(before) {
				earlier = before[i]
			}
			if needsMark(fmt.Sprintf("%s[%d]", path, i), earlier, after[i], again[i]) {
				after[i] = unstableMark
				if i < len(before) {
					before[i] = unstableMark
				}
			}
		}
	}
	return fields
}
