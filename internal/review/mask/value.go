package mask

import (
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// Value returns raw data with only those parts that its decoy has too. The result shares parts with the real data.
//
// Extra comes from a further render with other decoys, or is nil. It makes it unlikely that a short value, such as
// the start of a hash, is kept by chance. Its booleans differ, so a field that it lacks is not taken for a secret.
func (r Reason) Value(real, decoy, extra manifest.Value) manifest.Value {
	if reflect.DeepEqual(real, decoy) && (extra == nil || reflect.DeepEqual(real, extra)) {
		return real
	}
	switch real := real.(type) {
	case manifest.Map:
		if fields, isMap := decoy.(manifest.Map); isMap {
			return r.fields(real, fields, manifest.Fields(extra))
		}
	case []manifest.Value:
		if items, isList := decoy.([]manifest.Value); isList {
			return r.items(real, items, manifest.Items(extra))
		}
	case string:
		if text, isText := decoy.(string); isText {
			if extraText, isText := extra.(string); isText {
				return r.Text(real, text, extraText)
			}
			if extra == nil {
				return r.Text(real, text)
			}
		}
	}
	return r.fingerprintOf(real)
}

// fields joins the entries that the decoy lacks into one entry, since their number and order could reveal a secret.
func (r Reason) fields(real, decoy, extra manifest.Map) manifest.Map {
	shown, hidden := manifest.Map{}, manifest.Map{}
	for key, value := range real {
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
func (r Reason) items(real, decoy, extra []manifest.Value) []manifest.Value {
	inDecoy, inExtra := counterparts(real, decoy), counterparts(real, extra)
	shown := []manifest.Value{}
	for i := 0; i < len(real); {
		lacking := 0
		for i+lacking < len(real) && inDecoy[i+lacking] == nil && real[i+lacking] != nil {
			lacking++
		}
		if lacking > 0 {
			shown = append(shown, r.fingerprintOf(real[i:i+lacking]))
			i += lacking
			continue
		}
		shown = append(shown, r.Value(real[i], inDecoy[i], inExtra[i]))
		i++
	}
	return shown
}

// counterparts returns the item of others that stands for each item of real, or nil.
// In lists of different lengths, items are matched by their names, or else by being equal.
func counterparts(real, others []manifest.Value) []manifest.Value {
	if len(real) == len(others) {
		return others
	}
	byKey := map[string]manifest.Value{}
	for _, item := range slices.Backward(others) {
		byKey[itemKey(item)] = item
	}
	delete(byKey, "")
	matched := make([]manifest.Value, len(real))
	for i, item := range real {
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
