package textdiff

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

func TestHunksApplyAndAreNoLongerThanGNUDiffs(t *testing.T) {
	testenv.Need(t, "diff", "git")
	dir := t.TempDir()
	changedLines := func(diff string) int { return strings.Count(diff, "\n-") + strings.Count(diff, "\n+") }
	testenv.Property(t, func(rt *rapid.T) {
		// So few different lines make the text repetitive.
		word := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n"})
		lines := rapid.SliceOfN(word, 0, 300).Draw(rt, "lines")
		a := strings.Join(lines, "")
		for i := 0; i < 4 && len(lines) > 0; i++ {
			lines[rapid.IntRange(0, len(lines)-1).Draw(rt, "at")] = strings.Join(rapid.SliceOfN(word, 0, 3).Draw(rt, "edit"), "")
		}
		b := strings.Join(lines, "") + rapid.SampledFrom([]string{"", "end\n"}).Draw(rt, "end")
		ours := Hunks(Lines(a, b))
		testenv.Write(t, dir, map[string]string{"a": a, "b": b, "patch": "--- a/a\n+++ a/a\n" + ours})
		theirs := testenv.Run(t, dir, nil, "diff", "--minimal", "-u", "a", "b").Stdout
		if _, theirs, _ = strings.Cut(theirs, "\n@@"); changedLines(ours) > changedLines(theirs) {
			rt.Fatalf("ours:\n%s\nGNU's:\n%s", ours, theirs)
		}
		if o := testenv.Run(t, dir, nil, "sh", "-c", "git apply --allow-empty --whitespace=nowarn patch && cmp a b"); o.Status != 0 {
			rt.Fatal(fmt.Sprint(o), ours)
		}
	})
}
