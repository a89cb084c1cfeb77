// Package sops reads files that SOPS has encrypted. SOPS's own library
// takes no key argument, and calls whichever key service a file names.
//
// No error of this package holds a decrypted value or a key.
package sops

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/decoy"
	"github.com/slipway/slipway/internal/manifest"
)

// Decrypter decrypts the files of one render. It is safe for concurrent use.
type Decrypter struct {
	Keys *Keyring
	// OnValue, if set, is told of each decrypted string and number.
	OnValue func(string)
	// Decoys, if set, replaces each decrypted value, comment and placeholder.
	Decoys decoy.Maker
	// OnPlaceholder is told of each value that is left encrypted. It must be set if Keys.Placeholders is.
	OnPlaceholder func(Placeholder)
	// AsNumbers holds the Word of each placeholder that is to be a number, though its value is a string.
	AsNumbers []string
}

// Decrypt returns what `sops decrypt` prints for a file, and verifies its MAC.
// A document that an operator decrypts in the cluster is left as it is.
func (d Decrypter) Decrypt(data []byte, format Format) ([]byte, error) {
	// In these formats SOPS can take a CR or a byte order mark for part of a value
	// or a key. If an editor or Git added them later, the file only opens without.
	cleaned := manifest.Clean(data)
	if (format == Dotenv || format == INI) && !bytes.Equal(cleaned, data) {
		if plain, err := d.decrypt(data, format); err == nil {
			return plain, nil
		}
	}
	plain, err := d.decrypt(cleaned, format)
	if err == nil {
		return plain, nil
	}
	// A parser's error would not name the encoding as the cause.
	if cause := manifest.RefuseNUL("the file", cleaned); cause != nil {
		return nil, cause
	}
	return nil, err
}

func (d Decrypter) decrypt(data []byte, format Format) ([]byte, error) {
	f, err := parse(data, format)
	if err != nil {
		return nil, err
	}
	w, err := d.open(f)
	if err != nil {
		return nil, err
	}
	plain, err := f.decrypt(w)
	if err != nil {
		return nil, err
	}
	if err := w.verify(); err != nil {
		return nil, err
	}
	return plain, nil
}

// DecryptObject returns a decrypted copy of a parsed document. It cannot verify
// the MAC, which depends on the order of the keys; each value is still
// authenticated, together with its path.
func (d Decrypter) DecryptObject(object manifest.Map) (manifest.Map, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	f, err := parse(text, JSON)
	if err != nil {
		return nil, err
	}
	w, err := d.open(f)
	if err != nil {
		return nil, err
	}
	w.commentsLost = true
	text, err = f.decrypt(w)
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Parser{}.Documents("the decrypted object", text)
	if err != nil {
		return nil, err
	}
	plain, _ := docs[0].(manifest.Map)
	return plain, nil
}

// file is an encrypted file in one of the formats.
type file interface {
	metadata() fields
	// decrypt hands w every value and comment in order, and writes out what it returns.
	decrypt(w *walker) ([]byte, error)
}

func parse(text []byte, format Format) (file, error) {
	switch format {
	case YAML:
		return parseYAML(text)
	case JSON, Binary:
		return parseJSON(text, format == Binary)
	case Dotenv:
		return parseDotenv(text)
	case INI:
		return parseINI(text)
	}
	return nil, fmt.Errorf("SOPS has no format %q", format)
}

func (d Decrypter) open(f file) (*walker, error) {
	meta := f.metadata()
	if meta["mac"] == "" {
		return nil, errors.New("has no SOPS metadata in the format that was expected")
	}
	rule, err := meta.rule()
	if err != nil {
		return nil, err
	}
	if d.Keys.Placeholders {
		return &walker{meta: meta, rule: rule, options: d}, nil
	}
	key, err := d.Keys.dataKey(meta)
	if err != nil {
		return nil, err
	}
	return newWalker(key, meta, rule, d)
}
