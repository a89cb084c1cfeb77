package testenv

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a rule on 100 generated inputs.
func Property(t *testing.T, rule func(*rapid.T)) {
	t.Helper()
	PropertyN(t, 100, rule)
}

// PropertyN checks a rule on n generated inputs. The seed is fixed, so that a
// run can be repeated. SLIPWAY_TEST_SEED and SLIPWAY_TEST_CHECKS explore further.
// It sets flags of the process, so the test must not be parallel.
func PropertyN(t *testing.T, n int, rule func(*rapid.T)) {
	t.Helper()
	Must(t, flag.Set("rapid.seed", cmp.Or(os.Getenv("SLIPWAY_TEST_SEED"), "1")))
	Must(t, flag.Set("rapid.checks", cmp.Or(os.Getenv("SLIPWAY_TEST_CHECKS"), strconv.Itoa(n))))
	Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, rule)
}

// FirstDifference describes the first line in which two texts differ, or returns "".
func FirstDifference(a, b string) string {
	linesA, linesB := strings.Split(a+"\n", "\n"), strings.Split(b+"\n", "\n")
	for i := range min(len(linesA), len(linesB)) {
		if linesA[i] != linesB[i] {
			return fmt.Sprintf("after\n%.2000s\none text has\n%.2000s\nand the other has\n%.2000s",
				strings.Join(linesA[max(0, i-5):i], "\n"), linesA[i], linesB[i])
		}
	}
	if a != b {
		return "one text is longer"
	}
	return ""
}
