package diff

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/review/fleet"
)

// differences is what the comparison of one app found.
type differences struct {
	changes  []Change
	warnings []string
}

// compareApp compares the objects of an app, unless it is not selected or was not rendered on both sides.
func (c comparer) compareApp(p *pair) (differences, error) {
	if p.parentFailed || p.failed() || !p.latest().Selected {
		return differences{}, nil
	}
	var before, after fleet.Output
	var second fleet.SecondRender
	if p.before != nil {
		before = p.before.Output
	}
	if p.after != nil {
		after, second = p.after.Output, p.after.SecondRender
	}
	found, err := c.compareOutputs(p.name, before, after, second)
	if err != nil {
		return differences{}, fmt.Errorf("%s: %w", p.name, err)
	}
	found.changes = append(encryptedChanges(p), found.changes...)
	if p.after != nil && !before.SameRender(after) {
		found.warnOfVarying(p.after.Outcome.Varying)
	}
	for i, warning := range found.warnings {
		found.warnings[i] = p.latest().String() + ": " + warning
	}
	return found, nil
}

func (c comparer) compareOutputs(app string, before, after fleet.Output, second fleet.SecondRender) (differences, error) {
	if before.Equal(after) {
		return differences{}, nil
	}
	if second.Error != "" {
		return differences{}, errors.New(second.Error)
	}
	objects, err := parseAll(before, after, second.Output)
	if err != nil {
		return differences{}, err
	}
	return c.compareObjects(app, indexOf(objects[0], nil), indexOf(objects[1], nil), indexOf(objects[2], nil)), nil
}

// compareRootFiles compares the objects of the root files, except those that are broken on either side.
func (c comparer) compareRootFiles(before, after *fleet.Fleet) (differences, error) {
	broken := slices.Concat(before.BrokenFiles, after.BrokenFiles)
	was, is := before.RootObjects(broken...), after.RootObjects(broken...)
	if was.Equal(is) {
		return differences{}, nil
	}
	objects, err := parseAll(was, is)
	if err != nil {
		return differences{}, err
	}
	// Root files for different installs of Argo CD may define objects with the same ID.
	ambiguous := map[fleet.ID]bool{}
	for _, side := range objects {
		seen := map[fleet.ID]bool{}
		for _, o := range side {
			ambiguous[o.ID] = ambiguous[o.ID] || seen[o.ID]
			seen[o.ID] = true
		}
	}
	return c.compareObjects("", indexOf(objects[0], ambiguous), indexOf(objects[1], ambiguous), index{}), nil
}

func parseAll(outputs ...fleet.Output) (parsed [][]fleet.Object, err error) {
	for _, output := range outputs {
		objects, err := output.Objects()
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, objects)
	}
	return parsed, nil
}

// objectKey matches an object with its counterpart on the other side.
type objectKey struct {
	id fleet.ID
	// file is set only if the ID is ambiguous.
	file string
	// nth tells apart, by their order, objects that have the same generateName.
	nth int
}

// index is one side's objects.
type index struct {
	order []objectKey
	byKey map[objectKey]fleet.Object
}

func indexOf(objects []fleet.Object, ambiguous map[fleet.ID]bool) index {
	x := index{byKey: map[objectKey]fleet.Object{}}
	for _, o := range objects {
		key := objectKey{id: o.ID}
		if ambiguous[o.ID] {
			key.file = o.Source
		}
		for x.has(key) {
			key.nth++
		}
		x.order = append(x.order, key)
		x.byKey[key] = o
	}
	return x
}

func (x index) has(key objectKey) bool {
	_, found := x.byKey[key]
	return found
}

// compareObjects compares two sides of an app. With no app's name, each change names the object's file instead.
func (c comparer) compareObjects(app string, before, after, secondRender index) (found differences) {
	deleted := slices.DeleteFunc(slices.Clone(before.order), after.has)
	deleted, renamedFrom := c.findRenamed(deleted, before, after)
	for _, key := range slices.Concat(deleted, after.order) {
		versions := versions{
			before:       before.byKey[cmp.Or(renamedFrom[key], key)],
			after:        after.byKey[key],
			secondRender: secondRender.byKey[key],
		}
		if versions.before.Equal(versions.after) {
			continue
		}
		change := c.describe(key.id, renamedFrom[key].id.Name, versions)
		change.App = cmp.Or(app, versions.after.Source, versions.before.Source)
		if change.Diff != "" || change.RenamedFrom != "" {
			found.changes = append(found.changes, change)
		} else if len(change.Unstable) > 0 {
			found.warnings = append(found.warnings, fleet.DescribeVarying(change.Object(), change.Unstable))
		}
	}
	return found
}

// contentHash ends the name of a ConfigMap or Secret that Kustomize has generated.
var contentHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// findRenamed pairs each new generated object with the deleted object that it replaces.
func (c comparer) findRenamed(deleted []objectKey, before, after index) (stillDeleted []objectKey, renamedFrom map[objectKey]objectKey) {
	withoutHash := func(key objectKey) objectKey {
		key.id.Name = contentHash.ReplaceAllString(key.id.Name, "-")
		return key
	}
	renamedFrom = map[objectKey]objectKey{}
	for _, key := range after.order {
		if before.has(key) || !c.holdsData(key.id) {
			continue
		}
		if i := slices.IndexFunc(deleted, func(old objectKey) bool { return withoutHash(old) == withoutHash(key) }); i >= 0 {
			renamedFrom[key] = deleted[i]
			deleted = slices.Delete(deleted, i, i+1)
		}
	}
	return deleted, renamedFrom
}
