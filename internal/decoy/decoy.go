// Package decoy makes values to render in place of secrets. Whatever differs between a
// render with the secrets and a render with decoys came from a secret.
package decoy

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Maker makes decoys. It is plain data, and its zero value leaves every value as it is.
// Equal secrets get equal decoys, so a template that compares two secrets takes the same branch.
type Maker struct {
	Style Style
	// Seed must be unknown to the branch under review, or a template could tell a secret from its decoy.
	Seed [32]byte
}

// Style says how much of a secret's form its decoy keeps.
type Style int

// The styles.
const (
	None Style = iota
	// SameShape changes every letter and digit. It keeps lengths, punctuation and booleans, so most templates accept the decoy.
	SameShape
	// OtherShape also changes lengths, punctuation and booleans.
	OtherShape
)

// IsSet reports whether the Maker replaces values.
func (m Maker) IsSet() bool { return m.Style != None }

// Text returns the decoy of a string. Text in base64 gets a decoy that is also text in base64.
func (m Maker) Text(secret string) string {
	if !m.IsSet() || secret == "" {
		return secret
	}
	if decoded, err := base64.StdEncoding.Strict().DecodeString(secret); err == nil && isText(decoded) {
		return base64.StdEncoding.EncodeToString([]byte(m.scramble(string(decoded))))
	}
	return m.scramble(secret)
}

func isText(data []byte) bool {
	isControl := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return len(data) > 0 && utf8.Valid(data) && !strings.ContainsFunc(string(data), isControl)
}

// Number returns the decoy of a number in decimal. The decoy starts with no zero.
func (m Maker) Number(secret string) string {
	if !m.IsSet() {
		return secret
	}
	random := m.randomFor(secret)
	digits := []byte(secret)
	choices := "12345678" // A larger first digit could overflow an integer.
	for i, c := range digits {
		if c == 'e' || c == 'E' {
			break
		}
		if c >= '0' && c <= '9' {
			digits[i] = another(random, choices, c)
			choices = "123456789" // A fraction would lose a last zero.
		}
	}
	return string(digits)
}

// Int is Number for an int.
func (m Maker) Int(secret int) int {
	n, _ := strconv.Atoi(m.Number(strconv.Itoa(secret))) // It has as many digits as the secret.
	return n
}

// Float is Number for a float64.
func (m Maker) Float(secret float64) float64 {
	n, _ := strconv.ParseFloat(m.Number(strconv.FormatFloat(secret, 'f', -1, 64)), 64) // An overflow gives infinity, which differs too.
	return n
}

// Bool returns the decoy of a boolean.
func (m Maker) Bool(secret bool) bool { return secret != (m.Style == OtherShape) }

// Time returns the decoy of a time, in which every part of the date and the clock differs.
func (m Maker) Time(secret time.Time) time.Time {
	if !m.IsSet() {
		return secret
	}
	random := m.randomFor(secret.String())
	other := func(part, count int) int { return (part + 1 + random.IntN(count-1)) % count }
	return time.Date(2000+other(secret.Year()%100, 100), time.Month(1+other(int(secret.Month())-1, 12)), 1+other((secret.Day()-1)%28, 28),
		other(secret.Hour(), 24), other(secret.Minute(), 60), other(secret.Second(), 60), 0, time.UTC)
}

// alphabets are the classes within which a character is replaced. Hexadecimal text stays hexadecimal.
var alphabets = []string{"0123456789", "abcdef", "ABCDEF", otherLetters, "GHIJKLMNOPQRSTUVWXYZ"}

const otherLetters = "ghijklmnopqrstuvwxyz"

func (m Maker) scramble(secret string) string {
	random := m.randomFor(secret)
	isWordy := strings.ContainsFunc(secret, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	keepsPunctuation := m.Style == SameShape && isWordy
	var decoy []byte
	if m.Style == OtherShape {
		decoy = append(decoy, another(random, otherLetters, secret[0]|' '))
	}
	for _, c := range []byte(secret) {
		alphabet := alphabetOf(c)
		switch {
		case alphabet != "":
			c = another(random, alphabet, c)
		case c >= utf8.RuneSelf || !keepsPunctuation && c != '\n':
			c = another(random, otherLetters, c)
		}
		decoy = append(decoy, c)
	}
	return string(decoy)
}

func alphabetOf(c byte) string {
	for _, alphabet := range alphabets {
		if strings.IndexByte(alphabet, c) >= 0 {
			return alphabet
		}
	}
	return ""
}

// another picks any of the choices but c.
func another(random *rand.Rand, choices string, c byte) byte {
	choices = strings.Replace(choices, string(rune(c)), "", 1)
	return choices[random.IntN(len(choices))]
}

func (m Maker) randomFor(secret string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(append(m.Seed[:], secret...))))
}
