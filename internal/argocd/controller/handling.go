package controller

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const optionsAnnotation = "argocd.argoproj.io/sync-options"

// Handling is what the controller does with an object.
type Handling struct {
	// Skipped is a sentence that says why Argo CD never applies the object, or "".
	Skipped string
	// Hook means that Argo CD runs the object at some stage, and does not compare it with the cluster.
	Hook bool
	// OnlyOnDelete marks a hook that runs when the app is deleted, and in no sync.
	OnlyOnDelete bool
	// ServerSide means that a sync uses server-side apply.
	ServerSide bool
	// Partial means server-side apply with no validation, which is how an app says that a manifest holds only some fields
	// of an object in the cluster. If that object does exist, Argo CD also syncs such a manifest without these options.
	Partial bool
	// WritesLastApplied means that a sync copies the object into an annotation, whose size is limited.
	WritesLastApplied bool
	// Recreated means that a change to an immutable field does not fail the sync, as the object is made anew.
	Recreated bool
	// NeverPruned means that no sync deletes the object once it is no longer rendered.
	NeverPruned bool
	// OutlivesApp means that the object stays even if its app is deleted with all the app's objects.
	OutlivesApp bool
}

// Handling returns what the controller does with one of the app's objects.
func (a *App) Handling(o manifest.Object) Handling {
	if reason := a.controller.filter.whyExcluded(o, a.targets); reason != "" {
		return Handling{Skipped: reason, NeverPruned: true, OutlivesApp: true}
	}
	h := a.syncOptions(o)
	switch roleOf(o) {
	case skipped:
		return Handling{Skipped: "Argo CD does not apply it, because its hook is Skip.", NeverPruned: true}
	case unknownHook:
		return Handling{Skipped: "Argo CD does not apply it, because it is a hook of a type that Argo CD never runs.", NeverPruned: true}
	case deleteHook:
		return Handling{Hook: true, OnlyOnDelete: true, Recreated: true, NeverPruned: true}
	case syncHook:
		h.Hook = true
		h.NeverPruned = true
		h.Recreated = h.Recreated || hookIsRecreated(o)
	case ordinary:
	}
	return h
}

// syncOptions combines the app's sync options with the object's. Each option has its own precedence.
func (a *App) syncOptions(o manifest.Object) Handling {
	own := annotationItems(o, optionsAnnotation)
	both := slices.Concat(own, a.options)
	replace := slices.Contains(both, "Replace=true")
	serverSide := !replace && slices.Contains(both, "ServerSideApply=true") && !slices.Contains(own, "ServerSideApply=false")

	// Argo CD reads Force only from the object. It never replaces a CRD or a Namespace, which would delete their contents.
	updatedInPlace := replace && (o.IsCRD() || o.Kind() == "Namespace")
	recreated := slices.Contains(own, "Force=true") && !serverSide && !updatedInPlace

	return Handling{
		ServerSide:        serverSide,
		Partial:           serverSide && slices.Contains(both, "Validate=false"),
		WritesLastApplied: !serverSide && !replace,
		Recreated:         recreated,
		NeverPruned:       firstValue(both, "Prune") == "false",
		OutlivesApp:       firstValue(both, "Delete") == "false" || o.IsCRD() || annotationHas(o, "helm.sh/resource-policy", "keep"),
	}
}

func firstValue(options []string, name string) string {
	for _, option := range options {
		if value, found := strings.CutPrefix(option, name+"="); found {
			return value
		}
	}
	return ""
}
