package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/schema"
)

// entry is one rendered object in each of its versions.
type entry struct {
	// actual has the secrets in the clear, and shown has fingerprints in their place.
	actual, shown render.Manifest
	// decoy and extra are the object in the two renders with decoys. Either is zero if its render has no such object.
	decoy, extra render.Manifest
	// hasSecrets means that some part of the object came from a secret, or from a placeholder.
	hasSecrets bool
	// index is the object's position in the real render.
	index int
}

// plainEntries is for objects that hold no secrets.
func plainEntries(manifests []render.Manifest) []*entry {
	entries := make([]*entry, len(manifests))
	for i, m := range manifests {
		entries[i] = &entry{actual: m, shown: m, decoy: m, extra: m, index: i}
	}
	return entries
}

// parse reads a manifest that slipway has encoded. The zero Manifest gives the zero Object.
func parse(m render.Manifest) manifest.Object {
	v, _ := manifest.FromJSON(m.JSON) // Only the zero Manifest is no JSON.
	return manifest.Object{Data: manifest.Fields(v), Source: m.Source}
}

// maskedEntries hides whatever differs between the real objects and those that were rendered with decoys.
func maskedEntries(reason mask.Reason, actual, decoys, extras []render.Manifest) []*entry {
	inDecoys, inExtras := counterparts(actual, decoys), counterparts(actual, extras)
	entries := make([]*entry, len(actual))
	for i, m := range actual {
		entries[i] = maskedEntry(reason, m, inDecoys[i], inExtras[i], decoys)
		entries[i].index = i
	}
	sortHiddenNames(entries)
	return entries
}

// maskedEntry hides what differs between one real object and its two versions with decoys. Either version
// may be the zero Manifest. AllDecoys is the whole render with decoys, for an object that has no version there.
func maskedEntry(reason mask.Reason, actual, withDecoys, withExtras render.Manifest, allDecoys []render.Manifest) *entry {
	e := &entry{actual: actual, shown: actual, decoy: withDecoys, extra: withExtras}
	if e.decoy == actual && (e.extra == actual || e.extra.JSON == "") {
		return e
	}
	object, decoy := parse(actual), parse(e.decoy)
	if decoy.Data == nil {
		decoy = publicPartOf(object, allDecoys)
	}
	var extra manifest.Value
	if e.extra.JSON != "" {
		extra = parse(e.extra).Data
	}
	shown := manifest.Fields(reason.Value(object.Data, decoy.Data, extra))
	e.shown = render.Encode(manifest.Object{Data: shown, Source: mask.Display(reason.Text(actual.Source, decoy.Source))})
	e.hasSecrets = e.shown.JSON != actual.JSON
	return e
}

// publicPartOf returns what may be shown of an object that the render with decoys lacks: its type, if that
// is one of Kubernetes' or Argo CD's own, and its file, if that render has an object from the file too.
func publicPartOf(o manifest.Object, decoys []render.Manifest) manifest.Object {
	public := manifest.Object{Data: manifest.Map{}}
	if schema.IsWellKnown(o) {
		public.Data = manifest.Map{"apiVersion": o.Data["apiVersion"], "kind": o.Data["kind"]}
	}
	if slices.ContainsFunc(decoys, func(m render.Manifest) bool { return m.Source == o.Source }) {
		public.Source = o.Source
	}
	return public
}

// sortHiddenNames orders the objects whose names are hidden by what is shown of them. A tool may have sorted them by their real names.
func sortHiddenNames(entries []*entry) {
	var places []int
	var hidden []*entry
	for i, e := range entries {
		if e.hasSecrets && parse(e.shown).Name() != parse(e.actual).Name() {
			places, hidden = append(places, i), append(hidden, e)
		}
	}
	slices.SortStableFunc(hidden, func(a, b *entry) int { return cmp.Compare(mask.Display(a.shown.JSON), mask.Display(b.shown.JSON)) })
	for i, place := range places {
		entries[place] = hidden[i]
	}
}

// maxCompared bounds the objects among which the most similar is looked for.
const maxCompared = 200

// counterparts returns the object in others that stands for each real object, or the zero Manifest. An object whose
// name came from a secret gets the most similar object of its kind. A wrong match only hides more than is needed.
func counterparts(actual, others []render.Manifest) []render.Manifest {
	matched := make([]render.Manifest, len(actual))
	realIDs := make([]manifest.Identity, len(actual))
	isReal := map[manifest.Identity]bool{}
	for i, m := range actual {
		realIDs[i] = parse(m).Identity("")
		isReal[realIDs[i]] = true
	}
	byID := map[manifest.Identity][]render.Manifest{}
	byKind := map[string][]render.Manifest{}
	for _, m := range others {
		if id := parse(m).Identity(""); isReal[id] {
			byID[id] = append(byID[id], m)
		} else {
			byKind[id.Kind] = append(byKind[id.Kind], m)
		}
	}
	for i, id := range realIDs {
		if same := byID[id]; len(same) > 0 {
			matched[i], byID[id] = same[0], same[1:]
		} else if candidates := byKind[id.Kind]; len(candidates) > 0 {
			best := mostSimilar(actual[i], candidates[:min(len(candidates), maxCompared)])
			matched[i] = candidates[best]
			byKind[id.Kind] = slices.Delete(candidates, best, best+1)
		}
	}
	return matched
}

func mostSimilar(m render.Manifest, candidates []render.Manifest) (best int) {
	pieces := map[string]bool{}
	for piece := range strings.SplitSeq(m.JSON, ",") {
		pieces[piece] = true
	}
	bestScore := -1
	for i, candidate := range candidates {
		score := 0
		for piece := range strings.SplitSeq(candidate.JSON, ",") {
			if pieces[piece] {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// shownText returns a text field of the shown version of an object. If the field is hidden with all around it, the result is a fingerprint.
func shownText(reason mask.Reason, actual, shown manifest.Object, path ...string) string {
	text := shown.Text(path...)
	if hidden := actual.Text(path...); text == "" && hidden != "" {
		return reason.Fingerprint(hidden)
	}
	return text
}
