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
	options Decrypter

	sum              hash.Hash
	sumOnlyEncrypted bool
	// commentsLost is set where a rule about comments can no longer be followed.
	commentsLost bool
}

func newWalker(key []byte, meta fields, r rule, options Decrypter) (*walker, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, errDamagedKey
	}
	w := &walker{block: block, meta: meta, rule: r, options: options, sum: sha512.New()}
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
	if w.options.Keys.Placeholders {
		return w.placeholder(at, v), nil
	}
	encrypted := w.rule.selects(at)
	if w.commentsLost && w.rule.byComment {
		encrypted = strings.HasPrefix(text, cipherPrefix)
	}
	isSecret := encrypted && v != nil && v != ""
	if isSecret {
		var err error
		v, err = unseal(w.block, text, at.additionalData())
		if err != nil {
			return nil, fmt.Errorf("%s %w", at, err)
		}
	}
	if encrypted || !w.sumOnlyEncrypted {
		w.sum.Write([]byte(spell(v)))
	}
	if !isSecret || at.namesTheType() {
		return v, nil
	}
	v = w.withDecoy(v)
	if _, isFlag := v.(bool); !isFlag && w.options.OnValue != nil {
		w.options.OnValue(spell(v))
	}
	return v, nil
}

// withDecoy returns the decoy of a value, or the value itself if no decoys are asked for.
func (w *walker) withDecoy(v scalar) scalar {
	maker := w.options.Decoys
	if !maker.IsSet() {
		return v
	}
	switch v := v.(type) {
	case string:
		return maker.Text(v)
	case comment:
		return comment(maker.Text(string(v)))
	case int:
		return maker.Int(v)
	case float64:
		return maker.Float(v)
	case bool:
		return maker.Bool(v)
	case time.Time:
		return maker.Time(v)
	}
	return v
}

// comment returns a comment in the clear. One that will not decrypt is left as
// it is, as SOPS leaves it: YAML parsers differ on which map a comment is in.
// So is one that holds any of lineEnds, after which it would be read as data.
func (w *walker) comment(at place, text, lineEnds string) string {
	if w.options.Keys.Placeholders {
		return ""
	}
	v, _ := unseal(w.block, text, at.additionalData())
	if plain, ok := v.(comment); ok && !strings.ContainsAny(string(plain), lineEnds) {
		return w.options.Decoys.Text(string(plain))
	}
	return text
}

func (w *walker) verify() error {
	if w.options.Keys.Placeholders {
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
