package testenv

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a rule on generated input. The seed is fixed, so that a run
// can be repeated; -rapid.seed and -rapid.checks explore further.
func Property(t *testing.T, rule func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Must(t, flag.Set("rapid.seed", "1"))
	}
	Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, rule)
}
