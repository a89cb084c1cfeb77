package mask

import (
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// Value returns actual with a fingerprint in place of each part that decoy lacks. The result shares maps and lists with actual.
//
// Extra comes from a further render with other decoys, or is nil. It makes it unlikely that a short value, such as
// the start of a hash, is kept by chance. Its booleans differ, so a field that it lacks is not taken for a secret.
func (r Reason) Value(actual, decoy, extra manifest.Value) manifest.Value {
	if reflect.DeepEqual(actual, decoy) && (extra == nil || reflect.DeepEqual(actual, extra)) {
		return actual
	}
	switch actual := actual.(type) {
	case manifest.Map:
		if fields, isMap := decoy.(manifest.Map); isMap {
			return r.fields(actual, fields, manifest.Fields(extra))
		}
	case []manifest.Value:
		if items, isList := decoy.([]manifest.Value); isList {
			return r.items(actual, items, manifest.Items(extra))
		}
	case string:
		if text, isText := decoy.(string); isText {
			if extraText, isText := extra.(string); isText {
				return r.Text(actual, text, extraText)
			}
			if extra == nil {
				return r.Text(actual, text)
			}
		}
	}
	return r.fingerprintOf(actual)
}

// fields joins the entries that the decoy lacks into one entry, since their number and order could reveal a secret.
func (r Reason) fields(actual, decoy, extra manifest.Map) manifest.Map {
	shown, hidden := manifest.Map{}, manifest.Map{}
	for key, value := range actual {
		if other, inBoth := decoy[key]; inBoth {
			shown[key] = r.Value(value, other, extra[key])
		} else {
			hidden[key] = value
		}
	}
	if len(hidden) > 0 {
		shown[r.Fingerprint("")] = r.fingerprintOf(hidden)
	}
	return shown
}

// items joins each run of items that the decoy lacks into one item.
func (r Reason) items(actual, decoy, extra []manifest.Value) []manifest.Value {
	inDecoy, inExtra := counterparts(actual, decoy), counterparts(actual, extra)
	shown := []manifest.Value{}
	for i := 0; i < len(actual); {
		lacking := 0
		for i+lacking < len(actual) && inDecoy[i+lacking] == nil && actual[i+lacking] != nil {
			lacking++
		}
		if lacking > 0 {
			shown = append(shown, r.fingerprintOf(actual[i:i+lacking]))
			i += lacking
			continue
		}
		shown = append(shown, r.Value(actual[i], inDecoy[i], inExtra[i]))
		i++
	}
	return shown
}

// counterparts returns the item of others that stands for each item of actual, or nil.
// In lists of different lengths, items are matched by their names, or else by being equal.
func counterparts(actual, others []manifest.Value) []manifest.Value {
	if len(actual) == len(others) {
		return others
	}
	byKey := map[string]manifest.Value{}
	for _, item := range slices.Backward(others) {
		byKey[itemKey(item)] = item
	}
	delete(byKey, "")
	matched := make([]manifest.Value, len(actual))
	for i, item := range actual {
		matched[i] = byKey[itemKey(item)]
	}
	return matched
}

// leastItem is how many letters and digits a list's item needs, to be matched by being equal.
const leastItem = 4

// itemKey returns "" for an item so short that it could be in the other list by chance.
func itemKey(item manifest.Value) string {
	if name := manifest.Text(item, "name"); name != "" {
		return "name " + name
	}
	if text := jsonOf(item); wordLength(text) >= leastItem {
		return text
	}
	return ""
}
