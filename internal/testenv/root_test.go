package testenv_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// `go test` reuses a result while the files in the test's log are unchanged. This
// test runs itself with such a log.
func TestCachedResultsFollowTheCheckout(t *testing.T) {
	const inner = "SLIPWAY_TEST_INNER"
	root := testenv.Root()
	if os.Getenv(inner) != "" {
		return
	}
	log := filepath.Join(t.TempDir(), "log")
	testenv.Output(t, ".", []string{inner + "=true"}, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.testlogfile="+log)
	inputs, err := os.ReadFile(log)
	testenv.Must(t, err)
	for _, name := range []string{"cmd/slipway/main.go", "go.mod", "internal/review/view/page/start.js",
		"testdata/examples/helm/values.yaml"} {
		if !strings.Contains(string(inputs), "stat "+filepath.Join(root, name)+"\n") {
			t.Errorf("a change to %s would leave cached results in use", name)
		}
	}
}
