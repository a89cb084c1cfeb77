package fast

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// writer draws Jsonnet expressions.
type writer struct {
	*rapid.T
	marks int
	// sameErrors makes every error alike, for when the order of forcing is open.
	sameErrors bool
}

// upTo draws evenly from 0 to n, where rapid would favour the ends.
func (w *writer) upTo(n int) int {
	bits := 0
	for range 10 {
		bits *= 2
		if rapid.Bool().Draw(w.T, "bit") {
			bits++
		}
	}
	return bits % (n + 1)
}

func (w *writer) rarely(oneIn int) bool { return w.upTo(oneIn-1) == oneIn-1 }

func (w *writer) pick(options ...string) string { return options[w.upTo(len(options)-1)] }

func (w *writer) several(most int, item func() string) []string {
	items := make([]string, w.upTo(most))
	for i := range items {
		items[i] = item()
	}
	return items
}

// watch makes forcing an expression visible: it is traced, deep or an error.
func (w *writer) watch(code string) string {
	w.marks++
	switch {
	case w.rarely(25):
		if w.sameErrors {
			return "(error 'forced')"
		}
		return fmt.Sprintf("(error 'forced %d')", w.marks)
	case w.rarely(6):
		return "deep(" + code + ")"
	case w.rarely(3):
		return code
	}
	return fmt.Sprintf("std.trace('%d', %s)", w.marks, code)
}

// argument is usually the given one, and sometimes of any type.
func (w *writer) argument(code string) string {
	if w.rarely(12) {
		code = w.value(1)
	}
	return w.watch(code)
}

func (w *writer) text(most int) string {
	return quote(strings.Join(w.several(most, func() string {
		return w.pick("a", "a", "b", "z", "A", "Z", "@", "[", "`", "{", "é", "É", "😀", "%", "\n", "\x00")
	}), ""))
}

func (w *writer) number() string {
	if w.rarely(3) {
		return strconv.FormatFloat(rapid.Float64Range(-1e22, 1e22).Draw(w.T, "number"), 'g', -1, 64)
	}
	return w.pick("0", "-0", "1", "-1", "-0.5", "0.5", "2.5", "1.005", "99.9999999", "-42.75", "1e21", "9007199254740993", "1e-7", "1e303")
}

func (w *writer) value(depth int) string {
	switch kind := w.upTo(3 + 3*min(depth, 1)); kind {
	case 0:
		return w.pick("null", "null", "true", "[]", "{}", "(function(x) x)")
	case 1, 2:
		return w.number()
	case 3:
		return w.text(3)
	case 4:
		return array(w.several(3, func() string { return w.watch(w.value(depth - 1)) }))
	}
	return w.object(func() string { return w.value(depth - 1) })
}

// object has hidden, missing and inherited fields, and sometimes an assertion.
func (w *writer) object(value func() string) string {
	var fields []string
	for _, key := range []string{"a", "b", "", "é("} {
		if !w.rarely(5) {
			fields = append(fields, quote(key)+w.pick(": ", ": ", ":: ", "::: ")+w.watch(value()))
		}
	}
	if w.rarely(8) {
		fields = append(fields, "assert "+w.watch("true"))
	}
	return w.pick("({", "({", "({a:: 1, c: self.a} + {") + strings.Join(fields, ", ") + "})"
}

// use consumes none, part or all of a result.
func (w *writer) use(code string) string {
	return fmt.Sprintf(w.pick("%s", "%s", "%s", "std.type(%s)", "std.length(%s)"), code)
}

func array(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
