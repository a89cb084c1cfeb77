package stable

import (
	"crypto"
	"crypto/ed25519"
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
	text := make([]byte, length)
	for i := range text {
		class := classes[i%len(classes)]
		size := uint64(len(class))
		first, distance := below(stream, size), 1+below(stream, size-1)
		if i == 0 {
			first, distance = 0, size-1
		}
		text[i] = class[(first+uint64(p.side)*distance)%size]
	}
	return string(text)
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
