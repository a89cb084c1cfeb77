package view

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/review/diff"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// diffPage returns one file that needs no network. The report goes in as JSON, in
// which < is escaped, and the page's policy lets no other script or style run.
func diffPage(r *diff.Report) []byte {
	data, _ := json.Marshal(struct { // Strings and numbers always encode.
		diff.Report
		Totals  string  `json:"totals"`
		Summary []topic `json:"summary"`
	}{*r, totals(r), summary(r)})
	return []byte(strings.NewReplacer(
		"{{policy}}", "default-src 'none'; style-src "+policyHash(pageStyle)+"; script-src "+policyHash(pageScript),
		"{{style}}", pageStyle,
		"{{script}}", pageScript,
		"{{report}}", string(printable.JSON(data)),
	).Replace(pageHTML))
}

// policyHash allows one inline style or script in a Content-Security-Policy.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
