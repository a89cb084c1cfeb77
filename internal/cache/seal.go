package cache

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/crypto/chacha20poly1305"
)

// sealer encrypts and authenticates entries, so that other clients of a shared store can neither read nor forge them.
type sealer struct {
	aead    cipher.AEAD
	nameKey []byte
}

func newSealer(secret []byte) (sealer, error) {
	keys, err := hkdf.Key(sha256.New, secret, nil, "slipway shared cache 1", 2*chacha20poly1305.KeySize)
	if err != nil {
		return sealer{}, err
	}
	aead, err := chacha20poly1305.NewX(keys[:chacha20poly1305.KeySize])
	return sealer{aead, keys[chacha20poly1305.KeySize:]}, err
}

// hide returns a keyed hash of text, from which nobody can guess an app or its settings.
func (s sealer) hide(text string) string {
	mac := hmac.New(sha256.New, s.nameKey)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// seal compresses and encrypts data, so that it opens only under the same name.
// The expiry is encrypted with the data, so that nobody can restore an old entry later.
func (s sealer) seal(name string, data []byte, lifetime time.Duration) []byte {
	plain := binary.BigEndian.AppendUint64(s2.Encode(nil, data), uint64(time.Now().Add(lifetime).Unix()))
	nonce := make([]byte, s.aead.NonceSize())
	_, _ = rand.Read(nonce) // It never fails.
	return s.aead.Seal(nonce, nonce, plain, []byte(name))
}

var errForged = errors.New("an entry was not sealed with this key")

// open returns what seal was given for the name, or nil if it has expired or is not admitted.
func (s sealer) open(name string, sealed []byte, admit Admit) ([]byte, error) {
	if len(sealed) < s.aead.NonceSize() {
		return nil, errForged
	}
	nonce, text := sealed[:s.aead.NonceSize()], sealed[s.aead.NonceSize():]
	plain, err := s.aead.Open(text[:0], nonce, text, []byte(name))
	if err != nil {
		return nil, errForged
	}
	packed, expiry := plain[:len(plain)-8], binary.BigEndian.Uint64(plain[len(plain)-8:])
	size, err := s2.DecodedLen(packed)
	if err != nil || uint64(time.Now().Unix()) > expiry || admit.refuses(int64(size)) {
		return nil, err
	}
	return s2.Decode(make([]byte, size), packed)
}
