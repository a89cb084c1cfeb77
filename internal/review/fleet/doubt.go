package fleet

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// Doubt says why an app that was rendered may still differ under Argo CD.
type Doubt struct {
	Kind DoubtKind
	// Reason also says what would remove the doubt.
	Reason string
}

// DoubtKind says how far a render can be trusted.
type DoubtKind int

// The kinds.
const (
	NoDoubt DoubtKind = iota
	// MayHideChanges means that a change which is seen is real, but that seeing none proves nothing.
	MayHideChanges
	// Partial means that the app has further objects or apps, which were not rendered.
	Partial
	// Guessed means that the objects may be wholly different, as a value that was left encrypted can steer a template.
	Guessed
)

const needsKeys = "; the review needs the keys, and --secrets decrypt"

// doubtOfPlaceholders says how far the placeholders in an app's render could differ from its secrets in their effect.
func (l *Loader) doubtOfPlaceholders(ctx context.Context, s *side, n *node, actual version) Doubt {
	if n.decoy.err != nil {
		return Doubt{Guessed, "it does not render with other placeholders, so its encrypted values steer it" + needsKeys}
	}
	var doubt Doubt
	if actual.secrecy.Inherited {
		doubt = Doubt{MayHideChanges, "its definition holds values that were left encrypted" + needsKeys}
	}
	var unseen []generators.Placeholder
	for _, p := range n.actual.secrets.Placeholders {
		switch {
		case p.Templated && !p.IsString:
			return Doubt{Guessed, fmt.Sprintf("%s in %s is encrypted, and a boolean or a number can steer a template%s", p.Key, p.File, needsKeys)}
		case p.Templated && !spells(n.actual.manifests, p.Word):
			unseen = append(unseen, p)
			fallthrough
		case p.Templated || p.IsPartOfIdentity():
			doubt = Doubt{MayHideChanges, "what it renders may depend on the encrypted values in " + p.File + needsKeys}
		}
	}
	if len(unseen) == 0 {
		return doubt
	}
	// A string that is in no object is either unused or tested. Only a test fails on a value of another type.
	actual.secrecy.Decoys.SkipChecks = true
	for _, p := range unseen {
		actual.secrecy.Decoys.AsNumbers = append(actual.secrecy.Decoys.AsNumbers, p.Word)
	}
	if l.attempt(ctx, s, n, actual).err != nil {
		return Doubt{Guessed, "a template tests or transforms an encrypted value in " + unseen[0].File + needsKeys}
	}
	return doubt
}

// spells reports whether any manifest holds a word, as it is or in base64.
func spells(manifests []render.Manifest, word string) bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(word))
	return slices.ContainsFunc(manifests, func(m render.Manifest) bool {
		return strings.Contains(m.JSON, word) || strings.Contains(m.JSON, encoded)
	})
}

// doubtOfSetUp finds the doubts that come from what is not known about Argo CD, or about the app's parent.
func doubtOfSetUp(s *side, n *node) Doubt {
	d := n.definition
	switch {
	case n.status != Rendered || n.doubt.Kind == Guessed:
	case n.parent != nil && n.parent.doubt.Kind == Guessed:
		return n.parent.doubt
	case d.needsClusters() && !s.clusters.areKnown():
		return Doubt{Partial, "no cluster Secret was seen, so its clusters are unknown; give them with --clusters, or in .slipway/"}
	case len(n.entries) == 0 && n.actual.generator == "native directory" && slices.ContainsFunc(n.actual.requests, hasOtherFiles):
		return Doubt{Partial, "its files give no objects without a plugin; if Argo CD discovers one for it, give that with --plugins"}
	}
	return n.doubt
}

// hasOtherFiles reports whether a source's directory has more than documentation and hidden files.
func hasOtherFiles(req argocd.Request) bool {
	entries, _ := repo.New(req.Repository.Tree).ReadDir(req.Render.App.Path) // The render has listed it.
	return slices.ContainsFunc(entries, func(e repo.Entry) bool {
		return !strings.HasPrefix(e.Name, ".") && path.Ext(e.Name) != ".md"
	})
}

// Placeholder is a value that was left encrypted. It is derived from the ciphertext, so it is no secret.
type Placeholder struct {
	File, Key string
	// Version changes with the ciphertext.
	Version string
	// InObjects means that an object holds the placeholder as it is, so that a change of its Version shows there.
	InObjects bool
}

// Placeholders returns the values that the app's own sources left encrypted.
func (a *App) Placeholders() (all []Placeholder) {
	actual := a.node.actual
	for _, p := range actual.secrets.Placeholders {
		all = append(all, Placeholder{File: p.File, Key: p.Key, Version: p.Word, InObjects: p.InObjects || spells(actual.output(), p.Word)})
	}
	return all
}
