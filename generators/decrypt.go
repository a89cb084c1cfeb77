package generators

import (
	"fmt"
	"maps"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// Decrypt returns a file in the clear if SOPS has encrypted it, and otherwise
// as it is. It verifies the MAC.
func (in *Input) Decrypt(name string, data []byte) ([]byte, error) {
	format, encrypted := sops.Detect(name, data)
	if !encrypted || in.NoDecryption {
		return data, nil
	}
	return in.decrypt(name, data, format)
}

// DecryptAs is Decrypt for a file whose format is given. A file that was
// encrypted in another format is an error.
func (in *Input) DecryptAs(name string, data []byte, format sops.Format) ([]byte, error) {
	if _, encrypted := sops.Detect(name, data); !encrypted {
		return data, nil
	}
	return in.decrypt(name, data, format)
}

func (in *Input) decrypt(name string, data []byte, format sops.Format) ([]byte, error) {
	plain, err := in.decrypter(name).Decrypt(data, format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return plain, nil
}

// DecryptObject is Decrypt for an object that Kustomize may have changed since
// it was encrypted. Like Flux, it does not verify the MAC.
func (in *Input) DecryptObject(o manifest.Object) (manifest.Object, error) {
	if !o.NeedsDecryption() {
		return o, nil
	}
	plain, err := in.decrypter(o.Source + ": " + o.String()).DecryptObject(o.Data)
	if err != nil {
		return manifest.Object{}, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	o.Data = plain
	return o, nil
}

func (in *Input) decrypter(source string) sops.Decrypter {
	in.Secret.Store(true)
	return sops.Decrypter{Keys: in.Keys(), OnValue: in.decrypted.Add, OnStandIn: func(key, standIn string) {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.standIns == nil {
			in.standIns = map[string]string{}
		}
		in.standIns[source+": "+key] += standIn // A list's items share a key.
	}}
}

// Secrets returns the values that were decrypted, and the stand-ins of those that were not, by file and key.
func (r *Report) Secrets() (decrypted []string, standIns map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.decrypted.Values(), maps.Clone(r.standIns)
}

// Redact hides what this render has decrypted, and the secrets in URLs. Helm's and
// Kustomize's errors quote their input, and Argo CD shows errors to people who
// may not read Secrets.
func (r *Report) Redact(message string) string { return fetch.Redact(r.decrypted.Redact(message)) }
