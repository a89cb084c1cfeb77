// Package sopsfile encrypts YAML as SOPS does, for tests that need many files and no process.
// The tests of package sops hold slipway to the real program.
package sopsfile

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/armor"
	"go.yaml.in/yaml/v3"
)

// KeyVariable is the variable that gives Key to slipway.
const KeyVariable = "SOPS_AGE_KEY"

// Key returns the age identity that opens every file of this process.
func Key() string { return keys().identity }

type keySet struct {
	identity, recipient string
	// wrapped is the data key of block, encrypted for the recipient.
	wrapped string
	block   cipher.Block
}

var keys = sync.OnceValue(func() keySet {
	identity := must(age.GenerateX25519Identity())
	dataKey := sha256.Sum256([]byte(rand.Text()))
	var wrapped bytes.Buffer
	armored := armor.NewWriter(&wrapped)
	w := must(age.Encrypt(armored, identity.Recipient()))
	must(w.Write(dataKey[:]))
	must(0, errors.Join(w.Close(), armored.Close()))
	return keySet{identity.String(), identity.Recipient().String(), wrapped.String(), must(aes.NewCipher(dataKey[:]))}
})

// must panics on an error, which only a malformed document in a test can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Options say how to encrypt.
type Options struct {
	// Keys matches the keys below which values are encrypted. The default is all.
	Keys string
	// Rotation gives every value another ciphertext, as `sops rotate` does. Otherwise equal values get equal ciphertexts, as after an edit.
	Rotation int
}

// Values encrypts every value of a document.
func Values(document string) string { return Options{}.Encrypt(document) }

// Secret encrypts the data of a Secret.
func Secret(document string) string { return Options{Keys: SecretKeys}.Encrypt(document) }

// SecretKeys is the usual Options.Keys for a manifest.
const SecretKeys = "^(data|stringData)$"

// Encrypt encrypts one document that has no comments.
func (o Options) Encrypt(document string) string {
	var doc yaml.Node
	must(0, yaml.Unmarshal([]byte(document), &doc))
	e := encrypter{Options: o, pattern: regexp.MustCompile(o.Keys), sum: sha512.New()}
	e.walk(doc.Content[0], nil, o.Keys == "")

	const modified = "2026-01-01T00:00:00Z"
	type recipient struct{ Recipient, Enc string }
	metadata := struct {
		Age                        []recipient
		LastModified, MAC, Version string
		Keys                       string `yaml:"encrypted_regex,omitempty"`
	}{[]recipient{{keys().recipient, keys().wrapped}}, modified, e.seal(fmt.Sprintf("%X", e.sum.Sum(nil)), "str", modified), "3.10.0", o.Keys}
	var sops yaml.Node
	must(0, sops.Encode(metadata))
	top := doc.Content[0]
	top.Content = append(top.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "sops"}, &sops)
	return string(must(yaml.Marshal(&doc)))
}

type encrypter struct {
	Options
	pattern *regexp.Regexp
	sum     hash.Hash
}

func (e encrypter) walk(n *yaml.Node, path []string, encrypts bool) {
	if n.Kind != yaml.ScalarNode {
		n.Style = 0
	}
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode {
			e.walk(child, path, encrypts)
		} else if i%2 == 1 {
			key := n.Content[i-1].Value
			e.walk(child, append(path[:len(path):len(path)], key), encrypts || e.pattern.MatchString(key))
		}
	}
	if n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return
	}
	text := n.Value
	if n.Tag == "!!bool" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	e.sum.Write([]byte(text))
	if encrypts && text != "" {
		n.Value = e.seal(text, strings.TrimPrefix(n.Tag, "!!"), strings.Join(path, ":")+":")
		n.Tag, n.Style = "!!str", 0
	}
}

func (e encrypter) seal(text, kind, additionalData string) string {
	iv := sha256.Sum256(fmt.Append(nil, e.Rotation, keys().identity, additionalData, text))
	gcm := must(cipher.NewGCMWithNonceSize(keys().block, len(iv)))
	sealed := gcm.Seal(nil, iv[:], []byte(text), []byte(additionalData))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("ENC[AES256_GCM,data:%s,iv:%s,tag:%s,type:%s]", encode(sealed[:len(text)]), encode(iv[:]),
		encode(sealed[len(text):]), kind)
}
