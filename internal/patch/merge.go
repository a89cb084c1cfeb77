package patch

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	directiveKey     = "$patch"
	directiveDelete  = "delete"
	directiveMerge   = "merge"
	directiveReplace = "replace"
)

// kubectlDirectives are those that Kustomize would copy into the object as fields.
var kubectlDirectives = []string{"$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"}

// SchemaLock guards Kustomize's OpenAPI schema, of which the process has one.
var SchemaLock sync.Mutex

// merger applies strategic merge patches by Kustomize's rules and schema.
// Kustomize's own merge also rewrites what a patch does not name: it drops
// repeated list items, and can lose a change to a port.
type merger struct {
	of    yaml.TypeMeta
	rules map[listPlace]listRule
}

type listPlace struct {
	of   yaml.TypeMeta
	path string
}

// listRule says whether a list is merged, and by which keys if it holds maps.
type listRule struct {
	merged bool
	keys   []string
}

// rule is asked only about lists, so other patches never pay for parsing the schema.
func (m merger) rule(path []string) listRule {
	place := listPlace{m.of, strings.Join(path, "\n")}
	rule, known := m.rules[place]
	if known {
		return rule
	}
	SchemaLock.Lock()
	defer SchemaLock.Unlock()
	if schema := openapi.SchemaForResourceType(m.of); schema != nil {
		schema = schema.Lookup(path...)
		if schema != nil {
			strategy, keys := schema.PatchStrategyAndKeyList()
			rule = listRule{strings.Contains(strategy, directiveMerge), keys}
		}
	}
	m.rules[place] = rule
	return rule
}

func errorAt(path []string, format string, args ...any) error {
	where := strings.ReplaceAll(strings.Join(path, "."), "."+openapi.Elements, openapi.Elements)
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

func isScalar(v manifest.Value) bool {
	switch v.(type) {
	case manifest.Map, []manifest.Value:
		return false
	}
	return true
}

// merge returns old with patch laid over it, or nil if the patch deletes it.
// It changes old, and the result shares nothing with patch.
func (m merger) merge(old, patch manifest.Value, path []string) (manifest.Value, error) {
	if patch == nil || manifest.Get(patch, directiveKey) == directiveDelete {
		return nil, nil
	}
	if old != nil && reflect.TypeOf(old) != reflect.TypeOf(patch) && (!isScalar(old) || !isScalar(patch)) {
		return nil, errorAt(path, "is %s, and the patch has %s", manifest.TypeOf(old), manifest.TypeOf(patch))
	}
	switch patch := patch.(type) {
	case manifest.Map:
		fields, _ := old.(manifest.Map)
		return m.mergeMap(fields, patch, path)
	case []manifest.Value:
		items, _ := old.([]manifest.Value)
		return m.mergeList(items, patch, path)
	}
	return patch, nil
}

func (m merger) mergeMap(old, patch manifest.Map, path []string) (manifest.Value, error) {
	if old == nil || patch[directiveKey] == directiveReplace {
		old = manifest.Map{}
	}
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		at := append(path, key) //nolint:gocritic // Nothing keeps a path.
		switch {
		case key == directiveKey && (patch[key] == directiveMerge || patch[key] == directiveReplace):
			continue
		case key == directiveKey:
			return nil, errorAt(at, "must be delete, merge or replace")
		case slices.ContainsFunc(kubectlDirectives, func(d string) bool { return strings.HasPrefix(key, d) }):
			return nil, errorAt(at, "only kubectl knows this directive; use $patch, or a JSON patch")
		}
		merged, err := m.merge(old[key], patch[key], at)
		if err != nil {
			return nil, err
		}
		old[key] = merged
		if merged == nil {
			delete(old, key)
		}
	}
	return old, nil
}

func (m merger) mergeList(old, patch []manifest.Value, path []string) (manifest.Value, error) {
	items := []manifest.Value{}
	for _, item := range patch {
		// A directive that stands alone is for the whole list.
		fields, _ := item.(manifest.Map)
		switch directive, has := fields[directiveKey]; {
		case !has || len(fields) > 1:
			items = append(items, item)
		case directive == directiveDelete:
			return nil, nil
		case directive == directiveReplace:
			old = nil
		case directive != directiveMerge:
			return nil, errorAt(path, "%s must be delete, merge or replace", directiveKey)
		}
	}
	switch rule := m.rule(path); {
	case !rule.merged:
		if slices.ContainsFunc(items, func(item manifest.Value) bool { return manifest.Get(item, directiveKey) != nil }) {
			return nil, errorAt(path, "this list has no merge key, so %s cannot pick an item; give the whole list, or use a JSON patch", directiveKey)
		}
		return runtime.DeepCopyJSONValue(items), nil
	case len(rule.keys) > 0:
		return m.mergeItems(old, items, rule.keys, path)
	}
	given := map[manifest.Value]bool{}
	for _, item := range items {
		if isScalar(item) {
			given[item] = true
		}
	}
	old = slices.DeleteFunc(old, func(v manifest.Value) bool { return isScalar(v) && given[v] })
	return append(runtime.DeepCopyJSONValue(items).([]manifest.Value), old...), nil
}

// mergeItems puts the patch's items first, as Kustomize does. In a list that
// uses a second key, such as a port's protocol, it puts only new items first.
func (m merger) mergeItems(old, patch []manifest.Value, keys, path []string) (manifest.Value, error) {
	inPlace := len(keys) > 1 && slices.ContainsFunc(slices.Concat(old, patch), func(item manifest.Value) bool { return manifest.Get(item, keys[1]) != nil })
	first, rest := newKeyedList(keys, nil), newKeyedList(keys, old)
	for _, item := range patch {
		if manifest.Get(item, keys[0]) == nil {
			return nil, errorAt(path, "an item of the patch has no %s, by which this list is merged", keys[0])
		}
		list, i := first, first.find(item, keys)
		if i < 0 {
			list, i = rest, rest.find(item, keys)
		}
		// A patch that gives only the first key also names an item that has more.
		if i < 0 && len(keys) > 1 && manifest.Get(item, keys[1]) == nil {
			i = rest.find(item, keys[:1])
		}
		var base manifest.Value
		if i >= 0 {
			base = list.items[i]
			// A later item with the same keys would override the patch.
			for same := i; same >= 0; same = list.find(base, keys) {
				list.removed[same] = true
			}
		}
		merged, err := m.merge(base, item, append(path, openapi.Elements))
		switch {
		case err != nil:
			return nil, err
		case merged == nil:
		case i >= 0 && (inPlace || list == first):
			list.items[i], list.removed[i] = merged, false
		default:
			first.add(merged)
		}
	}
	return append(first.left(), rest.left()...), nil
}

// keyedList finds items by their first merge key.
type keyedList struct {
	key     string
	items   []manifest.Value
	removed []bool
	byKey   map[string][]int
}

func newKeyedList(keys []string, items []manifest.Value) *keyedList {
	l := &keyedList{key: keys[0], byKey: map[string][]int{}}
	for _, item := range items {
		l.add(item)
	}
	return l
}

func (l *keyedList) add(item manifest.Value) {
	name := fmt.Sprint(manifest.Get(item, l.key))
	l.byKey[name] = append(l.byKey[name], len(l.items))
	l.items, l.removed = append(l.items, item), append(l.removed, false)
}

// find returns the place of the first item that has the same keys as like, or -1.
func (l *keyedList) find(like manifest.Value, keys []string) int {
	for _, i := range l.byKey[fmt.Sprint(manifest.Get(like, l.key))] {
		if !l.removed[i] && sameKeys(l.items[i], like, keys) {
			return i
		}
	}
	return -1
}

func (l *keyedList) left() []manifest.Value {
	items := []manifest.Value{}
	for i, item := range l.items {
		if !l.removed[i] {
			items = append(items, item)
		}
	}
	return items
}

func sameKeys(a, b manifest.Value, keys []string) bool {
	text := func(item manifest.Value, key string) string {
		v := manifest.Get(item, key)
		if v == nil && key == "protocol" {
			return "TCP"
		}
		return fmt.Sprint(v)
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return text(a, key) != text(b, key) })
}
