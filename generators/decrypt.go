package generators

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/decoy"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// Decoys asks for other values in place of a render's secrets. It is plain data, and is zero outside a dry run.
type Decoys struct {
	Maker decoy.Maker
	// SkipChecks skips the checks of values that decoys may fail though the secrets pass, such as a chart's schema.
	SkipChecks bool
	// AsNumbers holds the Word of each placeholder that is to be a number, though its value is a string.
	// A template that compares or parses the value then fails, which shows that the value can steer the template.
	AsNumbers []string
}

// Placeholder is a value that a render left encrypted.
type Placeholder struct {
	sops.Placeholder
	File string
	// Templated means that a template or a program could read the value. Otherwise it was only copied into an object.
	Templated bool
	// InObjects means that the value is known to be in an object, though base64 may hide its Word there.
	InObjects bool
}

// Decrypt returns a file in the clear if SOPS has encrypted it, and otherwise
// as it is. It verifies the MAC.
func (in *Input) Decrypt(name string, data []byte) ([]byte, error) {
	return in.decryptIfAllowed(Placeholder{File: name, Templated: true}, data)
}

// DecryptVerbatim is Decrypt for a file that no template reads: a manifest, a patch, or the data of a Secret.
func (in *Input) DecryptVerbatim(name string, data []byte) ([]byte, error) {
	return in.decryptIfAllowed(Placeholder{File: name}, data)
}

func (in *Input) decryptIfAllowed(use Placeholder, data []byte) ([]byte, error) {
	format, encrypted := sops.Detect(use.File, data)
	if !encrypted || in.NoDecryption {
		return data, nil
	}
	return in.decrypt(use, data, format)
}

// DecryptAs is Decrypt for a file whose format is given. A file that was
// encrypted in another format is an error.
func (in *Input) DecryptAs(name string, data []byte, format sops.Format) ([]byte, error) {
	if _, encrypted := sops.Detect(name, data); !encrypted {
		return data, nil
	}
	return in.decrypt(Placeholder{File: name, Templated: true}, data, format)
}

func (in *Input) decrypt(use Placeholder, data []byte, format sops.Format) ([]byte, error) {
	plain, err := in.decrypter(use).Decrypt(data, format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", use.File, err)
	}
	return plain, nil
}

// DecryptObject is Decrypt for an object that Kustomize may have changed since
// it was encrypted. Like Flux, it does not verify the MAC.
func (in *Input) DecryptObject(o manifest.Object) (manifest.Object, error) {
	if !o.NeedsDecryption() {
		return o, nil
	}
	plain, err := in.decrypter(Placeholder{File: o.Source, Templated: true}).DecryptObject(o.Data)
	if err != nil {
		return manifest.Object{}, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	o.Data = plain
	return o, nil
}

// decrypter records each placeholder with the File and Templated of use.
func (in *Input) decrypter(use Placeholder) sops.Decrypter {
	in.NoteSecretValues()
	record := func(p sops.Placeholder) {
		in.mu.Lock()
		defer in.mu.Unlock()
		use.Placeholder = p
		in.placeholders = append(in.placeholders, use)
	}
	return sops.Decrypter{
		Keys: in.Keys(), OnValue: in.decrypted.Add, OnPlaceholder: record, Decoys: in.Decoys.Maker, AsNumbers: in.Decoys.AsNumbers,
	}
}

// NoteSecretValues records that the render holds values which decoys can replace.
func (r *Report) NoteSecretValues() {
	r.Secret.Store(true)
	r.secretValues.Store(true)
}

// HasSecretValues reports whether NoteSecretValues has been called.
func (r *Report) HasSecretValues() bool { return r.secretValues.Load() }

// HasDecoys reports whether the render holds decoys. Its output is then only for comparing.
func (in *Input) HasDecoys() bool { return in.Decoys.Maker.IsSet() && in.HasSecretValues() }

// Placeholders returns the values that were left encrypted.
func (r *Report) Placeholders() []Placeholder {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.placeholders)
}

// SpellsSecret reports whether text holds a value that this render has decrypted.
func (r *Report) SpellsSecret(text string) bool { return r.decrypted.Contains(text) }

// Redact hides what this render has decrypted, and the secrets in URLs. Helm's and
// Kustomize's errors quote their input, and Argo CD shows errors to people who
// may not read Secrets.
func (r *Report) Redact(message string) string { return fetch.Redact(r.decrypted.Redact(message)) }
