// Package stable replaces Helm's random functions by functions of a secret key, so that
// a chart gives the same passwords, keys and certificates on every render.
//
// Each call's result comes from the release's key and from the call's place: the field of
// the output in which the result lands. A template's name and the order of calls play no
// part, so a result survives an upgrade of the chart.
//
// To find the places, the chart is first rendered in probes: executions with public values, of
// which each call has two, called its first side and its second side.
//
// The derivation is a stored format, as its results are the passwords of running databases.
// Nothing here may change a result that known_test.go pins, or the rules that choose a place.
package stable

import (
	"bytes"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"unicode"

	"github.com/slipway/slipway/internal/manifest"
)

// MinSeed is the least number of bytes in a seed.
const MinSeed = 32

// Key is a secret from which other keys and values are derived.
type Key [sha256.Size]byte

// ParseSeed turns the content of a seed file into the key that all others come from.
// In a seed that is text, white space and the encoding do not count, so an editor cannot change the seed.
func ParseSeed(content []byte) (Key, error) {
	text := bytes.Join(bytes.Fields(manifest.Clean(content)), nil)
	isBinary := func(r rune) bool { return r == unicode.ReplacementChar || unicode.IsControl(r) }
	if !bytes.ContainsFunc(text, isBinary) {
		content = text
	}
	if len(content) < MinSeed {
		return Key{}, fmt.Errorf("holds %d bytes, and needs at least %d random ones", len(content), MinSeed)
	}
	key, err := hkdf.Extract(sha256.New, content, []byte("slipway stable values, version 1"))
	if err != nil {
		return Key{}, err
	}
	return Key(key), nil
}

// ForApp returns the key of one app, given the seed's key. The result reveals nothing about any other app's key.
func (k Key) ForApp(project, app, salt string) Key { return k.Derive("app", project, app, salt) }

// Derive is HKDF-Expand. Each label is preceded by its length, so no two lists of labels give the same input.
func (k Key) Derive(labels ...string) Key {
	var info []byte
	for _, label := range labels {
		info = binary.BigEndian.AppendUint32(info, uint32(len(label)))
		info = append(info, label...)
	}
	derived, err := hkdf.Expand(sha256.New, k[:], string(info), len(k))
	if err != nil {
		panic(err) // Only a length can be refused, and the lengths are constants.
	}
	return Key(derived)
}
