package fleet

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/mask"
)

// An app can create new apps for ever. No real tree comes near these limits.
const (
	maxApps  = 20_000
	maxDepth = 20
	// maxRepeats is how many apps with one source may be above each other, as when a chart of Applications is used at each level.
	maxRepeats = 6
)

// argoMarks are texts of which at least one is in the JSON of each object that Argo CD itself reads.
var argoMarks = slices.Concat([]string{`"kind":"App`, `"name":"argocd-cm`, argocd.PluginKind}, controller.Marks, argocd.VersionMarks)

// containing returns the entries that contain one of the texts. To search them is much quicker than to parse them.
func containing(entries []*entry, texts ...string) (found []*entry) {
	for _, e := range entries {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(e.actual.JSON, text) }) {
			found = append(found, e)
		}
	}
	return found
}

// addObjects records the apps, clusters and settings among the objects of a parent app,
// or of a root file if parent is nil. It returns the apps that have yet to be rendered.
func (s *side) addObjects(parent *node, file string, entries []*entry, reason mask.Reason) (pending nodes, err error) {
	siblings, defaultNamespace, depth := &s.top, s.argoNamespace, 0
	if parent != nil {
		siblings = &parent.children
		defaultNamespace = cmp.Or(parent.actual.spec.Destination.Namespace, s.argoNamespace)
		depth = parent.definition.depth + 1
	}
	for _, e := range containing(entries, argoMarks...) {
		o := parse(e.actual)
		namespace := cmp.Or(o.Namespace(), defaultNamespace)
		isElsewhere := s.isElsewhere(parent, namespace)
		if isSetting(o) && !isElsewhere {
			s.rendered.add(o)
		}
		switch {
		case appset.IsCluster(o) && namespace == s.argoNamespace:
			s.clusters.addRendered(e, o, isElsewhere)
		case parent != nil && !isElsewhere && o.Kind() == "ConfigMap" && !isSetting(o) && argocd.HoldsPlugin(o):
			parent.warnings = append(parent.warnings, s.addPluginFiles(e)...)
		case argocd.IsApp(o):
			d := definition{kind: o.Kind(), namespace: namespace, name: o.Name(), object: o, entry: e, file: file, depth: depth}
			d.shownName = shownText(reason, o, d.shown(), "metadata", "name")
			n := &node{definition: d, parent: parent}
			*siblings = append(*siblings, n)
			if s.register(n) {
				pending = append(pending, n)
			}
			if err := s.checkGrowth(n); err != nil {
				return nil, err
			}
		case appset.IsCluster(o) || !isSetting(o) && o.Kind() != "Deployment":
			continue
		default:
			s.settings = append(s.settings, setting{o, isElsewhere}) // A Deployment may show Argo CD's version.
		}
		if parent != nil {
			parent.argoObjects = append(parent.argoObjects, e)
		}
	}
	return pending, nil
}

// isElsewhere reports whether an object of an app's output goes to another cluster or namespace than Argo CD's own.
func (s *side) isElsewhere(parent *node, namespace string) bool {
	server := appset.LocalServer
	if parent != nil {
		server = cmp.Or(s.clusters.serverAt(parent.actual.spec.Destination), server)
	}
	return server != appset.LocalServer || namespace != s.argoNamespace
}

// register gives an app its key, and reports whether the app is to be rendered. Two apps with one
// name and different specs are both rendered, as a repository often serves several installs of Argo CD.
func (s *side) register(n *node) bool {
	d := &n.definition
	d.key = fmt.Sprintf("%s %x", d.id(), sha256.Sum256(manifest.AppendJSON(nil, d.object.Data["spec"])))
	for above := n.parent; above != nil; above = above.parent {
		if first := above.definition; first.id() == d.id() && first.key != d.key {
			const format = "%s defines it otherwise than %s, whose version was rendered"
			n.warnings = []string{fmt.Sprintf(format, d.entry.shown.Source, first.entry.shown.Source)}
			d.key = first.key
		}
	}
	if s.byKey[d.key] != nil {
		n.status = Repeated
		return false
	}
	s.byKey[d.key] = n
	return true
}

// checkGrowth refuses a tree that seems to have no end.
func (s *side) checkGrowth(n *node) error {
	locations := locationsOf(n)
	repeats := 1
	for above := n.parent; above != nil && len(locations) > 0; above = above.parent {
		if slices.Equal(locationsOf(above), locations) {
			repeats++
		}
	}
	var excess string
	switch {
	case len(s.byKey) > maxApps:
		excess = fmt.Sprintf("there are more than %d apps", maxApps)
	case n.status == Repeated:
		return nil
	case n.definition.depth >= maxDepth:
		excess = fmt.Sprintf("the apps have more than %d levels", maxDepth)
	case repeats > maxRepeats:
		excess = fmt.Sprintf("one source creates apps of itself at more than %d levels", maxRepeats)
	default:
		return nil
	}
	return fmt.Errorf("%s: %s, which is the limit; does an app create a new app each time?", n, excess)
}

// locationsOf returns the repository and the path or chart of each of an Application's sources.
func locationsOf(n *node) (locations []string) {
	spec := n.definition.object.Data["spec"]
	for _, source := range append(slices.Clone(manifest.Items(spec, "sources")), manifest.Get(spec, "source")) {
		if url := manifest.Text(source, "repoURL"); url != "" {
			locations = append(locations, url+" "+manifest.Text(source, "path")+" "+manifest.Text(source, "chart"))
		}
	}
	return locations
}
