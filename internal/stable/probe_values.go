package stable

import (
	"crypto"
	"crypto/ed25519"
	"crypto/sha3"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// probeSide picks one of the two results that each call has in a probe.
type probeSide int

const (
	firstSide probeSide = iota
	secondSide
)

// probeValues is the source for a probe: a render that only shows where results land.
// Its values are public and quick to make. Each call gets values of its own, and the
// two sides differ in every character, so a template cannot cut the difference off.
type probeValues struct {
	call int
	side probeSide
}

func (p probeValues) key() Key { return Key{}.Derive("probe", strconv.Itoa(p.call)) }

// Text in a probe takes its characters from these classes in turn. It is then plain
// text to YAML, and passes a chart's test for a strong password at the first try.
var characterClasses = []string{lowerCase, "123456789", upperCase}

func (p probeValues) text(alphabet string, length int) string {
	classes := slices.DeleteFunc(slices.Clone(characterClasses), func(class string) bool { return !strings.Contains(alphabet, class) })
	stream := p.key().stream("text")
	for {
		sides := drawSides(stream, classes, length)
		if alphabet != digits || differByPrime(sides) {
			return sides[p.side]
		}
	}
}

// drawSides returns two texts that differ in every character. The second starts with the last character of its class.
func drawSides(stream *sha3.SHAKE, classes []string, length int) [2]string {
	first, second := make([]byte, length), make([]byte, length)
	for i := range length {
		class := classes[i%len(classes)]
		size := uint64(len(class))
		at, distance := below(stream, size), 1+below(stream, size-1)
		if i == 0 {
			at, distance = 1, size-2
		}
		first[i], second[i] = class[at], class[(at+distance)%size]
	}
	return [2]string{string(first), string(second)}
}

// differByPrime makes sure that two numbers still differ after mod. It accepts texts that a template cannot read as numbers.
func differByPrime(sides [2]string) bool {
	first, firstErr := strconv.ParseInt(sides[firstSide], 10, 64)
	second, secondErr := strconv.ParseInt(sides[secondSide], 10, 64)
	return firstErr != nil || secondErr != nil || big.NewInt(second-first).ProbablyPrime(0)
}

func (p probeValues) number(count uint64) uint64 { return uint64(p.side) * (count - 1) }

func (p probeValues) shuffle(text []rune) {
	if p.side == firstSide && len(text) > 1 {
		copy(text, slices.Concat(text[1:], text[:1]))
	}
}

func (p probeValues) bytes(length int, labels ...string) []byte {
	data := derived{key: p.key()}.bytes(length, labels...)
	if p.side == secondSide {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	return data
}

// privateKey ignores the kind, as an RSA key takes longer to make than a chart takes to render.
func (p probeValues) privateKey(keyKind) (crypto.PrivateKey, error) {
	return ed25519.NewKeyFromSeed(p.bytes(ed25519.SeedSize, "private key")), nil
}

// bcrypt gives only the form of a hash, as the real function is slow by design.
func (p probeValues) bcrypt(password string) (string, error) {
	return formatBcrypt(p.bytes(bcryptSaltSize, "salt", password), p.bytes(bcryptHashSize, "hash", password)), nil
}
