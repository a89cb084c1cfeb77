package fleet

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden is what is shown in place of a secret.
const Hidden = "(hidden)"

// A fingerprint is a letter or a digit, a tag, a rank and a keyed hash. The tag and the key are random
// for each process, so no input can imitate a fingerprint, and no fingerprint reveals its secret.
var (
	fingerprintTag     = sync.OnceValue(rand.Text)
	fingerprintKey     = sync.OnceValue(rand.Text)
	fingerprintPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[h0]` + fingerprintTag() + `[0-9a-f]{40}`) })
)

// fingerprint replaces a secret in text. It starts with a letter, so YAML needs no quotes for it.
// The rank sorts a map's hidden keys in the same order on every run, which the hash would not.
func (s *secrets) fingerprint(secret string) string {
	rank := 0
	if s != nil {
		rank, _ = slices.BinarySearch(s.sortedLines, secret)
	}
	mac := hmac.New(sha256.New, []byte(fingerprintKey()))
	mac.Write([]byte(secret))
	return fmt.Sprintf("h%s%08x%.16x", fingerprintTag(), rank, mac.Sum(nil))
}

// quotedFingerprint replaces a whole value of a Secret. It starts with a digit, so YAML shows it in quotes.
func (s *secrets) quotedFingerprint(secret string) string { return "0" + s.fingerprint(secret)[1:] }

// Display replaces each fingerprint in text by Hidden.
func Display(text string) string { return DisplayAs(text, Hidden) }

// DisplayAs replaces each fingerprint in text by a mark.
func DisplayAs(text, mark string) string {
	if !strings.Contains(text, fingerprintTag()) {
		return text
	}
	return fingerprintPattern().ReplaceAllLiteralString(text, mark)
}
