package generators

import (
	"crypto/sha256"
	"fmt"

	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/sops"
)

// VaultValue describes a value that argocd-vault-plugin would fetch. It is plain data, and small however long the placeholder is.
type VaultValue struct {
	// Name is the start of the placeholder.
	Name string
	// Digest changes with all that chooses the value.
	Digest string
	// Templated means that the value is in no manifest, so a later program must be reading it.
	Templated bool
}

// NewVaultValue describes the value of a placeholder. Store is any text that changes with the store that would be asked.
func NewVaultValue(r avp.Reference, store string) VaultValue {
	chosenBy := fmt.Appendf(nil, "%q %q %q %q %q %t %q", r.Path, r.Key, r.Version, r.Engine, r.Modifiers, r.Optional, store)
	return VaultValue{Name: fmt.Sprintf("%.200s", r), Digest: fmt.Sprintf("%x", sha256.Sum256(chosenBy))}
}

// StandIn returns the text to use in place of the value, and records that the render holds a placeholder.
func (in *Input) StandIn(v VaultValue) string {
	in.NoteSecretValues()
	word := sops.PlaceholderWord(v.Digest)
	in.mu.Lock()
	defer in.mu.Unlock()
	// The store may hold a value of any type, so the placeholder does not claim to be for a string.
	in.placeholders = append(in.placeholders, Placeholder{
		Placeholder: sops.Placeholder{Key: v.Name, Word: word},
		File:        "the store of " + avp.Program, Templated: v.Templated, InObjects: !v.Templated,
	})
	return in.Decoys.Maker.Text(word)
}
