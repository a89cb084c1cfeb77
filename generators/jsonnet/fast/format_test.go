package fast

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

// modifiers draws the flags, width and precision of a conversion.
func (w *writer) modifiers() string {
	return strings.Join(w.several(3, func() string { return w.pick("#", "0", "0", "-", " ", "+") }), "") +
		w.pick("", "", "1", "5", "12") + w.pick("", "", ".", ".0", ".2", ".17", ".30")
}

func (w *writer) conversion(keyed bool) string {
	code := "%"
	if keyed != w.rarely(15) {
		code += w.pick("(a)", "(a)", "(b)", "()", "(é()")
	}
	switch {
	case w.rarely(12):
		return code + w.pick("", "(", "x", "g", "c", "ld", "*s", ".*f", "3%", "%", "65s", "!")
	case w.rarely(3):
		return code + w.modifiers() + w.pick("s", "d", "f")
	}
	return code + "s"
}

func TestFormat(t *testing.T) {
	for _, shape := range []string{"array", "object", "single"} {
		t.Run(shape, func(t *testing.T) {
			testenv.Property(t, func(t *rapid.T) {
				w := &writer{T: t}
				value := func() string { return w.pick(w.number(), w.value(1)) }
				literal := func() string { return w.pick("", "x", "é😀", "%%", " (a) ") }
				codes := w.several(3, func() string { return literal() + w.conversion(shape == "object") })
				var vals string
				switch shape {
				case "array":
					var items []string
					for range max(0, len(codes)+[]int{0, 0, 0, 0, 0, 0, 1, -1}[w.upTo(7)]) {
						items = append(items, w.watch(value()))
					}
					vals = array(items)
				case "object":
					vals = w.object(value)
				default:
					codes, vals = []string{literal(), w.conversion(false)}, value()
				}
				call := w.pick("(%s) %% (%s)", "std.format(%s, %s)", "std.format(str=%s, vals=%s)")
				agree(t, fmt.Sprintf(call, w.argument(quote(strings.Join(codes, "")+literal())), w.watch(vals)), inOrder)
			})
		})
	}
}

func TestFormatNumbers(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		w := &writer{T: t}
		agree(t, array(w.several(4, func() string {
			return fmt.Sprintf("'%%%s%s' %% %s", w.modifiers(), w.pick("d", "i", "u", "f", "f", "F"), w.number())
		})), inOrder)
	})
}

func TestMod(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		w := &writer{T: t}
		agree(t, fmt.Sprintf("(%s) %% (%s)", w.argument(w.number()), w.argument(w.number())), inOrder)
	})
}

func FuzzFormat(f *testing.F) {
	for _, format := range []string{
		"", "%", "%%", "%s", "%s and %d%%", "%(a)s%(b)08.3f", "%(a", "%(missing)s", "%(a)%", "%-5s|%+ #.0f", "%5.3i", "%*d", "%lx", "%64d%.64f",
	} {
		f.Add(format, "é😀", -1.005)
		f.Add(format, "", 1.7e308)
	}
	f.Fuzz(func(t *testing.T, format, text string, number float64) {
		if math.IsNaN(number) || math.IsInf(number, 0) || len(format) > 200 {
			t.Skip()
		}
		a, b := quote(text), strconv.FormatFloat(number, 'g', -1, 64)
		for _, vals := range []string{a, b, "[]", array([]string{a, b}), fmt.Sprintf("{a: %s, b:: %s, c: error 'forced'}", a, b)} {
			agree(t, fmt.Sprintf("std.format(%s, %s)", quote(format), vals), inOrder)
		}
	})
}
