package controller

import (
	"cmp"
	"encoding/base64"
	"maps"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// Ignored is the part of a change to an object that Argo CD leaves out of its comparison.
type Ignored struct {
	// Fields are the changed fields that a rule covers. Each includes all that is below it.
	// A list's item is not among them if the two versions have that item at different indexes.
	Fields []manifest.Path
	// All means that the object changes only in what is ignored, so the app stays Synced.
	All bool
	// NotApplied means that RespectIgnoreDifferences=true keeps a sync from applying the ignored changes.
	// Without it, the next sync applies them.
	NotApplied bool
}

// IgnoredDifferences compares two versions of an object as the controller does. It changes neither.
func (a *App) IgnoredDifferences(before, after manifest.Object, namespaced bool) Ignored {
	if handling := a.Handling(after); handling.Hook || handling.Skipped != "" {
		return Ignored{} // Argo CD does not compare these at all.
	}
	namespace := ""
	if namespaced {
		namespace = cmp.Or(after.Namespace(), a.spec.Destination.Namespace)
	}
	old, updated := newPruner(a.asCompared(before, namespace)), newPruner(a.asCompared(after, namespace))
	if reflect.DeepEqual(old.data, updated.data) {
		return Ignored{}
	}
	ignoresRules := a.controller.ignores.aggregatedRoles && isAggregatedRole(before) && isAggregatedRole(after)
	if ignoresRules {
		old.removePointer("/rules")
		updated.removePointer("/rules")
	}
	for _, rule := range slices.Concat(a.ignores, a.controller.ignores.rules) {
		if rule.covers(after, namespace) {
			a.prune(rule, old, updated)
		}
	}

	ignored := Ignored{Fields: changedAndRemoved(old, updated)}
	ignored.All = reflect.DeepEqual(old.data, updated.data)
	// RespectIgnoreDifferences knows nothing of aggregated roles, and does not keep stringData from replacing data.
	respected := slices.Contains(a.options, "RespectIgnoreDifferences=true") && !ignoresRules
	for i, field := range ignored.Fields {
		if written, found := inStringData(field, before, after); found {
			ignored.Fields[i] = written
			respected = false
		}
	}
	ignored.NotApplied = respected && (ignored.All || len(ignored.Fields) > 0)
	return ignored
}

// prune removes the fields of a rule from both versions.
func (a *App) prune(rule ignoreRule, old, updated *pruner) {
	for _, pointer := range rule.JSONPointers {
		old.removePointer(pointer)
		updated.removePointer(pointer)
	}
	for _, text := range rule.JQPathExpressions {
		inOld, knowsOld := a.controller.jq.paths(text, old.data)
		inUpdated, knowsUpdated := a.controller.jq.paths(text, updated.data)
		if knowsOld && knowsUpdated {
			old.remove(inOld)
			updated.remove(inUpdated)
		}
	}
}

// changedAndRemoved returns the outermost fields that differed, and that now neither version has.
func changedAndRemoved(old, updated *pruner) (fields []manifest.Path) {
	removed := maps.Clone(old.removed)
	maps.Copy(removed, updated.removed)
	listed := map[string]bool{}
	for _, pointer := range slices.Sorted(maps.Keys(removed)) {
		field := removed[pointer]
		differed := !reflect.DeepEqual(field.Get(old.original), field.Get(updated.original))
		if differed && old.lacks(field) && updated.lacks(field) && !hasPrefixIn(field, listed) {
			listed[pointer] = true
			fields = append(fields, field)
		}
	}
	return fields
}

// asCompared returns an object's data with its real namespace, and with a Secret's stringData moved into data.
func (a *App) asCompared(o manifest.Object, namespace string) manifest.Map {
	metadata := manifest.Map{"namespace": namespace}
	// An empty map differs from none. Argo CD tracks an object by an annotation, so that map is always there.
	if a.controller.config["application.resourceTrackingMethod"] != "label" {
		metadata["annotations"] = manifest.Map{}
	}
	changes := manifest.Map{"metadata": metadata}
	if plain := manifest.Fields(o.Data, "stringData"); isSecret(o) && plain != nil {
		encoded := manifest.Map{}
		for key, value := range plain {
			encoded[key] = value
			if text, isText := value.(string); isText {
				encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
		changes["data"], changes["stringData"] = encoded, nil
	}
	return manifest.Fields(manifest.MergePatch(o.Data, changes))
}

// inStringData returns where a field of a Secret's data is written, if it is in stringData.
func inStringData(field manifest.Path, before, after manifest.Object) (_ manifest.Path, found bool) {
	if !isSecret(after) || field[0].Key != "data" {
		return nil, false
	}
	written := slices.Concat(manifest.Path{{Key: "stringData"}}, field[1:])
	return written, written.Get(before.Data) != nil || written.Get(after.Data) != nil
}

func isSecret(o manifest.Object) bool { return o.Group() == "" && o.Kind() == "Secret" }

func isAggregatedRole(o manifest.Object) bool {
	return o.Group() == "rbac.authorization.k8s.io" && o.Kind() == "ClusterRole" && manifest.Fields(o.Data, "aggregationRule") != nil
}
