// Package mask hides secrets in objects and messages. It finds a secret by its effect: it is given what was rendered
// with the secrets and what was rendered with decoys, and it keeps only what both have. It does no I/O.
//
// A hidden part is replaced by a fingerprint: a keyed hash, which shows whether the part has changed and
// nothing else. Display turns each fingerprint into a mark.
package mask

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/manifest"
)

// Reason says why a part is not shown.
type Reason byte

// The reasons.
const (
	Secret Reason = 's'
	// Placeholder means that the part depends on a value that was left encrypted.
	Placeholder Reason = 'p'
)

// The marks that are shown in place of fingerprints.
const (
	Hidden  = "(hidden)"
	Unknown = "(unknown)"
)

// A fingerprint is a letter or a digit, a tag, a Reason and a keyed hash. The tag and the key are random
// for each process, so no input can imitate a fingerprint, and no fingerprint reveals its secret.
var (
	tag     = sync.OnceValue(rand.Text)
	key     = sync.OnceValue(rand.Text)
	pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[h0]` + tag() + `[sp][0-9a-f]{32}`) })
)

// Fingerprint replaces text. It starts with a letter, so YAML needs no quotes for it.
func (r Reason) Fingerprint(text string) string {
	mac := hmac.New(sha256.New, []byte(key()))
	mac.Write([]byte(text))
	return fmt.Sprintf("h%s%c%.16x", tag(), r, mac.Sum(nil))
}

// fingerprintOf replaces a whole value. The number 1 and the string "1" get different fingerprints.
func (r Reason) fingerprintOf(v manifest.Value) string {
	if text, isText := v.(string); isText {
		return r.Fingerprint(text)
	}
	return r.Fingerprint("\x00" + jsonOf(v))
}

func jsonOf(v manifest.Value) string { return string(manifest.AppendJSON(nil, v)) }

// Display replaces each fingerprint in text by Hidden or Unknown.
func Display(text string) string { return Replace(text, Hidden, Unknown) }

// Replace replaces each fingerprint in text by one of two marks, according to its Reason.
func Replace(text, secret, placeholder string) string {
	if !Has(text) {
		return text
	}
	return pattern().ReplaceAllStringFunc(text, func(fingerprint string) string {
		if IsUnknown(fingerprint) {
			return placeholder
		}
		return secret
	})
}

// Has reports whether text holds a fingerprint.
func Has(text string) bool { return strings.Contains(text, tag()) }

// IsUnknown reports whether a part of text depends on a value that was left encrypted.
func IsUnknown(text string) bool { return strings.Contains(text, tag()+string(Placeholder)) }
