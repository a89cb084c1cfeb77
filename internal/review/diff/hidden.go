package diff

import (
	"maps"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/textdiff"
)

// These are shown in place of a secret that has a new value, and of a value whose ciphertext is new.
const (
	hiddenChanged  = "(hidden, changed)"
	unknownChanged = "(unknown, may differ)"
)

// displayLines turns fingerprints into marks. An added line that would then look
// the same as a removed line differs only in its hidden parts, and its marks say so.
func displayLines(lines []textdiff.Line) []textdiff.Line {
	removed, removedAsShown := map[string]bool{}, map[string]bool{}
	for i, line := range lines {
		shown := mask.Display(line.Text)
		switch {
		case line.Op == textdiff.Remove:
			removed[line.Text], removedAsShown[shown] = true, true
		case line.Op == textdiff.Add && removedAsShown[shown] && !removed[line.Text]:
			shown = mask.Replace(line.Text, hiddenChanged, unknownChanged)
		}
		lines[i].Text = shown
	}
	return lines
}

// differsForCertain reports whether two values would differ whatever the values that were left encrypted.
func differsForCertain(a, b manifest.Value) bool {
	isUnknown := func(v manifest.Value) bool { return mask.IsUnknown(manifest.Text(v)) }
	fieldsA, fieldsB, itemsA, itemsB := manifest.Fields(a), manifest.Fields(b), manifest.Items(a), manifest.Items(b)
	switch {
	case isUnknown(a) && isUnknown(b):
		return mask.Display(manifest.Text(a)) != mask.Display(manifest.Text(b))
	case isUnknown(a) || isUnknown(b):
		return false
	case fieldsA != nil && fieldsB != nil:
		return hasCertainField(fieldsA, fieldsB) || hasCertainField(fieldsB, fieldsA)
	case itemsA != nil && itemsB != nil && len(itemsA) == len(itemsB):
		return !slices.EqualFunc(itemsA, itemsB, func(a, b manifest.Value) bool { return !differsForCertain(a, b) })
	}
	return !reflect.DeepEqual(a, b)
}

// hasCertainField reports whether a field certainly differs in the other map, or is missing there.
func hasCertainField(fields, other manifest.Map) bool {
	mayHaveAnyKey := slices.ContainsFunc(slices.Collect(maps.Keys(other)), mask.IsUnknown)
	for key, value := range fields {
		otherValue, inBoth := other[key]
		if inBoth && differsForCertain(value, otherValue) || !inBoth && !mayHaveAnyKey && !mask.IsUnknown(key) {
			return true
		}
	}
	return false
}

// encryptedChanges returns a change for each file whose ciphertext has changed in values that
// are in no object as they are. That happens with a flag, or with a value that only a condition tests.
func encryptedChanges(p *pair) (changes []Change) {
	if p.before == nil || p.after == nil || p.before.Output.SameRender(p.after.Output) {
		return nil
	}
	before, after := placeholdersByKey(p.before), placeholdersByKey(p.after)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(keys, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	for _, at := range slices.Compact(keys) {
		was, is := before[at], after[at]
		if was.Version == is.Version || was.InObjects || is.InObjects {
			continue
		}
		file, key := at[0], at[1]
		if len(changes) == 0 || changes[len(changes)-1].Name != file {
			changes = append(changes, Change{Action: Changed, App: p.name, Kind: "encrypted file", Name: file})
		}
		change, mark := &changes[len(changes)-1], mask.Unknown
		if was.Version != "" {
			change.Lines = append(change.Lines, textdiff.Line{Op: textdiff.Remove, Text: key + ": " + mark + "\n"})
			mark = unknownChanged
		}
		if is.Version != "" {
			change.Lines = append(change.Lines, textdiff.Line{Op: textdiff.Add, Text: key + ": " + mark + "\n"})
		}
	}
	for i := range changes {
		changes[i].Diff = textdiff.Hunks(changes[i].Lines)
	}
	return changes
}

// placeholdersByKey returns an app's placeholders by file and key. The items of a list become one placeholder.
func placeholdersByKey(app *fleet.App) map[[2]string]fleet.Placeholder {
	all := map[[2]string]fleet.Placeholder{}
	seen := map[fleet.Placeholder]bool{}
	for _, p := range app.Placeholders() {
		if seen[p] {
			continue // The file was read twice.
		}
		seen[p] = true
		at := [2]string{p.File, p.Key}
		if earlier, isList := all[at]; isList {
			p.Version, p.InObjects = earlier.Version+p.Version, earlier.InObjects && p.InObjects
		}
		all[at] = p
	}
	return all
}
