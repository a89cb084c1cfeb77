package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
)

// Decode fills a struct from raw data. Its error names the field, and no value.
func Decode[T any](v Value, into *T) error {
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type", cmp.Or(wrong.Field, "it"))
	}
	return err
}

// MergePatch returns base with a JSON merge patch applied, and changes neither.
func MergePatch(base, patch Value) Value {
	changes, ok := patch.(Map)
	if !ok {
		return patch
	}
	out := Map{}
	if old, ok := base.(Map); ok {
		maps.Copy(out, old)
	}
	for key, change := range changes {
		if out[key] = MergePatch(out[key], change); change == nil {
			delete(out, key)
		}
	}
	return out
}

// ByName orders objects by name.
func ByName(a, b Object) int { return cmp.Compare(a.Name(), b.Name()) }
