package fleet

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

// Four sources can describe one setting, project, repository or cluster. From the strongest to the weakest, they are
// the flags, a running Argo CD, the apps' output, and .slipway/. The output is above the folder because it is what
// Argo CD will have after the merge.

// setting is an object of the apps' output that Argo CD reads, or that shows its version.
type setting struct {
	object manifest.Object
	// isElsewhere means that the object goes to another cluster or namespace than Argo CD's, so it is for another Argo CD.
	isElsewhere bool
}

// subjectsOf names what an object describes. Objects that share a subject are versions of one thing.
// Argo CD's API does not tell the names of its Secrets, so those are also matched by their content.
func subjectsOf(o manifest.Object) []string {
	subjects := []string{o.Kind() + " " + o.Name()}
	switch {
	case appset.IsCluster(o):
		for _, text := range []string{o.SecretField("name"), serverOf(o)} {
			if text != "" {
				subjects = append(subjects, "cluster "+text)
			}
		}
	case o.Kind() == "Secret":
		subjects = append(subjects, "repository "+o.SecretField("project")+" "+giturl.Fold(o.SecretField("url")))
	case o.Kind() == "ArgoCD":
		subjects = append(subjects, "ConfigMap argocd-cm", "ConfigMap argocd-cmd-params-cm")
	}
	return subjects
}

// subjects is a set of the names that subjectsOf gives.
type subjects map[string]bool

func subjectsIn(objects []manifest.Object) subjects {
	set := subjects{}
	for _, o := range objects {
		set.add(o)
	}
	return set
}

func (set subjects) add(o manifest.Object) {
	for _, subject := range subjectsOf(o) {
		set[subject] = true
	}
}

func (set subjects) has(o manifest.Object) bool {
	return slices.ContainsFunc(subjectsOf(o), func(subject string) bool { return set[subject] })
}

// overlay returns the strong objects, and those of the weak that describe something else.
func overlay(strong, weak []manifest.Object) []manifest.Object {
	return slices.Concat(strong, slices.DeleteFunc(slices.Clone(weak), subjectsIn(strong).has))
}

// settingsWith returns the settings, projects and repositories that count, if the apps render these.
func (g given) settingsWith(rendered []setting) []manifest.Object {
	hasConfig, hasProjects := slices.ContainsFunc(g.argoCD, argocd.IsConfig), slices.ContainsFunc(g.argoCD, argocd.IsProject)
	inLive, inFolder := subjectsIn(g.live.settings), subjectsIn(g.folder.settings)
	objects := overlay(g.argoCD, g.live.settings)
	for _, r := range rendered {
		o := r.object
		isReplaced := hasConfig && argocd.IsConfig(o) || hasProjects && argocd.IsProject(o) || inLive.has(o)
		if isSetting(o) && !isReplaced && (!r.isElsewhere || !inFolder.has(o)) {
			objects = append(objects, o)
		}
	}
	return overlay(objects, g.folder.settings)
}

// versionWith returns Argo CD's version if the apps render these objects, or "" if it is unknown.
func (g given) versionWith(rendered []setting) string {
	var objects []manifest.Object
	for _, r := range rendered {
		if !r.isElsewhere || g.folder.info.Version == "" {
			objects = append(objects, r.object)
		}
	}
	return cmp.Or(g.live.info.Version, argocd.Version(objects), g.folder.info.Version)
}

// withoutRemoved returns the working tree's inputs without the folder's copies of the objects that the apps
// rendered before the change and no longer do. Such a copy would hide the removal.
func withoutRemoved(b bothSides) (g given, anyRemoved bool) {
	was := b.before.given.folder
	hadCopy := subjectsIn(slices.Concat(was.settings, was.clusters))
	isRemoved := func(o manifest.Object) bool {
		removed := hadCopy.has(o) && b.before.rendered.has(o) && !b.after.rendered.has(o)
		anyRemoved = anyRemoved || removed
		return removed
	}
	g = b.after.given
	g.folder.settings = slices.DeleteFunc(slices.Clone(g.folder.settings), isRemoved)
	g.folder.clusters = slices.DeleteFunc(slices.Clone(g.folder.clusters), isRemoved)
	return g, anyRemoved
}
