package review

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/internal/printable"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// page returns one file that needs no network. The report goes in as JSON, in
// which < is escaped, and the page's policy lets no other script or style run.
func (r *Report) page() []byte {
	data, _ := json.Marshal(struct { // Strings and numbers always encode.
		Report
		Totals  string  `json:"totals"`
		Summary []topic `json:"summary"`
	}{r.withoutNulls(), r.totals(), append([]topic{}, r.summary()...)})
	allow := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return []byte(strings.NewReplacer(
		"{{policy}}", "default-src 'none'; style-src "+allow(pageStyle)+"; script-src "+allow(pageScript),
		"{{style}}", pageStyle, "{{script}}", pageScript, "{{report}}", string(printable.JSON(data)),
	).Replace(pageHTML))
}
