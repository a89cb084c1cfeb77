package fleet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
)

// findings is what the walks of a side have learnt about Argo CD. What a later walk does not
// find again is kept, since a setting may be the very reason why the app that holds it fails.
type findings struct {
	settings []setting
	plugins  renderedPlugins
	clusters []*entry
}

func (f *findings) add(s *side) {
	isFound := subjects{}
	for _, r := range s.settings {
		isFound.add(r.object)
	}
	f.settings = slices.Concat(s.settings, slices.DeleteFunc(f.settings, func(r setting) bool { return isFound.has(r.object) }))
	if f.plugins == nil {
		f.plugins = renderedPlugins{}
	}
	maps.Copy(f.plugins, s.renderedPlugins())
	if s.clusters.isOutdated {
		f.clusters = s.clusters.replacements
	}
}

// newSide returns a side that is ready for a walk.
func (l *Loader) newSide(checkout *argocd.Repository, options walkOptions, found roots, known findings) *side {
	g := options.given
	namespace := cmp.Or(g.argoNamespace(), guessArgoNamespace(found.files))
	return &side{
		checkout: checkout, given: g, roots: found, argoNamespace: namespace,
		config:   argocd.ReadConfig(g.settingsWith(known.settings)),
		helm:     cmp.Or(l.helmOf(g, known.settings), options.helm),
		plugins:  g.pluginsWith(known.plugins),
		clusters: newClusterList(g, namespace, known.clusters),
		byKey:    map[string]*node{}, rendered: subjects{},
	}
}

// helmOf returns the Helm that Argo CD bundles, unless the user has chosen one.
func (l *Loader) helmOf(g given, rendered []setting) generators.HelmVersion {
	return cmp.Or(l.options.Base.App.Policy.HelmVersion, argocd.HelmOf(g.versionWith(rendered)))
}
