package view

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/internal/printable"
)

//go:embed page
var pageFiles embed.FS

// page returns one file that needs no network. The report goes in as JSON, in
// which < is escaped, and the page's policy lets no other script or style run.
func (d document) page() []byte {
	data, _ := json.Marshal(newPageData(d)) // Strings and numbers always encode.
	style := joinPageFiles(".css")
	// The scripts share one scope. At their top level they only declare, so their order does not matter.
	script := "\"use strict\";\n" + joinPageFiles(".js") + "start();\n"
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + policyHash(style) + "; script-src " + policyHash(script)
	return []byte(strings.NewReplacer(
		"{{command}}", d.command,
		"{{policy}}", policy,
		"{{style}}", style,
		"{{script}}", script,
		"{{report}}", string(printable.JSON(data)),
	).Replace(joinPageFiles(".html")))
}

// joinPageFiles returns the page's files that have this extension, in the order of their names.
func joinPageFiles(extension string) string {
	var joined strings.Builder
	files, _ := pageFiles.ReadDir("page") // Embedded files can always be read.
	for _, file := range files {
		if strings.HasSuffix(file.Name(), extension) {
			text, _ := pageFiles.ReadFile("page/" + file.Name())
			joined.Write(text)
		}
	}
	return joined.String()
}

// policyHash allows one inline style or script in a Content-Security-Policy.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
