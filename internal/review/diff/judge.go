package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/mask"
)

// judge adds what Argo CD and the cluster will make of a change: whether Argo CD ignores it, and whether it fails the sync.
func (c comparison) judge(change *Change, v versions) {
	app, object := cmp.Or(c.after, c.before), v.after
	if change.Action == Deleted {
		object = v.before
	}
	handling := app.Handling(object)
	switch {
	case handling.Skipped != "":
		change.Ignored, change.Danger = []string{strings.TrimSuffix(handling.Skipped, ".")}, ""
	case change.Action == Deleted && handling.Hook:
		change.Ignored, change.Danger = []string{"it is a hook, so Argo CD stops running it, and does not prune it"}, ""
	case change.Action == Deleted && c.after != nil && handling.NeverPruned:
		change.Ignored, change.Danger = []string{"Argo CD leaves it in the cluster, because of Prune=false"}, ""
	case change.Action == Deleted && c.after == nil && handling.OutlivesApp:
		change.Ignored, change.Danger = []string{"Argo CD leaves it in the cluster when its app is deleted"}, ""
	case change.Action == Changed && change.RenamedFrom == "":
		// Argo CD also reads Replace and Force from the object in the cluster.
		if !handling.Recreated && !app.Handling(v.before).Recreated {
			change.Immutable = c.immutableFields(v)
		}
		change.Restarts = v.after.RestartsSince(v.before)
		c.noteIgnoredFields(change, v)
	}
}

// immutableFields leaves out the fields that --ignore covers, and those that may be the same once they are decrypted.
func (c comparison) immutableFields(v versions) []string {
	fields := v.after.ImmutableSince(v.before)
	if len(fields) == 0 || len(c.ignore) == 0 && !v.before.HasPlaceholder() && !v.after.HasPlaceholder() {
		return fields
	}
	before, after := v.before.Data(), v.after.Data()
	c.ignore.remove("", before)
	c.ignore.remove("", after)
	return slices.DeleteFunc(fields, func(field string) bool {
		// A path may go on inside a list, and the whole list is then compared.
		field, _, _ = strings.Cut(field, "[")
		path := strings.Split(field, ".")
		if field == "data" && differsForCertain(before["stringData"], after["stringData"]) {
			return false
		}
		return !differsForCertain(manifest.Get(before, path...), manifest.Get(after, path...))
	})
}

func (c comparison) noteIgnoredFields(change *Change, v versions) {
	ignored := c.after.IgnoredDifferences(v.before, v.after)
	var fields []string
	for _, path := range ignored.Fields {
		fields = append(fields, mask.Display(path.String()))
	}
	if len(fields) == 0 && !ignored.All {
		return
	}
	note := "Argo CD ignores " + cmp.Or(phrase.SomeOf(fields, 5), "this change") + ", because of ignoreDifferences"
	isIgnored := func(immutable string) bool {
		return ignored.All || slices.ContainsFunc(fields, func(field string) bool { return isWithin(field, immutable) })
	}
	hadImmutable := len(change.Immutable) > 0
	if ignored.All || ignored.NotApplied {
		change.Immutable = slices.DeleteFunc(change.Immutable, isIgnored)
	}
	switch {
	case ignored.NotApplied:
		change.Restarts = change.Restarts && !ignored.All
	case ignored.All && hadImmutable:
		note += "; without RespectIgnoreDifferences=true, a later sync applies the change, and the cluster refuses that"
	default:
		note += "; without RespectIgnoreDifferences=true, the next sync still applies the change"
	}
	change.Ignored = append(change.Ignored, note)
}

// isWithin reports whether a dotted path is the path above, or lies below it.
func isWithin(above, path string) bool {
	rest, found := strings.CutPrefix(path, above)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
