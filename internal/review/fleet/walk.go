package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/limit"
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

	plugins []argocd.Plugin

	top      nodes
	clusters *clusterList
	// settings holds the other objects of the apps that Argo CD reads, and those that show its version.
	settings    []setting
	pluginFiles []pluginFile
	// rendered names the settings and clusters that the apps give this Argo CD.
	rendered subjects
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

// maxWalks bounds the walks of one side. Each further walk needs a plugin or a setting that only the walk before it could find.
const maxWalks = 8

// walk finds and renders the apps of one revision of the checkout.
//
// Only the rendered apps tell which files are real roots, and how Argo CD is set up.
// While either differs from what was assumed, the walk is repeated, mostly from the memo.
func (l *Loader) walk(ctx context.Context, checkout *argocd.Repository, options walkOptions) (*side, error) {
	var known findings
	if len(l.options.Roots) == 0 {
		s := l.newSide(checkout, options, roots{}, known)
		return s, l.walkDirectory(ctx, s)
	}
	found, err := l.readRoots(ctx, checkout, options)
	if err != nil {
		return nil, err
	}
	s := l.newSide(checkout, options, found, known)
	for walks := range maxWalks {
		assumedHelm := s.helm
		if err := l.renderTree(ctx, s, walks == 0); err != nil {
			return nil, err
		}
		known.add(s)
		found.files = l.withoutAppParts(s)
		next := l.newSide(checkout, options, found, known)
		sameSetup := maps.Equal(next.config, s.config) && next.helm == assumedHelm && reflect.DeepEqual(next.plugins, s.plugins)
		if sameSetup && len(found.files) == len(s.roots.files) && !s.clusters.isOutdated {
			s.helm = next.helm
			return s, nil
		}
		s = next
	}
	return nil, fmt.Errorf("the apps render other settings or plugins for Argo CD each time, even after %d rounds; "+
		"give the right ones with --argocd-config and --plugins", maxWalks)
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
	var pending nodes
	add := func(parent *node, file string, entries []*entry) error {
		more, err := s.addObjects(parent, file, entries, l.reason)
		pending = append(pending, more...)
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
		s.clusters.isUsed = s.clusters.isUsed || batch[0].definition.needsClusters()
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
			s.helm = cmp.Or(l.helmOf(s.given, s.settings), s.helm)
		}
	}
	return nil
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
		case d.needsClusters():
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

// guessArgoNamespace takes the namespace of the first app
// in a file that the user named, or else that of the apps found in a directory.
func guessArgoNamespace(files []rootFile) string {
	const usual = "argocd"
	var named, found []string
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
