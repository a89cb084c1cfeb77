package stable

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// SortedKeys replaces Sprig's keys, which follows Go's map order and so differs on every run.
func SortedKeys(dicts ...manifest.Map) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

// SortedValues replaces Sprig's values. The values are in the order of their keys.
func SortedValues(dict manifest.Map) []manifest.Value {
	values := []manifest.Value{}
	for _, key := range SortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
