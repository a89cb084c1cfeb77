package sops

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash"
	"strings"
	"time"
)

// ErrMAC means that a file's values are not those that were encrypted.
var ErrMAC = errors.New("fails its SOPS MAC check, so it was changed after it was encrypted; edit it only with sops")

// walker decrypts one file's values, and sums them for the MAC.
type walker struct {
	block   cipher.Block
	meta    fields
	rule    rule
	onValue func(string)
	// onStandIn is set if there is no key.
	onStandIn func(key, standIn string)

	sum              hash.Hash
	sumOnlyEncrypted bool
	// commentsLost is set where a rule about comments can no longer be followed.
	commentsLost bool
}

func newWalker(key []byte, meta fields, r rule, onValue func(string)) (*walker, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, errDamagedKey
	}
	w := &walker{block: block, meta: meta, rule: r, onValue: onValue, sum: sha512.New()}
	w.sumOnlyEncrypted = strings.EqualFold(meta["mac_only_encrypted"], "true")
	if w.sumOnlyEncrypted {
		// This keeps a MAC of one kind from passing for the other.
		seed := sha256.Sum256([]byte("sops"))
		w.sum.Write(seed[:])
	}
	return w, nil
}

// value returns v in the clear. In a list that may turn out to be a comment.
func (w *walker) value(at place, v scalar) (scalar, error) {
	text, _ := v.(string)
	if w.onStandIn != nil {
		return w.standIn(at, v), nil
	}
	encrypted := w.rule.selects(at)
	if w.commentsLost && w.rule.byComment {
		encrypted = strings.HasPrefix(text, cipherPrefix)
	}
	if encrypted && v != nil && v != "" {
		var err error
		v, err = unseal(w.block, text, at.additionalData())
		if err != nil {
			return nil, fmt.Errorf("%s %w", at, err)
		}
		if _, isFlag := v.(bool); !isFlag && w.onValue != nil && !at.namesTheType() {
			w.onValue(spell(v))
		}
	}
	if encrypted || !w.sumOnlyEncrypted {
		w.sum.Write([]byte(spell(v)))
	}
	return v, nil
}

// comment returns a comment in the clear. One that will not decrypt is left as
// it is, as SOPS leaves it: YAML parsers differ on which map a comment is in.
// So is one that holds any of lineEnds, after which it would be read as data.
func (w *walker) comment(at place, text, lineEnds string) string {
	if w.onStandIn != nil {
		return ""
	}
	v, _ := unseal(w.block, text, at.additionalData())
	if plain, ok := v.(comment); ok && !strings.ContainsAny(string(plain), lineEnds) {
		return string(plain)
	}
	return text
}

func (w *walker) verify() error {
	if w.onStandIn != nil {
		return nil
	}
	modified, err := time.Parse(time.RFC3339, w.meta["lastmodified"])
	if err != nil {
		return ErrMAC
	}
	stored, err := unseal(w.block, w.meta["mac"], modified.Format(time.RFC3339))
	if err != nil || subtle.ConstantTimeCompare([]byte(spell(stored)), fmt.Appendf(nil, "%X", w.sum.Sum(nil))) != 1 {
		return ErrMAC
	}
	return nil
}
