package sops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"filippo.io/age/plugin"
)

// source reads age identities from one place.
type source func() ([]age.Identity, error)

// parseIdentities reads a key file. The libraries' errors are dropped, as some quote the key.
func parseIdentities(text string, plugins bool) ([]age.Identity, error) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		identity, err := agessh.ParseIdentity([]byte(text))
		if err != nil {
			return nil, errors.New("is not an Ed25519 or RSA SSH key without a passphrase")
		}
		return []age.Identity{identity}, nil
	}
	var all []age.Identity
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			identities, err := age.ParseIdentities(strings.NewReader(word))
			if strings.HasPrefix(word, "AGE-PLUGIN-") {
				if !plugins {
					return all, fmt.Errorf("line %d is for an age plugin, which slipway does not run for a project", i+1)
				}
				identities = make([]age.Identity, 1)
				identities[0], err = plugin.NewIdentity(word, &plugin.ClientUI{})
			}
			if err != nil {
				return all, fmt.Errorf("line %d is not an age key", i+1)
			}
			all = append(all, identities...)
		}
	}
	return all, nil
}

// openWithAge reads each source only when those before it have no key that fits.
// If none does, the error is the first problem that it met, or nil.
func openWithAge(sources []source, slots []slot) (key []byte, problem error) {
	slots = slices.DeleteFunc(slices.Clone(slots), func(s slot) bool { return s.kind != "age" })
	for i := 0; i < len(sources) && len(slots) > 0; i++ {
		identities, err := sources[i]()
		problem = cmp.Or(problem, err)
		for _, identity := range identities {
			for _, s := range slots {
				key, err := decryptAge(s.fields["enc"], identity)
				if err == nil {
					return key, nil
				}
				if _, misfit := errors.AsType[*age.NoIdentityMatchError](err); !misfit {
					problem = cmp.Or(problem, err)
				}
			}
		}
	}
	return nil, problem
}

func decryptAge(armored string, identity age.Identity) ([]byte, error) {
	plain, err := age.Decrypt(armor.NewReader(strings.NewReader(armored)), identity)
	if err != nil {
		return nil, err
	}
	return readKey(plain)
}
