package diff

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

// differences is what the comparison of one app found.
type differences struct {
	changes, unknown []Change
	warnings         []fleet.Warning
	// failure is the error of the app's second render.
	failure string
}

// comparison compares the objects of one app, or of the root files.
type comparison struct {
	// name is "" for the root files, where each change names the object's file instead.
	name string
	// before and after are nil on a side without the app, and for the root files.
	before, after *fleet.App
	ignore        ignored
	// isGuess means that no difference is certain.
	isGuess bool
}

// compareApp compares the objects of an app, unless it is not selected or was not rendered on both sides.
func compareApp(p *pair, ignore ignored) (found differences) {
	if p.failed() || !p.isSelected() {
		return found
	}
	var before, after fleet.Output
	var second fleet.SecondRender
	if p.before != nil {
		before = p.before.Output
	}
	if p.after != nil {
		after, second = p.after.Output, p.after.SecondRender
	}
	if second.Error != "" {
		return differences{failure: second.Error}
	}
	c := comparison{name: p.name, before: p.before, after: p.after, ignore: ignore}
	c.isGuess = p.anySide(func(app *fleet.App) bool { return app.Outcome.Doubt.Kind == fleet.Guessed })
	if !before.Equal(after) {
		found = c.compare(indexOf(before.Objects(), nil), indexOf(after.Objects(), nil), indexOf(second.Output.Objects(), nil))
	}
	found.unknown = append(encryptedChanges(p), found.unknown...)
	if p.after != nil && !before.SameRender(after) {
		found.warnOfVarying(p.name, p.after.Outcome.Varying)
	}
	return found
}

// compareRootFiles compares the objects of the root files, except those that are broken on either side.
func compareRootFiles(before, after *fleet.Fleet, ignore ignored) differences {
	broken := slices.Concat(before.BrokenFiles, after.BrokenFiles)
	was, is := before.RootObjects(broken...), after.RootObjects(broken...)
	if was.Equal(is) {
		return differences{}
	}
	sides := [][]fleet.Object{was.Objects(), is.Objects()}
	// Root files for different installs of Argo CD may define objects with the same ID.
	ambiguous := map[fleet.Key]bool{}
	for _, side := range sides {
		seen := map[fleet.Key]bool{}
		for _, o := range side {
			ambiguous[o.Key] = ambiguous[o.Key] || seen[o.Key]
			seen[o.Key] = true
		}
	}
	return comparison{ignore: ignore}.compare(indexOf(sides[0], ambiguous), indexOf(sides[1], ambiguous), index{})
}

// objectKey matches an object with its counterpart on the other side.
type objectKey struct {
	key fleet.Key
	// file is set only if the key is ambiguous.
	file string
	// nth tells apart, by their order, objects that have the same generateName.
	nth int
}

// index is one side's objects.
type index struct {
	order []objectKey
	byKey map[objectKey]fleet.Object
}

func indexOf(objects []fleet.Object, ambiguous map[fleet.Key]bool) index {
	x := index{byKey: map[objectKey]fleet.Object{}}
	counts := map[objectKey]int{}
	for _, o := range objects {
		key := objectKey{key: o.Key}
		if ambiguous[o.Key] {
			key.file = o.Source
		}
		counts[key]++
		key.nth = counts[key]
		x.order = append(x.order, key)
		x.byKey[key] = o
	}
	return x
}

func (x index) has(key objectKey) bool { return x.byKey[key].Exists() }

func (c comparison) compare(before, after, secondRender index) (found differences) {
	deleted, renamedFrom := findRenamed(before, after)
	for _, key := range slices.Concat(deleted, after.order) {
		v := versions{before: before.byKey[cmp.Or(renamedFrom[key], key)], after: after.byKey[key], secondRender: secondRender.byKey[key]}
		if v.before.Equal(v.after) && v.before.Key == v.after.Key {
			continue
		}
		change, isCertain := c.describe(v)
		change.App = cmp.Or(c.name, v.after.Source, v.before.Source)
		switch {
		case change.Diff == "" && change.RenamedFrom == "":
			if len(change.Unstable) > 0 {
				found.warnings = append(found.warnings, fleet.Warning{App: change.App, Text: fleet.DescribeVarying(change.Object(), change.Unstable)})
			}
		case isCertain && !c.isGuess:
			found.changes = append(found.changes, change)
		default:
			found.unknown = append(found.unknown, change)
		}
	}
	return found
}

// findRenamed pairs a new object with the deleted object that it replaces. Those
// are generated objects with another hash, and objects whose names are unknown.
func findRenamed(before, after index) (deleted []objectKey, renamedFrom map[objectKey]objectKey) {
	type family struct {
		key   objectKey
		shown string
	}
	familyOf := func(key objectKey, o fleet.Object) family {
		if o.ID.IsUnknown() {
			return family{shown: mask.Display(o.ID.Cluster) + " " + o.ID.String() + " " + o.Source}
		}
		key.key = key.key.WithoutHash()
		return family{key: key}
	}
	deleted = slices.DeleteFunc(slices.Clone(before.order), after.has)
	candidates := map[family][]objectKey{}
	for _, key := range deleted {
		f := familyOf(key, before.byKey[key])
		candidates[f] = append(candidates[f], key)
	}
	renamedFrom = map[objectKey]objectKey{}
	isReplaced := map[objectKey]bool{}
	for _, key := range after.order {
		if f := familyOf(key, after.byKey[key]); !before.has(key) && len(candidates[f]) > 0 {
			renamedFrom[key], candidates[f] = candidates[f][0], candidates[f][1:]
			isReplaced[renamedFrom[key]] = true
		}
	}
	return slices.DeleteFunc(deleted, func(key objectKey) bool { return isReplaced[key] }), renamedFrom
}
