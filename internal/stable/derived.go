package stable

import (
	"crypto"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha3"
	"encoding/binary"
	"math"
	"strconv"

	"filippo.io/keygen"
)

// source takes the place of the random number generator for one call of a function.
type source interface {
	// text returns length characters of an alphabet of ASCII.
	text(alphabet string, length int) string
	// number returns a number below count.
	number(count uint64) uint64
	// shuffle reorders text in place.
	shuffle(text []rune)
	// bytes returns other bytes for each list of labels.
	bytes(length int, labels ...string) []byte
	privateKey(kind keyKind) (crypto.PrivateKey, error)
	bcrypt(password string) (string, error)
}

// keyKind is an algorithm with its key size. Its text is part of the derivation.
type keyKind string

const (
	rsa2048    keyKind = "RSA 2048"
	rsa4096    keyKind = "RSA 4096"
	dsa2048    keyKind = "DSA 2048"
	ecdsaP256  keyKind = "ECDSA P-256"
	ed25519Key keyKind = "Ed25519"
)

// derived is the source of the values that a chart's output gets.
type derived struct {
	key Key
	// throwaway never draws the highest number of a range. The second probe always
	// does, so even a value with two outcomes is sure to differ between the two.
	throwaway bool
}

// stream is SHAKE256 of a key that is derived for the labels.
func (k Key) stream(labels ...string) *sha3.SHAKE {
	key, stream := k.Derive(labels...), sha3.NewSHAKE256()
	_, _ = stream.Write(key[:]) // SHAKE returns no errors.
	return stream
}

func read(stream *sha3.SHAKE, length int) []byte {
	data := make([]byte, length)
	_, _ = stream.Read(data) // SHAKE returns no errors.
	return data
}

// below draws a number without bias, by skipping the draws past the last whole multiple of count.
func below(stream *sha3.SHAKE, count uint64) uint64 {
	for {
		if drawn := binary.BigEndian.Uint64(read(stream, 8)); drawn < math.MaxUint64/count*count {
			return drawn % count
		}
	}
}

func (d derived) below(stream *sha3.SHAKE, count uint64) uint64 {
	if d.throwaway && count > 1 {
		count--
	}
	return below(stream, count)
}

func (d derived) text(alphabet string, length int) string {
	stream := d.key.stream("text", strconv.Itoa(length))
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.below(stream, uint64(len(alphabet)))]
	}
	return string(text)
}

func (d derived) number(count uint64) uint64 {
	return d.below(d.key.stream("number", strconv.FormatUint(count, 10)), count)
}

// shuffle is the Fisher-Yates shuffle.
func (d derived) shuffle(text []rune) {
	stream := d.key.stream("order", strconv.Itoa(len(text)))
	for i := len(text) - 1; i > 0; i-- {
		j := d.below(stream, uint64(i+1))
		text[i], text[j] = text[j], text[i]
	}
}

func (d derived) bytes(length int, labels ...string) []byte {
	return read(d.key.stream(append([]string{"bytes", strconv.Itoa(length)}, labels...)...), length)
}

func (d derived) privateKey(kind keyKind) (crypto.PrivateKey, error) {
	secret := d.key.Derive("private key", string(kind))
	switch kind {
	case rsa2048:
		return keygen.RSA(2048, secret[:])
	case rsa4096:
		return keygen.RSA(4096, secret[:])
	case dsa2048:
		return dsaKey(secret), nil
	case ecdsaP256:
		return keygen.ECDSA(elliptic.P256(), secret[:])
	}
	return ed25519.NewKeyFromSeed(secret[:]), nil
}

func (d derived) bcrypt(password string) (string, error) {
	return bcryptWithSalt(password, d.bytes(bcryptSaltSize, "salt", password))
}
