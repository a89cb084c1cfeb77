package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
)

// ErrNoTarget marks a patch whose target selects nothing. The Patcher is then
// unchanged, so a caller that is as lenient as Kustomize may go on.
var ErrNoTarget = errors.New("matches no object")

// Patcher applies Kustomize's patches to objects that are already made. It
// looks objects up by name, where Kustomize compares each with all the others.
type Patcher struct {
	Parser manifest.Parser

	namespace string
	entries   []*entry
	// byName and byLabel also hold objects under what they had before a patch.
	byName  map[string][]*entry
	byLabel map[label][]*entry
	rules   map[listPlace]listRule
}

// entry is an object, whose Data is nil once it is deleted.
type entry struct {
	manifest.Object
	// first is who it was before any patch, by which later ones still find it.
	first    manifest.Identity
	position int
	// indexed holds its keys in byLabel.
	indexed []label
}

type label struct{ key, value string }

// NewPatcher takes over the objects, which should hold no duplicates. One with
// no namespace is taken to be in namespace.
func NewPatcher(objects []manifest.Object, namespace string) *Patcher {
	p := &Patcher{namespace: cmp.Or(namespace, "default"), byName: make(map[string][]*entry, len(objects)), byLabel: map[label][]*entry{}, rules: map[listPlace]listRule{}}
	for i, o := range objects {
		e := &entry{Object: o, first: o.Identity(p.namespace), position: i}
		p.entries, p.byName[o.Name()] = append(p.entries, e), append(p.byName[o.Name()], e)
		p.indexLabels(e)
	}
	return p
}

func (p *Patcher) indexLabels(e *entry) {
	for key, value := range manifest.Fields(e.Data, "metadata", "labels") {
		if l := (label{key, fmt.Sprint(value)}); !slices.Contains(e.indexed, l) {
			e.indexed, p.byLabel[l] = append(e.indexed, l), append(p.byLabel[l], e)
		}
	}
}

// Objects returns those that are left, in their first order.
func (p *Patcher) Objects() []manifest.Object {
	objects := make([]manifest.Object, 0, len(p.entries))
	for _, e := range p.entries {
		if e.Data != nil {
			objects = append(objects, e.Object)
		}
	}
	return objects
}

// Apply applies the text in patch.Patch, which errors call source. It reads no file.
func (p *Patcher) Apply(source string, patch types.Patch) error {
	parsed, err := parsePatch(p.Parser, source, patch)
	if err != nil {
		return err
	}
	if err := p.apply(parsed, patch); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

func (p *Patcher) apply(parsed parsedPatch, patch types.Patch) (err error) {
	var targets []*entry
	if patch.Target != nil {
		targets, err = p.selected(*patch.Target)
		if err != nil {
			return err
		}
	}
	if parsed.operations != nil {
		return p.change(targets, func(o manifest.Object) (manifest.Map, error) { return applyOperations(o.Data, parsed.operations) })
	}
	for _, doc := range parsed.merges {
		if patch.Target == nil {
			targets, err = p.named(doc)
			if err != nil {
				return err
			}
		}
		err := p.change(targets, func(o manifest.Object) (manifest.Map, error) { return applyMerge(o, doc.Data, patch.Options, p.rules) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Patcher) change(targets []*entry, edit func(manifest.Object) (manifest.Map, error)) error {
	for _, e := range targets {
		if e.Data == nil {
			continue
		}
		name, title := e.Name(), e.String()
		data, err := edit(e.Object)
		if err != nil {
			return fmt.Errorf("%s: %w", title, err)
		}
		e.Data = data
		p.indexLabels(e)
		if data != nil && e.Name() != name && !slices.Contains(p.byName[e.Name()], e) {
			p.byName[e.Name()] = append(p.byName[e.Name()], e)
		}
	}
	return nil
}
