package review

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	unstableNote = "differs on every render"
	unstableMark = "(" + unstableNote + ")"
	hiddenMark   = "(hidden)"
	changedMark  = "(hidden, changed)"
)

// markUnstable marks, in old and now, each field in which two renders of now
// differ, and returns their paths.
func markUnstable(path string, old, now, again manifest.Value) (fields []string) {
	// visit reports whether the field itself is to be marked.
	visit := func(name string, old, now, again manifest.Value) bool {
		if reflect.DeepEqual(now, again) {
			return false
		}
		below := markUnstable(name, old, now, again)
		fields = append(fields, below...)
		if len(below) == 0 {
			fields = append(fields, strings.TrimPrefix(name, "."))
		}
		return len(below) == 0
	}
	switch now := now.(type) {
	case manifest.Map:
		old, _ := old.(manifest.Map)
		for _, key := range slices.Sorted(maps.Keys(now)) {
			if visit(path+"."+key, old[key], now[key], manifest.Get(again, key)) {
				now[key] = unstableMark
				if old[key] != nil {
					old[key] = unstableMark
				}
			}
		}
	case []manifest.Value:
		old, _ := old.([]manifest.Value)
		again, _ := again.([]manifest.Value)
		for i := 0; len(again) == len(now) && i < len(now); i++ {
			slot := new(manifest.Value)
			if i < len(old) {
				slot = &old[i]
			}
			if visit(fmt.Sprintf("%s[%d]", path, i), *slot, now[i], again[i]) {
				now[i], *slot = unstableMark, unstableMark
			}
		}
	}
	return fields
}

// maskSecret hides a Secret's values, and leaves it visible which of them changed.
func maskSecret(old, now manifest.Map) {
	mask := func(a, b manifest.Map, key string) {
		was, inA := a[key]
		is, inB := b[key]
		if is == unstableMark {
			return
		}
		if inA {
			a[key] = hiddenMark
		}
		if inB && inA && !reflect.DeepEqual(was, is) {
			b[key] = changedMark
		} else if inB {
			b[key] = hiddenMark
		}
	}
	for _, name := range []string{"data", "stringData"} {
		a, b := manifest.Fields(old, name), manifest.Fields(now, name)
		if a == nil && old[name] != nil || b == nil && now[name] != nil {
			mask(old, now, name) // It is malformed.
			continue
		}
		keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			mask(a, b, key)
		}
	}
	mask(manifest.Fields(old, "metadata", "annotations"), manifest.Fields(now, "metadata", "annotations"), "kubectl.kubernetes.io/last-applied-configuration")
}
