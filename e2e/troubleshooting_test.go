package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// TestTroubleshootingQuotesRealErrors brings about the mistakes of a new install.
func TestTroubleshootingQuotesRealErrors(t *testing.T) {
	s := startRepoServer(t, nil)
	server := startServe(t, s, "slipway", "SLIPWAY_TIMEOUT=2s")
	repo := newRepo(t, map[string]string{
		"slow/slipway.yaml":   "build: {steps: [sleep 60]}\n",
		"absent/slipway.yaml": "build: {steps: [{command: [my-tool]}]}\n",
	})
	page := readFile(t, filepath.Join(testenv.Root(), "docs/troubleshooting.md"))
	for text, a := range map[string]app{
		"could not find cmp-server plugin with name": {repo: repo, path: "slow", source: sourcePlugin.of(pluginName.text("slipway-v1"))},
		"stopped at the time limit":                  {repo: repo, path: "slow", source: viaSlipway()},
		"is not installed":                           {repo: repo, path: "absent", source: viaSlipway()},
	} {
		_, err := s.manifests(t, a)
		wantError(t, err, text)
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
	t.Run("the install for monorepos", func(t *testing.T) {
		const text = "no files to send"
		for _, err := range requestsWithNoMarker(t) {
			wantError(t, err, text)
		}
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	})
	for _, line := range server.Lines("generate", 2) {
		if line.Error == "" {
			t.Errorf("the sidecar's log does not give the error: %+v", line)
		}
	}
}
