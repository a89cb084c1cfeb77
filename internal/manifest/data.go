package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Get returns the value at a path of keys, or nil.
func Get(v Value, path ...string) Value {
	for _, key := range path {
		m, _ := v.(Map)
		v = m[key]
	}
	return v
}

// Text is Get for a string. Anything else gives "".
func Text(v Value, path ...string) string { s, _ := Get(v, path...).(string); return s }

// Items is Get for a list. Anything else gives nil.
func Items(v Value, path ...string) []Value { list, _ := Get(v, path...).([]Value); return list }

// Fields is Get for a map. Anything else gives nil.
func Fields(v Value, path ...string) Map { m, _ := Get(v, path...).(Map); return m }

// Ensure returns the map at a path of keys, adding maps where there are none.
func Ensure(m Map, path ...string) Map {
	for _, key := range path {
		if Fields(m, key) == nil {
			m[key] = Map{}
		}
		m = Fields(m, key)
	}
	return m
}

// Rank returns where a kind comes in an order. One that is not listed comes last.
func Rank(order []string, kind string) int {
	if i := slices.Index(order, kind); i >= 0 {
		return i
	}
	return len(order)
}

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

// FromGo is the reverse of Decode, for a struct or a map with other types than a Value's.
func FromGo[T any](from T) (Map, error) {
	text, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	v, err := FromJSON(string(text))
	return Fields(v), err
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
		out[key] = MergePatch(out[key], change)
		if change == nil {
			delete(out, key)
		}
	}
	return out
}

// ByName orders objects by name.
func ByName(a, b Object) int { return cmp.Compare(a.Name(), b.Name()) }
