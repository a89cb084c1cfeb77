package textdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

func text(count int, line func(i int) int) string {
	var out strings.Builder
	for i := range count {
		out.WriteString(strconv.Itoa(line(i)) + "\n")
	}
	return out.String()
}

// hardCase is a pair of texts on which a plain search is slow. Changed is the most lines that may be marked.
type hardCase struct {
	name          string
	before, after string
	changed       int
}

func hardCases(count int) []hardCase {
	random := rand.New(rand.NewPCG(1, 1))
	ascending := text(count, func(i int) int { return i })
	everyNth := func(n int, usual, other func(int) int) string {
		return text(count, func(i int) int {
			if i%n == 0 {
				return other(i)
			}
			return usual(i)
		})
	}
	same, fresh, zero := func(i int) int { return i }, func(i int) int { return -1 - i }, func(int) int { return 0 }
	coin := func(int) int { return random.IntN(2) }
	return []hardCase{
		{"all changed", ascending, text(count, fresh), 2 * count},
		{"every second changed", ascending, everyNth(2, same, fresh), count},
		{"few changed", ascending, everyNth(count/10, same, fresh), 20},
		{"neighbours swapped", ascending, text(count, func(i int) int { return i ^ 1 }), count + count/50},
		{"reversed", ascending, text(count, func(i int) int { return count - 1 - i }), 2 * count},
		{"one line repeated", text(count, zero), everyNth(10, zero, fresh), count / 5},
		{"runs of one line", everyNth(100, zero, func(int) int { return 1 }), everyNth(101, zero, func(int) int { return 1 }), count / 20},
		{"two lines at random", text(count, coin), text(count, coin), count / 2},
	}
}

// rebuild returns both texts, and how many lines are marked.
func rebuild(lines []Line) (before, after string, changed int) {
	var old, now strings.Builder
	for _, line := range lines {
		if line.Op != Add {
			old.WriteString(line.Text)
		}
		if line.Op != Remove {
			now.WriteString(line.Text)
		}
		if line.Op != Keep {
			changed++
		}
	}
	return old.String(), now.String(), changed
}

func (c hardCase) check(t *testing.T) {
	before, after, changed := rebuild(Lines(c.before, c.after))
	if before != c.before || after != c.after {
		t.Errorf("%s: the lines do not give the texts", c.name)
	}
	if changed > c.changed {
		t.Errorf("%s: %d lines are marked, want at most %d", c.name, changed, c.changed)
	}
}

func TestHardCases(t *testing.T) {
	for _, c := range hardCases(70_000) {
		c.check(t)
	}
}

func TestMoreDistinctLinesThanThereAreRunes(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out texts of a million lines")
	}
	lines := text(1_200_000, func(i int) int { return i })
	hardCase{"first and last", "a\n" + lines + "b\n", "b\n" + lines + "a\n", 4}.check(t)
}

func TestBothTextsCanBeRebuilt(t *testing.T) {
	testenv.PropertyN(t, 25, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		distinct := rapid.SampledFrom([]int{1, 3, 50, 5000, 1 << 30}).Draw(rt, "distinct")
		draw := func(side string) string {
			count := rapid.SampledFrom([]int{0, 1, 30, maxEdits, 2 * maxEdits}).Draw(rt, side)
			end := rapid.SampledFrom([]string{"", "no newline", "\xff\n"}).Draw(rt, "end")
			return text(count, func(int) int { return random.IntN(distinct) }) + end
		}
		a, b := draw("before"), draw("after")
		lines := Lines(a, b)
		if before, after, _ := rebuild(lines); before != a || after != b {
			rt.Fatal("the lines do not give the texts")
		}
		if !slices.Equal(lines, Lines(a, b)) {
			rt.Fatal("a second run gives other lines")
		}
	})
}

func BenchmarkHardCases(b *testing.B) {
	for _, count := range []int{50_000, 500_000} {
		for _, c := range hardCases(count) {
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					Lines(c.before, c.after)
				}
			})
		}
	}
}
