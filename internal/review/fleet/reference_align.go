package fleet

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/align"
)

// objectPair is an object of a reference, with the same object of ours. Either may be missing.
type objectPair struct {
	theirs manifest.Object
	ours   *entry
	// plain is our object, parsed, with its secrets in the clear.
	plain manifest.Object
}

func (p objectPair) isPaired() bool { return p.ours != nil && p.theirs.Data != nil }

func (p objectPair) differs() bool { return !reflect.DeepEqual(p.theirs.Data, p.plain.Data) }

// title names our object as it may be shown.
func (p objectPair) title() string {
	shown := parse(p.ours.shown)
	return ID{Kind: shown.Kind(), Namespace: shown.Namespace(), Name: shown.Name() + shown.Text("metadata", "generateName")}.String()
}

// fieldNames names fields of our object. It does not name a key that is hidden.
func (p objectPair) fieldNames(paths []manifest.Path) []string {
	shown := parse(p.ours.shown).Data
	var names []string
	for _, path := range paths {
		if path.Get(shown) == nil || strings.EqualFold(p.plain.Kind(), "Secret") {
			path = path[:1]
		}
		names = append(names, path.String())
	}
	return distinct(names)
}

// aligner removes from one app's reference the differences that no renderer is at fault for.
type aligner struct {
	node *node
	ref  reference
	// pairs starts with a pair for each of the node's entries, in their order.
	pairs []objectPair
}

// alignObjects pairs a reference's objects with ours, and aligns them. It records in our node what that leaves uncompared.
func (l *Loader) alignObjects(ctx context.Context, n *node, objects []manifest.Object, ref reference) []objectPair {
	a := aligner{node: n, ref: ref, pairs: pairByIdentity(n, objects)}
	for _, p := range a.pairs {
		if p.isPaired() {
			a.undoMarks(p)
		}
	}
	if known, mayVary := n.actual.variation(); mayVary && slices.ContainsFunc(a.pairs, objectPair.differs) {
		again := l.renderAgain(ctx, n, withOtherSeedAndTime)
		n.unverified = a.allowVarying(again.output(), known, DescribeVarying)
	}
	if l.options.Base.App.Placeholders && n.decoy != nil && n.doubt.Kind != Guessed {
		describe := func(object string, fields []string) string { return object + ": " + strings.Join(fields, ", ") }
		unknown := slices.Concat(a.allowVarying(n.decoy.output(), nil, describe), a.allowVarying(n.extra.output(), nil, describe))
		if len(unknown) > 0 {
			n.doubt = Doubt{Partial, "these fields depend on placeholders for secrets: " + phrase.SomeOf(unknown, 3)}
		}
	}
	return a.pairs
}

// undoMarks aligns what Argo CD has added or masked, and the annotation of an object that was stored with placeholders.
func (a aligner) undoMarks(p objectPair) {
	align.Field(p.theirs.Data, p.plain.Data, "metadata", "annotations", render.PlaceholderAnnotation)
	if a.ref.fromServer && align.FromServer(p.theirs.Data, p.plain.Data, a.ref.trackingLabel) {
		a.node.maskedSecrets = append(a.node.maskedSecrets, p.title())
	}
}

// allowVarying aligns what differs between our render and another render of ours. It describes each object that this has changed.
func (a aligner) allowVarying(
	other []render.Manifest, known []render.VaryingField, describe func(object string, fields []string) string,
) (descriptions []string) {
	for i, counterpart := range counterparts(actualsOf(a.node.entries), other) {
		again := parse(counterpart)
		if again.Data == nil {
			continue
		}
		if p := a.pairs[i]; !p.isPaired() && again.Name() != p.plain.Name() && takeRenamed(a.pairs, i) {
			a.undoMarks(a.pairs[i])
		}
		p := a.pairs[i]
		if paths := align.Varying(p.theirs.Data, p.plain.Data, again.Data, pathsOf(p.plain, known)); len(paths) > 0 {
			descriptions = append(descriptions, describe(p.title(), p.fieldNames(paths)))
		}
	}
	return descriptions
}

// pairByIdentity returns a pair for each of our entries, in their order, and then one for each object that only the reference has.
func pairByIdentity(n *node, objects []manifest.Object) (pairs []objectPair) {
	namespace := n.actual.spec.Destination.Namespace
	type key struct {
		manifest.Identity
		generateName string
	}
	keyOf := func(o manifest.Object) key { return key{o.Identity(namespace), o.Text("metadata", "generateName")} }
	unpaired := map[key][]int{}
	for i, e := range n.entries {
		pairs = append(pairs, objectPair{ours: e, plain: parse(e.actual)})
		k := keyOf(pairs[i].plain)
		unpaired[k] = append(unpaired[k], i)
	}
	for _, o := range objects {
		if k := keyOf(o); len(unpaired[k]) > 0 {
			pairs[unpaired[k][0]].theirs, unpaired[k] = o, unpaired[k][1:]
		} else {
			pairs = append(pairs, objectPair{theirs: o})
		}
	}
	return pairs
}

// takeRenamed gives one of our objects, whose name varies, the most similar object of its kind that only the reference has.
func takeRenamed(pairs []objectPair, i int) (found bool) {
	var places []int
	var candidates []render.Manifest
	for j, p := range pairs {
		if p.ours == nil && p.theirs.Kind() == pairs[i].plain.Kind() && len(places) < maxCompared {
			places, candidates = append(places, j), append(candidates, render.Encode(p.theirs))
		}
	}
	if len(places) == 0 {
		return false
	}
	best := places[mostSimilar(pairs[i].ours.actual, candidates)]
	pairs[i].theirs, pairs[best].theirs = pairs[best].theirs, manifest.Object{}
	return true
}

func actualsOf(entries []*entry) (manifests []render.Manifest) {
	for _, e := range entries {
		manifests = append(manifests, e.actual)
	}
	return manifests
}

func pathsOf(o manifest.Object, fields []render.VaryingField) (paths []manifest.Path) {
	for _, field := range fields {
		if field.Object == o.Identity("") {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

// variation returns the fields that are known to vary between renders, and whether any field may.
func (a *attempt) variation() (fields []render.VaryingField, mayVary bool) {
	fields = varyingFieldsOf(a.results)
	isIncomplete := a.anyResult(func(r *render.Result) bool { return r.Variation.Incomplete })
	return fields, isIncomplete || len(fields) > 0 || a.isVolatile()
}

// withOtherSeedAndTime gives a render other random values, and a time that differs in each of its parts.
func withOtherSeedAndTime(req *render.Request) {
	const later = 400*24*time.Hour + 13*time.Hour + 7*time.Minute + 11*time.Second
	preview := req.App.Preview
	req.App.Preview.Seed = preview.Seed.Derive("a second render")
	req.App.Preview.Time = preview.Time + int64(later)
}
