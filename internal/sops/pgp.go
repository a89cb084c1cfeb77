package sops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

// withPGPKeys returns a function that opens slots with the key files whose texts read returns.
func withPGPKeys(read func() []string) func(slot) ([]byte, error) {
	load := sync.OnceValues(func() (all openpgp.EntityList, problem error) {
		for i, text := range read() {
			keys, err := parsePGPKeys(text)
			if err != nil && problem == nil {
				problem = fmt.Errorf("file %d of the project's pgpKeys %w", i+1, err)
			}
			all = append(all, keys...)
		}
		return all, problem
	})
	return func(s slot) ([]byte, error) {
		keys, problem := load()
		block, err := armor.Decode(strings.NewReader(s.fields["enc"]))
		if err != nil {
			return nil, errDamagedKey
		}
		message, err := openpgp.ReadMessage(block.Body, keys, nil, nil)
		if errors.Is(err, pgperrors.ErrKeyIncorrect) {
			return nil, problem
		}
		if err != nil {
			return nil, errDamagedKey
		}
		return readKey(message.UnverifiedBody)
	}
}

// parsePGPKeys reads what `gpg --export-secret-keys` prints, with or without --armor.
func parsePGPKeys(text string) (all openpgp.EntityList, err error) {
	const header = "-----BEGIN PGP "
	blocks := strings.Split(text, header)[1:]
	if len(blocks) == 0 {
		all, err = openpgp.ReadKeyRing(strings.NewReader(text))
	}
	for _, block := range blocks {
		keys, problem := openpgp.ReadArmoredKeyRing(strings.NewReader(header + block))
		all, err = append(all, keys...), cmp.Or(err, problem)
	}
	usable := func(k openpgp.Key) bool { return !k.PrivateKey.Encrypted }
	if err != nil || !slices.ContainsFunc(all.DecryptionKeys(), usable) {
		return all, errors.New("is not a PGP private key without a passphrase")
	}
	return all, nil
}

// askGPG opens a slot with the user's own keys and agent.
func askGPG(s slot) ([]byte, error) {
	plain, err := runProgram("", nil, s.fields["enc"], cmp.Or(os.Getenv("SOPS_GPG_EXEC"), "gpg"), "--batch", "--quiet", "--decrypt")
	if err != nil {
		return nil, err
	}
	return readKey(bytes.NewReader(plain))
}
