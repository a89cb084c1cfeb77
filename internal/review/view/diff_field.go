package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/textdiff"
)

// maxStep is the most characters of a key or an item's name that a path shows.
const maxStep = 80

// field is a key or a list's item in an object's YAML.
type field struct {
	parent *field
	// depth is as depthOf counts it.
	depth int
	// name is the key, or the value of an item's key "name".
	name   string
	isItem bool
	index  int
	// isScalar means that any deeper lines continue the field's text, and are not fields.
	isScalar bool
}

// fieldsOf returns the field that each line belongs to, on the side that has the line. A line outside any field has nil.
func fieldsOf(lines []textdiff.Line) []*field {
	fields := make([]*field, len(lines))
	var before, after *field
	for i, line := range lines {
		if line.Op != textdiff.Add {
			before = nextField(before, line.Text)
			fields[i] = before
		}
		if line.Op != textdiff.Remove {
			after = nextField(after, line.Text)
			fields[i] = after
		}
	}
	return fields
}

// nextField returns the field of a line, given that of the line above. It reads only the block style that manifest.AppendYAML writes.
func nextField(above *field, line string) *field {
	text := strings.TrimSpace(line)
	if text == "" {
		return above
	}
	parent, depth := above, depthOf(line)
	index := 0
	for parent != nil && parent.depth >= depth {
		if parent.isItem && parent.depth == depth {
			index = parent.index + 1
		}
		parent = parent.parent
	}
	if parent != nil && parent.isScalar {
		return parent
	}
	column := len(indentationOf(line))
	for strings.HasPrefix(text, "- ") {
		parent = &field{parent: parent, depth: column + 1, isItem: true, index: index}
		text, column, index = text[2:], column+2, 0
	}
	inItem := parent != nil && parent.isItem
	key, value, isKey := cutKey(text)
	if !isKey {
		if inItem {
			parent.isScalar = true
		}
		return parent
	}
	if inItem && key == "name" {
		parent.name = strings.Trim(value, `"'`)
	}
	return &field{parent: parent, depth: column, name: key, isScalar: value != ""}
}

// cutKey splits "key: value". The key may be quoted, and the value may be missing.
func cutKey(text string) (key, value string, isKey bool) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		value, isKey = strings.CutPrefix(text[len(quoted):], ":")
		return quoted[1 : len(quoted)-1], strings.TrimSpace(value), isKey
	}
	key, value, isKey = strings.Cut(text+" ", ": ")
	return key, strings.TrimSpace(value), isKey
}

// steps returns the parts of the field's path, from the top: ".spec", ".containers", "[web]".
func (f *field) steps() (steps []string) {
	for ; f != nil; f = f.parent {
		switch {
		case !f.isItem:
			steps = append(steps, "."+shorten(f.name, maxStep))
		case f.name != "":
			steps = append(steps, "["+shorten(f.name, maxStep)+"]")
		default:
			steps = append(steps, "["+strconv.Itoa(f.index)+"]")
		}
	}
	slices.Reverse(steps)
	return steps
}

// commonPath returns the path of the deepest field that holds both fields, or "".
func commonPath(first, last *field) string {
	a, b := first.steps(), last.steps()
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return strings.TrimPrefix(strings.Join(a[:shared], ""), ".")
}

func indentationOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " "))] }

// depthOf counts a list's dash as one more space, because a list's items have the same indentation as its key.
func depthOf(text string) int {
	depth := len(indentationOf(text))
	if strings.HasPrefix(text[depth:], "- ") {
		return depth + 1
	}
	return depth
}
