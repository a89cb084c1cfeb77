package testenv

import (
	"cmp"
	"flag"
	"os"
	"strconv"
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
