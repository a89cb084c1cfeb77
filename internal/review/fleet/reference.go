package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
)

// reference is one app's manifests from another renderer. They may hold secrets, and have no decoys of their own.
type reference struct {
	manifests []render.Manifest
	err       error
	// fromServer means that Argo CD has added its tracking marks, and has masked Secrets.
	fromServer    bool
	trackingLabel string
	// byPlugin means that Argo CD renders the app with a plugin.
	byPlugin bool
}

// forReferences returns a loader that hides a placeholder as it hides a secret, because the reference has the real value there.
func (l *Loader) forReferences() *Loader {
	other := *l
	other.reason = mask.Secret
	return &other
}

// referenceSide returns a copy of our side, in which each app that has a reference has the reference's objects.
func (l *Loader) referenceSide(ctx context.Context, ours *side, references map[*node]reference) *side {
	theirs := *ours
	copies := map[*node]*node{}
	theirs.top = copyTree(ours.top, nil, copies)
	apps := slices.Collect(maps.Keys(references))
	l.inParallel(len(apps), func(i int) {
		n := apps[i]
		l.fillFromReference(ctx, copies[n], n, references[n])
	})
	for _, n := range apps {
		l.hideInlineValues(ctx, ours, copies[n], n)
	}
	return &theirs
}

func copyTree(list nodes, parent *node, copies map[*node]*node) (copied nodes) {
	for _, n := range list {
		twin := *n
		twin.parent = parent
		twin.children = copyTree(n.children, &twin, copies)
		copies[n], copied = &twin, append(copied, &twin)
	}
	return copied
}

// fillFromReference gives theirs, which is a copy of ours, the objects of a reference.
func (l *Loader) fillFromReference(ctx context.Context, theirs, ours *node, ref reference) {
	objects, err := ref.objects(ours.actual.spec.Destination.Namespace)
	isNative := !slices.ContainsFunc(ours.actual.requests, func(req argocd.Request) bool { return !req.Native })
	// A plugin that slipway does not run, and one that runs with grants, may each have fetched secrets.
	hasUnseenSecrets := ref.byPlugin && isNative || ours.actual.anyResult(func(r *render.Result) bool { return r.Decrypted })
	theirs.status, theirs.reason, theirs.entries, theirs.warnings = Rendered, "", nil, nil
	switch {
	case err != nil && !errors.Is(err, api.ErrForbidden) && (ours.decoy != nil || ours.isHiddenWhole):
		theirs.status, theirs.reason = Failed, "the app has secrets, so the error is hidden; `argocd app manifests` shows the error"
	case err != nil:
		theirs.status, theirs.reason = Failed, err.Error()
	case ours.status == Rendered:
		pairs := l.alignObjects(ctx, ours, objects, ref)
		theirs.entries = referenceEntries(ours, pairs, hasUnseenSecrets)
		if ref.byPlugin && isNative && slices.ContainsFunc(pairs, objectPair.differs) {
			ours.warnings = append(ours.warnings, "Argo CD renders it with a plugin, but no plugin in --plugins or .slipway/ takes it")
		}
	}
}

// objects parses the manifests. Of two objects with one identity, Argo CD applies the later.
func (ref reference) objects(namespace string) ([]manifest.Object, error) {
	if ref.err != nil {
		return nil, ref.err
	}
	var objects []manifest.Object
	for _, m := range ref.manifests {
		o := parse(m)
		if o.Data == nil {
			return nil, errors.New("one of its manifests is not a JSON object")
		}
		o.Lenient = true
		objects = append(objects, o)
	}
	return manifest.Dedupe(objects, namespace, func(string) {})
}

// referenceEntries hides the secrets in a reference's objects by our own decoys. Where an object differs from
// ours, nothing tells whether the difference is a secret. So an app with secrets shows none of their differing values.
func referenceEntries(ours *node, pairs []objectPair, hasUnseenSecrets bool) (entries []*entry) {
	isNamePublic := func(e *entry) bool { return !e.hasSecrets || parse(e.shown).Name() == parse(e.actual).Name() }
	namesArePublic := !slices.ContainsFunc(ours.entries, func(e *entry) bool { return !isNamePublic(e) })
	for _, pair := range pairs {
		if pair.theirs.Data == nil {
			continue
		}
		m, own := render.Encode(pair.theirs), pair.ours
		switch {
		case own == nil:
			entries = append(entries, entryOfNameOnly(m, namesArePublic))
		case m.JSON == own.actual.JSON:
			entries = append(entries, own)
		case ours.isHiddenWhole:
			entries = append(entries, entryOfNameOnly(m, isNamePublic(own)))
		case ours.decoy != nil || hasUnseenSecrets:
			m.Source = own.actual.Source
			entries = append(entries, maskedEntry(mask.Secret, m, own.decoy, own.extra, nil))
		default:
			entries = append(entries, plainEntries([]render.Manifest{m})...)
		}
	}
	return entries
}

// entryOfNameOnly hides all of an object but its type and, if showsName is set, its name and namespace.
func entryOfNameOnly(m render.Manifest, showsName bool) *entry {
	o := parse(m)
	public := publicPartOf(o, nil)
	if showsName {
		metadata := manifest.Map{}
		for _, key := range []string{"name", "generateName", "namespace"} {
			if text := o.Text("metadata", key); text != "" {
				metadata[key] = text
			}
		}
		public.Source = m.Source
		public.Data = manifest.Map{"apiVersion": o.Data["apiVersion"], "kind": o.Data["kind"], "metadata": metadata}
	}
	return maskedEntry(mask.Secret, m, render.Encode(public), render.Manifest{}, nil)
}

// hideInlineValues hides the values that may land in a Secret, in each Application or ApplicationSet that differs between two outputs.
func (l *Loader) hideInlineValues(ctx context.Context, s *side, theirs, ours *node) {
	// The two outputs share the entry of an object that is equal in both.
	entries := containing(slices.Concat(ours.entries, theirs.entries), `"kind":"Application`)
	outputsWith := map[*entry]int{}
	for _, e := range entries {
		outputsWith[e]++
	}
	for _, e := range entries {
		if outputsWith[e] > 1 {
			continue
		}
		shown := parse(e.shown)
		if !argocd.IsApp(shown) {
			continue
		}
		landing := l.landingKeys(ctx, s, idOf(parse(e.actual), ours.actual.spec.Destination.Namespace))
		values := slices.DeleteFunc(mask.InlineValues(shown), func(value mask.Inline) bool {
			return !landing[value.Key] && !secretKey.MatchString(value.Key)
		})
		l.hideValues(e, valuesOf(values))
	}
}

// landingKeys returns the keys of an app's inline values that land in a Secret, if the app is in the tree.
func (l *Loader) landingKeys(ctx context.Context, s *side, id string) map[string]bool {
	keys := map[string]bool{}
	for n := range s.top.all() {
		if n.definition.id() == id && n.showsEffects() {
			for _, value := range l.landingValues(ctx, s, n, mask.InlineValues(n.definition.shown())) {
				keys[value.Key] = true
			}
		}
	}
	return keys
}
