package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// side is the tree of apps at one revision of the checkout. A walk fills it in.
type side struct {
	// checkout is the user's repository at that revision.
	checkout *argocd.Repository
	given    given
	roots    roots
	config   argocd.Config
	// helm renders the charts of native sources. It is "" as long as Argo CD's version is unknown.
	helm generators.HelmVersion
	// argoNamespace is where Argo CD runs.
	argoNamespace string

	top nodes
	// clusters holds the cluster Secrets that the walk met.
	clusters   []*entry
	hasCluster map[string]bool
	// settings holds the other objects that Argo CD reads, and those that show its version.
	settings []manifest.Object
	// byKey holds the apps that are rendered, or are about to be.
	byKey map[string]*node
}

type walkOptions struct {
	given given
	// needsApps makes a root with no apps an error. In a comparison, the other side may have the apps.
	needsApps bool
	// candidates, if not nil, are the only files that are searched in a root directory.
	candidates []string
	// helm is the version to use unless the walk finds Argo CD's.
	helm generators.HelmVersion
}

// walk finds and renders the apps of one revision of the checkout.
func (l *Loader) walk(ctx context.Context, checkout *argocd.Repository, options walkOptions) (_ *side, err error) {
	s := &side{checkout: checkout, given: options.given, config: argocd.ReadConfig(options.given.argoCD), helm: options.helm}
	if len(l.options.Roots) == 0 {
		return s, l.walkDirectory(ctx, s)
	}
	s.roots, err = readRoots(l.options.Roots, checkout, options)
	if err != nil {
		return nil, err
	}
	if err := l.renderTree(ctx, s, true); err != nil {
		return nil, err
	}

	// Only the rendered apps tell which files are real roots, and how Argo CD is set up.
	// If either differs from what was assumed, the walk is repeated, mostly from the memo.
	again := &side{checkout: checkout, given: s.given, roots: s.roots, config: s.config, helm: cmp.Or(l.helmOf(s), options.helm)}
	again.roots.files = l.withoutAppParts(s)
	if again.config == nil {
		again.config = argocd.ReadConfig(s.settings)
	}
	if len(again.roots.files) == len(s.roots.files) && maps.Equal(again.config, s.config) && again.helm == options.helm {
		s.helm = again.helm
		return s, nil
	}
	return again, l.renderTree(ctx, again, false)
}

// helmOf returns the Helm of the Argo CD that the apps install, unless the user has chosen one.
func (l *Loader) helmOf(s *side) generators.HelmVersion {
	return cmp.Or(l.options.Base.App.Policy.HelmVersion, argocd.HelmOf(argocd.Version(s.settings)))
}

func (l *Loader) walkDirectory(ctx context.Context, s *side) error {
	dir := l.options.Base.App.Path
	if kind, err := s.checkout.Files.Kind(dir); kind == repo.Missing {
		return err
	}
	s.top = nodes{{definition: definition{name: dir, shownName: dir}}}
	l.renderApp(ctx, s, s.top[0])
	return nil
}

// renderTree renders the apps of the root files, then the apps that those create, and so on.
// If learnsHelm is set, it takes up Argo CD's version as soon as an app shows it.
func (l *Loader) renderTree(ctx context.Context, s *side, learnsHelm bool) error {
	s.byKey, s.hasCluster = map[string]*node{}, map[string]bool{}
	s.argoNamespace = guessArgoNamespace(s.given.argoCD, s.roots.files)
	var pending nodes
	add := func(parent *node, file string, entries []*entry) error {
		more, err := s.addObjects(parent, file, entries, l.maskReason())
		pending = append(pending, more...)
		return err
	}
	givenClusters := slices.Concat(s.given.clusters, clustersAmong(s.given.argoCD))
	if err := add(nil, "", plainEntries(render.EncodeAll(givenClusters))); err != nil {
		return err
	}
	for _, f := range s.roots.files {
		objects := f.entries
		if f.err != nil {
			s.top = append(s.top, brokenFile(f.name, f.err))
			objects = l.other.rootObjects[f.name]
		}
		if err := add(nil, f.name, objects); err != nil {
			return err
		}
	}
	for len(pending) > 0 {
		var batch nodes
		batch, pending = nextBatch(pending)
		if err := l.renderBatch(ctx, s, batch, len(s.byKey)-len(batch)-len(pending)); err != nil {
			return err
		}
		if !l.options.Recursive {
			continue
		}
		for _, n := range batch {
			output := n.entries
			if n.status != Rendered {
				output = l.other.argoObjects[n.definition.id()]
			}
			if err := add(n, "", output); err != nil {
				return err
			}
		}
		if learnsHelm {
			s.helm = cmp.Or(l.helmOf(s), s.helm)
		}
	}
	return nil
}

func clustersAmong(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !appset.IsCluster(o) })
}

// renderBatch renders apps side by side. doneBefore counts the apps of earlier batches.
func (l *Loader) renderBatch(ctx context.Context, s *side, batch nodes, doneBefore int) error {
	var done atomic.Int64
	isTooLarge := func() bool { return limit.Over(l.memo.kept(), l.options.MaxSize) }
	l.inParallel(len(batch), func(i int) {
		defer done.Add(1)
		n := batch[i]
		if isTooLarge() {
			return
		}
		if l.options.Progress != nil {
			l.options.Progress(doneBefore+int(done.Load()), len(s.byKey), n.String())
		}
		l.renderApp(ctx, s, n)
		n.doubt = doubtOfSetUp(s, n)
	})
	if isTooLarge() {
		return limit.Exceeded("the output of all apps", l.options.MaxSize, SizeVariable)
	}
	return nil
}

// brokenFile returns the node that reports a file which does not parse.
func brokenFile(name string, err error) *node {
	return &node{
		definition: definition{name: name, shownName: name, key: name, file: name},
		status:     Failed,
		reason:     strings.TrimPrefix(err.Error(), name+": "),
	}
}

// nextBatch takes first the apps that may install Argo CD, since its version says how to render the others.
// It takes last the ApplicationSets that need clusters, as long as another app may yet render a cluster Secret.
func nextBatch(pending nodes) (batch, later nodes) {
	rank := func(n *node) int {
		switch d := n.definition; {
		case d.kind == appset.Kind && appset.NeedsClusters(d.object):
			return 2
		case strings.Contains(strings.ReplaceAll(d.name, "-", ""), "argocd"):
			return 0
		}
		return 1
	}
	first := rank(slices.MinFunc(pending, func(a, b *node) int { return rank(a) - rank(b) }))
	for _, n := range pending {
		if rank(n) == first {
			batch = append(batch, n)
		} else {
			later = append(later, n)
		}
	}
	return batch, later
}

// guessArgoNamespace takes the namespace of the given settings, or else that of the first
// app in a file that the user named, or else that of the apps found in a directory.
func guessArgoNamespace(settings []manifest.Object, files []rootFile) string {
	const usual = "argocd"
	var named, found []string
	for _, o := range settings {
		named = append(named, o.Namespace())
	}
	for _, f := range files {
		for _, o := range f.objects {
			if argocd.IsApp(o) && f.found {
				found = append(found, o.Namespace())
			} else if argocd.IsApp(o) {
				named = append(named, cmp.Or(o.Namespace(), usual))
			}
		}
	}
	if slices.Contains(found, usual) {
		found = nil
	}
	return cmp.Or(cmp.Or(named...), cmp.Or(found...), usual)
}
