package sops

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"filippo.io/age/plugin"
)

// Keyring holds age identities. It reads each of its sources once, and only
// when those before it have no key for a file.
type Keyring struct {
	sources []source
	// advice ends the error for a file that no key fits.
	advice string
}

type source func() ([]age.Identity, error)

// unavailableError is why there are no keys to try at all.
type unavailableError struct{ error }

// ProjectKeys returns a Keyring of the key files whose texts read returns, and
// of nothing else. It never runs a program.
func ProjectKeys(read func() ([]string, error)) *Keyring {
	load := func() (all []age.Identity, err error) {
		texts, err := read()
		if err != nil {
			return nil, unavailableError{err}
		}
		for i, text := range texts {
			identities, parseErr := parseIdentities(text, false)
			if parseErr != nil && err == nil {
				err = fmt.Errorf("file %d of the project's ageKeys: %w", i+1, parseErr)
			}
			all = append(all, identities...)
		}
		return all, err
	}
	return &Keyring{[]source{sync.OnceValues(load)}, "ask the operator to add its key to the project's ageKeys in SLIPWAY_POLICY"}
}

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

const (
	dataKeySize = 32
	// shownRecipients and shownLength keep an error short: a post-quantum recipient is 2 kB.
	shownRecipients, shownLength = 3, 80
)

// unwrap returns the file's data key.
func (k *Keyring) unwrap(slots []slot) ([]byte, error) {
	var trouble error
	for _, load := range k.sources {
		identities, err := load()
		if _, final := errors.AsType[unavailableError](err); final {
			return nil, fmt.Errorf("is encrypted with SOPS: %w", err)
		}
		if trouble == nil {
			trouble = err
		}
		for _, identity := range identities {
			for _, s := range slots {
				key, err := s.open(identity)
				if err == nil {
					return key, nil
				}
				if _, misfit := errors.AsType[*age.NoIdentityMatchError](err); !misfit && trouble == nil {
					trouble = err
				}
			}
		}
	}
	var names []string
	for _, s := range slots[:min(len(slots), shownRecipients)] {
		names = append(names, fmt.Sprintf("%.*s", shownLength, s.recipient))
	}
	if more := len(slots) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	err := fmt.Errorf("is encrypted with SOPS for %s, and no age key fits; %s", strings.Join(names, ", "), k.advice)
	if trouble != nil {
		err = fmt.Errorf("%w (%w)", err, trouble)
	}
	return nil, err
}

func (s slot) open(identity age.Identity) ([]byte, error) {
	plain, err := age.Decrypt(armor.NewReader(strings.NewReader(s.armored)), identity)
	if err != nil {
		return nil, err
	}
	key, err := io.ReadAll(io.LimitReader(plain, dataKeySize+1))
	if err != nil || len(key) != dataKeySize {
		return nil, errors.New("the data key is damaged")
	}
	return key, nil
}
