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
	// plain is our real object.
	plain manifest.Object
}

func (p objectPair) differs() bool { return !reflect.DeepEqual(p.theirs.Data, p.plain.Data) }

// title names our object as it may be shown.
func (p objectPair) title() string {
	shown := parse(p.ours.shown)
	return ID{Kind: shown.Kind(), Namespace: shown.Namespace(), Name: shown.Name() + shown.Text("metadata", "generateName")}.String()
}

// describe names fields of our object. It does not name a field whose key is hidden.
func (p objectPair) describe(paths []manifest.Path) string {
	shown := parse(p.ours.shown).Data
	var names []string
	for _, path := range paths {
		if path.Get(shown) == nil || strings.EqualFold(p.plain.Kind(), "Secret") {
			path = path[:1]
		}
		names = append(names, path.String())
	}
	return p.title() + ": " + phrase.SomeOf(distinct(names), 5)
}

// alignObjects pairs a reference's objects with ours, and removes the differences that no renderer is at fault for.
// It records in our node what that leaves uncompared.
func (l *Loader) alignObjects(ctx context.Context, n *node, objects []manifest.Object, ref reference) []objectPair {
	pairs := pairByIdentity(n, objects)
	undoMarks := func(p objectPair) {
		align.Field(p.theirs.Data, p.plain.Data, "metadata", "annotations", render.PlaceholderAnnotation)
		if ref.fromServer && align.FromServer(p.theirs.Data, p.plain.Data, ref.trackingLabel) && p.ours != nil {
			n.maskedSecrets = append(n.maskedSecrets, p.title())
		}
	}
	isDifferent := func(p objectPair) bool { return p.ours != nil && p.differs() }
	isPaired := func(p objectPair) bool { return p.ours != nil && p.theirs.Data != nil }
	for _, p := range pairs {
		if isPaired(p) {
			undoMarks(p)
		}
	}
	// allow aligns what differs between our render and another render of ours. It names the fields that it has aligned.
	allow := func(other []render.Manifest, known []render.VaryingField) (fields []string) {
		inOther := counterparts(actualsOf(n.entries), other)
		for i := range n.entries {
			again := parse(inOther[i])
			if !isPaired(pairs[i]) && again.Data != nil && again.Name() != pairs[i].plain.Name() && takeRenamed(pairs, i) {
				undoMarks(pairs[i])
			}
			if p := pairs[i]; isPaired(p) && p.differs() && again.Data != nil {
				if paths := align.Varying(p.theirs.Data, p.plain.Data, again.Data, pathsOf(p.plain, known)); len(paths) > 0 {
					fields = append(fields, p.describe(paths))
				}
			}
		}
		return fields
	}

	if known, mayVary := n.actual.variation(); mayVary && slices.ContainsFunc(pairs, isDifferent) {
		for _, field := range allow(l.renderAgain(ctx, n, withOtherChance).output(), known) {
			n.unverified = append(n.unverified, field+" "+VariesNote)
		}
	}
	if l.options.Base.App.Placeholders && n.decoy != nil && n.doubt.Kind != Guessed {
		if fields := slices.Concat(allow(n.decoy.output(), nil), allow(n.extra.output(), nil)); len(fields) > 0 {
			n.doubt = Doubt{Partial, "these fields depend on placeholders for secrets: " + phrase.SomeOf(distinct(fields), 3)}
		}
	}
	return pairs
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
	for _, result := range a.results {
		fields = append(fields, result.Variation.Fields...)
		mayVary = mayVary || result.Variation.Incomplete
	}
	return fields, mayVary || len(fields) > 0 || a.isVolatile()
}

// withOtherChance gives a render other random values, and a time that differs in each of its parts.
func withOtherChance(req *render.Request) {
	const later = 400*24*time.Hour + 13*time.Hour + 7*time.Minute + 11*time.Second
	preview := req.App.Preview
	req.App.Preview.Seed = preview.Seed.Derive("a second render")
	req.App.Preview.Time = preview.Time + int64(later)
}
