package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Path leads to a field of raw manifest data.
type Path []Step

// Step is a key of a map or, if InList is set, an index of a list.
type Step struct {
	Key    string
	InList bool
	Index  int
}

// String returns the path as in "spec.containers[0].image".
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if step.InList {
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		} else {
			text.WriteString("." + step.Key)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Pointer returns the path as a JSON Pointer.
func (p Path) Pointer() string {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	var text strings.Builder
	for _, step := range p {
		if step.InList {
			text.WriteString("/" + strconv.Itoa(step.Index))
		} else {
			text.WriteString("/" + escape.Replace(step.Key))
		}
	}
	return text.String()
}

// Get returns the field's value in data, or nil.
func (p Path) Get(data Value) Value {
	for _, step := range p {
		switch items := Items(data); {
		case !step.InList:
			data = Get(data, step.Key)
		case step.Index < len(items):
			data = items[step.Index]
		default:
			return nil
		}
	}
	return data
}

// Replace gives the field a new value. It does nothing if data lacks the field.
func (p Path) Replace(data, value Value) {
	if len(p) == 0 || p.Get(data) == nil {
		return
	}
	parent, last := p[:len(p)-1].Get(data), p[len(p)-1]
	if last.InList {
		Items(parent)[last.Index] = value
	} else {
		Fields(parent)[last.Key] = value
	}
}

// Differences returns the innermost fields in which a and b differ. A list whose length
// differs counts as one field. A map whose keys differ counts too, beside its common keys.
func Differences(a, b Value) []Path { return appendDifferences(nil, nil, a, b) }

func appendDifferences(found []Path, at Path, a, b Value) []Path {
	if reflect.DeepEqual(a, b) {
		return found
	}
	at = slices.Clip(at)
	if itemsA, itemsB := Items(a), Items(b); len(itemsA) > 0 && len(itemsA) == len(itemsB) {
		for i := range itemsA {
			found = appendDifferences(found, append(at, Step{InList: true, Index: i}), itemsA[i], itemsB[i])
		}
		return found
	}
	fieldsA, fieldsB := Fields(a), Fields(b)
	keys := sortedKeys(fieldsA)
	if len(keys) == 0 || !slices.Equal(keys, sortedKeys(fieldsB)) {
		found = append(found, at)
	}
	for _, key := range keys {
		if other, inBoth := fieldsB[key]; inBoth {
			found = appendDifferences(found, append(at, Step{Key: key}), fieldsA[key], other)
		}
	}
	return found
}
