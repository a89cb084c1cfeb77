package fleet

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/render"
)

// Placeholders returns the placeholder of each value that was left encrypted, by "FILE: KEY".
// A placeholder is derived from the ciphertext, so it is no secret.
func (a *App) Placeholders() map[string]string {
	all := map[string]string{}
	for _, result := range a.node.output.results {
		maps.Copy(all, result.StandIns)
	}
	return all
}

// UsesPlaceholder reports whether any object holds one of the app's Placeholders, as it is or in base64.
func (o Output) UsesPlaceholder(placeholder string) bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(placeholder))
	return slices.ContainsFunc(o.manifests, func(m render.Manifest) bool {
		return strings.Contains(m.JSON, placeholder) || strings.Contains(m.JSON, encoded)
	})
}
