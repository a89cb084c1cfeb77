package controller

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// pruner removes fields from an object, one rule after another. Removing a list's
// item moves the later items up, so the pruner remembers where each item first was.
type pruner struct {
	// original is never changed. data shares with original every map and list that no removal has touched.
	original, data manifest.Map
	// removed holds the paths of the removed fields in original, by their JSON Pointers.
	removed map[string]manifest.Path
	// originalIndexes holds the original index of each item that is left in a shortened list, by the list's original pointer.
	originalIndexes map[string][]int
}

func newPruner(data manifest.Map) *pruner {
	return &pruner{original: data, data: data, removed: map[string]manifest.Path{}, originalIndexes: map[string][]int{}}
}

// lacks reports whether a field was removed, or was never there.
func (p *pruner) lacks(field manifest.Path) bool {
	return field.Get(p.original) == nil || hasPrefixIn(field, p.removed)
}

// hasPrefixIn reports whether a set has the pointer of a field, or that of a field above it.
func hasPrefixIn[V any](field manifest.Path, set map[string]V) bool {
	for length := range len(field) {
		if _, found := set[field[:length+1].Pointer()]; found {
			return true
		}
	}
	return false
}

// removePointer removes the field at a JSON Pointer. As in Argo CD, a negative index counts from the list's end.
func (p *pruner) removePointer(pointer string) {
	var field manifest.Path
	var value manifest.Value = p.data
	for _, token := range strings.Split(pointer, "/")[1:] {
		step := manifest.Step{Key: strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")}
		if items, isList := value.([]manifest.Value); isList {
			index, err := strconv.Atoi(token)
			if index < 0 {
				index += len(items)
			}
			if err != nil || index < 0 {
				return
			}
			step = manifest.Step{InList: true, Index: index}
		}
		field = append(field, step)
		value = manifest.Path{step}.Get(value)
	}
	p.remove([]manifest.Path{field})
}

// remove removes fields, all at once, by their paths in data. It passes over those that data lacks.
func (p *pruner) remove(fields []manifest.Path) {
	fields = slices.DeleteFunc(fields, func(field manifest.Path) bool { return len(field) == 0 })
	if len(fields) > 0 {
		p.data = manifest.Fields(p.without(p.data, nil, fields))
	}
}

// without returns a copy of a value that lacks some of the fields below it. At is the value's path in original.
func (p *pruner) without(value manifest.Value, at manifest.Path, fields []manifest.Path) manifest.Value {
	below := map[manifest.Step][]manifest.Path{}
	for _, field := range fields {
		below[field[0]] = append(below[field[0]], field[1:])
	}
	// prune returns what is left of a child. Step is the child's key or index in data, and first is that in original.
	prune := func(child manifest.Value, step, first manifest.Step) (_ manifest.Value, kept bool) {
		if below[step] == nil {
			return child, true
		}
		path := append(slices.Clip(at), first)
		if slices.ContainsFunc(below[step], func(rest manifest.Path) bool { return len(rest) == 0 }) {
			p.removed[path.Pointer()] = path
			return nil, false
		}
		return p.without(child, path, below[step]), true
	}

	switch value := value.(type) {
	case manifest.Map:
		left := maps.Clone(value)
		for step := range below {
			child, exists := value[step.Key]
			if !exists || step.InList {
				continue
			}
			if child, kept := prune(child, step, step); kept {
				left[step.Key] = child
			} else {
				delete(left, step.Key)
			}
		}
		return left
	case []manifest.Value:
		left, indexes := []manifest.Value{}, []int{}
		earlier := p.originalIndexes[at.Pointer()]
		for i, child := range value {
			first := i
			if earlier != nil {
				first = earlier[i]
			}
			if child, kept := prune(child, manifest.Step{InList: true, Index: i}, manifest.Step{InList: true, Index: first}); kept {
				left = append(left, child)
				indexes = append(indexes, first)
			}
		}
		p.originalIndexes[at.Pointer()] = indexes
		return left
	}
	return value
}
