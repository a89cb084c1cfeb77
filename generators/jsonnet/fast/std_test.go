package fast

import (
	"fmt"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

func property(t *testing.T, forcing order, program func(w *writer) string) {
	t.Helper()
	testenv.Property(t, func(t *rapid.T) {
		w := &writer{T: t, sameErrors: forcing == anyOrder}
		agree(t, w.use(program(w)), forcing)
	})
}

func TestSlice(t *testing.T) {
	for _, kind := range []string{"string", "array"} {
		t.Run(kind, func(t *testing.T) {
			property(t, inOrder, func(w *writer) string {
				whole := w.text(8)
				if kind == "array" {
					whole = array(w.several(8, func() string { return w.watch(w.number()) }))
				}
				return fmt.Sprintf("std.slice(%s, %s, %s, %s)", w.argument(whole),
					w.argument(w.pick("null", "0", "1", "2", "-3", "-20", "20", "0.5")),
					w.argument(w.pick("null", "null", "0", "3", "6", "-1", "-20", "1e30", "2.5")),
					// Not any number: a tiny step makes the original overflow Go's stack.
					w.watch(w.pick("null", "null", "null", "1", "1", "2", "3", "1e30", "0", "-1", "1.5", "'1'")))
			})
		})
	}
}

func TestText(t *testing.T) {
	property(t, inOrder, func(w *writer) string {
		text := w.argument(w.text(20))
		return w.pick("std.asciiLower("+text+")", "std.asciiUpper("+text+")", "std.findSubstr("+w.argument(w.text(2))+", "+text+")")
	})
}

func TestFlattenArrays(t *testing.T) {
	property(t, inOrder, func(w *writer) string {
		parts := w.several(4, func() string {
			return w.argument(array(w.several(2, func() string { return w.watch(w.number()) })))
		})
		return "std.flattenArrays(" + w.argument(array(parts)+" + std.makeArray("+w.pick("1", "65", "65")+", function(n) [n])") + ")"
	})
}

// members returns a way to write a set's element for a key, and the keyF argument that reads it.
func (w *writer) members() (member func(key int) string, keyF string) {
	if w.rarely(2) {
		return func(key int) string { return w.argument(strconv.Itoa(key)) }, ""
	}
	return func(key int) string {
		return w.watch(fmt.Sprintf("{key: %s, from: %s}", w.argument(strconv.Itoa(key)), w.watch(strconv.Itoa(w.marks))))
	}, ", keyF=" + w.watch("function(e) if std.isObject(e) then e.key else e")
}

func TestUniq(t *testing.T) {
	property(t, inOrder, func(w *writer) string {
		member, keyF := w.members()
		items := w.several(6, func() string { return member(w.upTo(2)) })
		return w.pick("std.uniq(", "std.uniq(", "std.set(") + w.argument(array(items)) + keyF + ")"
	})
}

func TestSetOperations(t *testing.T) {
	for _, function := range []string{"setUnion", "setInter", "setDiff"} {
		t.Run(function, func(t *testing.T) {
			property(t, anyOrder, func(w *writer) string {
				member, keyF := w.members()
				// The tails make the sets long enough; only one is ever walked far.
				set := func(tail string) string {
					key := 0
					return w.argument(array(w.several(4, func() string {
						key += w.upTo(3) - w.upTo(1)
						return member(key)
					})) + tail)
				}
				a, b := set(" + std.range(20, 84)"), set(w.pick("", " + std.range(83, 150)", " + std.range(20, 84)"))
				if w.rarely(2) {
					a, b = b, a
				}
				return fmt.Sprintf("std.%s(%s, %s%s)", function, a, b, keyF)
			})
		})
	}
}

func TestMergePatch(t *testing.T) {
	property(t, anyOrder, func(w *writer) string {
		tree := func() string {
			return w.argument(w.object(func() string { return w.pick("null", w.value(1), w.value(1)) }))
		}
		return fmt.Sprintf(w.pick("%s", "%s", "%s.a", "std.objectFieldsAll(%s)", "({a:: 0} + %s)"), "std.mergePatch("+tree()+", "+tree()+")")
	})
}

func TestPrune(t *testing.T) {
	property(t, inOrder, func(w *writer) string {
		return "std.prune(" + w.argument(w.pick(w.value(2), array([]string{w.value(2), "[[null], {a: {}}]"}))) + ")"
	})
}
