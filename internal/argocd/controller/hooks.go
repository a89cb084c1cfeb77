package controller

import (
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	argoHook = "argocd.argoproj.io/hook"
	helmHook = "helm.sh/hook"
)

// role is what an object's hook annotations make of it.
type role int

const (
	ordinary role = iota
	syncHook
	deleteHook
	// skipped has the hook Skip.
	skipped
	// unknownHook has only hooks that Argo CD never runs, such as Helm's test.
	unknownHook
)

func roleOf(o manifest.Object) role {
	annotations := manifest.Fields(o.Data, "metadata", "annotations")
	_, hasArgo := annotations[argoHook]
	_, hasHelm := annotations[helmHook]
	skips := annotationHas(o, argoHook, "Skip")
	switch {
	case annotationHas(o, argoHook, "PreSync", "Sync", "PostSync", "SyncFail"):
		return syncHook
	case !skips && annotationHas(o, helmHook, "pre-install", "pre-upgrade", "post-install", "post-upgrade"):
		return syncHook
	case annotationHas(o, argoHook, "PreDelete", "PostDelete"), annotationHas(o, helmHook, "pre-delete", "post-delete"):
		return deleteHook
	case skips:
		return skipped
	case hasArgo, hasHelm && manifest.Text(annotations, helmHook) != "crd-install":
		return unknownHook
	}
	return ordinary
}

// hookIsRecreated reports whether a sync finds no earlier copy of a hook, or deletes that copy first.
// The exception is a hook with a fixed name that is deleted only when it fails.
func hookIsRecreated(o manifest.Object) bool {
	const argoPolicy, helmPolicy = "argocd.argoproj.io/hook-delete-policy", "helm.sh/hook-delete-policy"
	onFailure := annotationHas(o, argoPolicy, "HookFailed") || annotationHas(o, helmPolicy, "hook-failed")
	otherwise := annotationHas(o, argoPolicy, "BeforeHookCreation", "HookSucceeded") ||
		annotationHas(o, helmPolicy, "before-hook-creation", "hook-succeeded")
	return o.Name() == "" || otherwise || !onFailure
}

func annotationItems(o manifest.Object, key string) []string {
	return commaList(o.Text("metadata", "annotations", key))
}

// annotationHas reports whether an annotation's list has any of the wanted items.
func annotationHas(o manifest.Object, key string, wanted ...string) bool {
	return slices.ContainsFunc(annotationItems(o, key), func(item string) bool { return slices.Contains(wanted, item) })
}
