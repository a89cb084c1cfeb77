package sops

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// standInPrefix starts each stand-in for a string. Encoded, it starts one under a Secret's data.
const standInPrefix = "standin"

var standInText = regexp.MustCompile(standInPrefix + `[0-9a-f]{9}|c3RhbmRpb[jm]`)

// HasStandIn reports whether text holds the stand-in for a string.
func HasStandIn(text string) bool { return standInText.MatchString(text) }

// namesTheType reports whether the value is an object's apiVersion or kind, which is no secret.
func (p place) namesTheType() bool { return p.String() == "apiVersion" || p.String() == "kind" }

// standIn returns a value of the type that v had before it was encrypted, or v if it is not encrypted.
// A string or a number changes with the ciphertext.
func (w *walker) standIn(at place, v scalar) scalar {
	text, _ := v.(string)
	if !strings.HasPrefix(text, cipherPrefix) {
		return v
	}
	kind := text[strings.LastIndexByte(text, ':')+1:]
	if kind == "comment]" {
		return comment("")
	}
	sum := sha256.Sum256([]byte(text))
	word, number := fmt.Sprintf("%s%.9s", standInPrefix, hex.EncodeToString(sum[:])), 1+int(binary.BigEndian.Uint16(sum[:]))%30000
	w.onStandIn(at.String(), word)
	switch {
	case kind == "int]":
		return number
	case kind == "float]":
		return float64(number) + 0.5
	case kind == "bool]":
		return true
	case kind == "time]":
		return time.Unix(int64(number), 0).UTC()
	case at.namesTheType():
		// A manifest that is encrypted whole is nearly always a Secret.
		return map[string]string{"apiVersion": "v1", "kind": "Secret"}[at.String()]
	case len(at.keys) == 2 && at.keys[0] == "data":
		return base64.StdEncoding.EncodeToString([]byte(word))
	}
	return word
}
