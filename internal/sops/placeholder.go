package sops

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Placeholder describes a value that was left encrypted. It is derived from the ciphertext, so it is no secret.
type Placeholder struct {
	// Key is the value's dotted path in its file. The items of a list share a Key.
	Key string
	// Word changes with the ciphertext. For a string, it is also the text that takes the value's place.
	Word     string
	IsString bool
}

// IsPartOfIdentity reports whether the value says which object a manifest is, or which patches select the object.
func (p Placeholder) IsPartOfIdentity() bool {
	return p.Key == "apiVersion" || p.Key == "kind" || strings.HasPrefix(p.Key, "metadata.")
}

// placeholderPrefix starts each placeholder for a string.
const placeholderPrefix = "standin"

// placeholderText also matches the prefix in base64, as it is under a Secret's data.
var placeholderText = regexp.MustCompile(placeholderPrefix + `[0-9a-f]{9}|c3RhbmRpb[jm]`)

// PlaceholderWord returns the placeholder for a string, given a text that changes whenever the string may have changed.
func PlaceholderWord(source string) string {
	sum := sha256.Sum256([]byte(source))
	return fmt.Sprintf("%s%.9s", placeholderPrefix, hex.EncodeToString(sum[:]))
}

// HasPlaceholder reports whether text holds the placeholder for a string.
func HasPlaceholder(text string) bool { return placeholderText.MatchString(text) }

// namesTheType reports whether the value is an object's apiVersion or kind, which is no secret.
func (p place) namesTheType() bool { return p.String() == "apiVersion" || p.String() == "kind" }

// placeholder returns a value of the type that v had before it was encrypted, or v if it is not encrypted.
// A string or a number changes with the ciphertext.
func (w *walker) placeholder(at place, v scalar) scalar {
	text, _ := v.(string)
	if !strings.HasPrefix(text, cipherPrefix) {
		return v
	}
	kind := text[strings.LastIndexByte(text, ':')+1:]
	if kind == "comment]" {
		return comment("")
	}
	sum := sha256.Sum256([]byte(text))
	word := PlaceholderWord(text)
	number := 1 + int(binary.BigEndian.Uint16(sum[:]))%30000
	w.options.OnPlaceholder(Placeholder{Key: at.String(), Word: word, IsString: kind == "str]" || kind == "bytes]"})
	switch {
	case at.namesTheType():
		// A manifest that is encrypted whole is nearly always a Secret.
		return map[string]string{"apiVersion": "v1", "kind": "Secret"}[at.String()]
	case kind == "int]" || slices.Contains(w.options.AsNumbers, word):
		v = number
	case kind == "float]":
		v = float64(number) + 0.5
	case kind == "bool]":
		v = true
	case kind == "time]":
		v = time.Unix(int64(number), 0).UTC()
	case len(at.keys) == 2 && at.keys[0] == "data":
		v = base64.StdEncoding.EncodeToString([]byte(word))
	default:
		v = word
	}
	return w.withDecoy(v)
}
