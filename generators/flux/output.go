package flux

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// placed is an object, and where it comes in a sync.
type placed struct {
	manifest.Object
	unit     *unit
	level    int
	ifAbsent bool
}

func (e *expansion) output() ([]manifest.Object, error) {
	g, err := e.order()
	if err != nil {
		return nil, err
	}
	var all []placed
	levels := map[*unit]int{}
	for _, u := range e.units {
		for i, o := range slices.Concat(u.ifAbsent, u.objects) {
			if !isExpanded(o) {
				// Check may let a chart repeat itself, but no release replaces another's object.
				o.Lenient = false
				all = append(all, placed{o, u, g.level(u, levels), i < len(u.ifAbsent)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return a.level - b.level })
	setNamespaces(all)
	all = e.dropSources(e.collapse(all))
	if err := setWaves(all); err != nil {
		return nil, err
	}
	objects := make([]manifest.Object, len(all))
	for i, p := range all {
		objects[i] = p.Object
	}
	return objects, nil
}

// setNamespaces puts a release's objects in its namespace, which is seldom the
// Application's. A kind of unknown scope gets one too: Argo CD, which can ask
// the cluster, takes it off again if it does not belong.
func setNamespaces(all []placed) {
	global := map[[2]string]bool{}
	for _, p := range all {
		if p.Kind() == kindCRD && p.Text("spec", "scope") == "Cluster" {
			global[[2]string{p.Text("spec", "group"), p.Text("spec", "names", "kind")}] = true
		}
	}
	for _, p := range all {
		if p.unit.namespace != "" && p.Namespace() == "" && !global[[2]string{p.Group(), p.Kind()}] && p.Identity(p.unit.namespace).Namespace != "" {
			manifest.Ensure(p.Data, "metadata")["namespace"] = p.unit.namespace
		}
	}
}

// collapse leaves one of the objects that differ only in their owner, as with
// a Namespace that two Kustomizations hold. It stands where it is first needed.
func (e *expansion) collapse(all []placed) []placed {
	unowned := func(p placed) manifest.Value {
		var v manifest.Value = p.Data
		for _, group := range []string{kustomizeGroup, helmGroup} {
			v = without(without(v, "metadata", "labels", group+"/name"), "metadata", "labels", group+"/namespace")
		}
		if labels := manifest.Fields(v, "metadata", "labels"); len(labels) == 0 {
			v = without(v, "metadata", "labels")
		}
		return v
	}
	var kept []placed
	at := map[manifest.Identity]int{}
	for _, p := range all {
		id := p.Identity(e.namespace)
		switch i, seen := at[id]; {
		case !seen || id.Name == "":
			at[id], kept = len(kept), append(kept, p)
		case p.ifAbsent:
		case kept[i].ifAbsent:
			kept[i].Object, kept[i].ifAbsent = p.Object, false
		case !reflect.DeepEqual(unowned(kept[i]), unowned(p)):
			kept = append(kept, p) // The output check reports the two.
		}
	}
	return kept
}

// dropSources removes those that nothing in the output refers to.
func (e *expansion) dropSources(all []placed) []placed {
	needed := map[key]bool{}
	var note func(v manifest.Value, kind, namespace string)
	note = func(v manifest.Value, kind, namespace string) {
		switch v := v.(type) {
		case []manifest.Value:
			for _, item := range v {
				note(item, kind, namespace)
			}
		case manifest.Map:
			k := keyIn(v, kind).from(namespace)
			if k.Kind == kindArtifact {
				needed[k] = true
				k, _ = e.generatorOf(k)
			}
			if o, ok := e.rendered[k]; ok && isSource(o) && !needed[k] {
				needed[k] = true
				note(o.Data["spec"], "", k.Namespace)
			}
			for name, field := range v {
				// A GitRepository's include names no kind.
				if name == "repository" {
					note(field, kindGit, namespace)
				} else {
					note(field, "", namespace)
				}
			}
		}
	}
	for _, p := range all {
		namespace := cmp.Or(p.Namespace(), e.namespace)
		if !isSource(p.Object) {
			note(p.Data["spec"], "", namespace)
		}
		if stays := (unit{key: keyOf(p.Object, namespace), object: p.Object}); isWorkload(p.Object) {
			for _, k := range stays.dependsOn() {
				if e.byKey[k] != nil {
					e.in.Warnf("%s: %s is left to Flux, which would wait forever for the expanded %s; remove that from dependsOn", p.Source, stays.key, k)
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(p placed) bool {
		k := keyOf(p.Object, e.namespace)
		if !isSource(p.Object) || needed[k] {
			return false
		}
		if !e.used[k] {
			e.in.Warnf("%s: %s is left out, as nothing in this app uses it", p.Source, k)
		}
		return true
	})
}
