package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// An app can create new apps for ever. No real tree comes near these limits.
const (
	maxDepth = 50
	maxApps  = 50_000
)

// side is the tree of apps at one revision of the checkout. A walk fills it in.
type side struct {
	// checkout is the user's repository at that revision.
	checkout *argocd.Repository
	config   argocd.Config
	// argoNamespace is where Argo CD runs.
	argoNamespace string
	// searched names every file that the roots gave. files leaves out those that are part of an app.
	searched []string
	files    []rootFile

	top nodes
	// clusters holds the cluster Secrets that the walk met, and settings holds the AppProjects and Argo CD's ConfigMaps.
	clusters, settings []manifest.Object
	// byKey holds the apps that are rendered, or are about to be.
	byKey map[string]*node
}

type walkOptions struct {
	// needsApps makes a root with no apps an error. In a comparison, the other side may have the apps.
	needsApps bool
	// candidates, if not nil, are the only files that are searched in a root directory.
	candidates []string
}

// walk finds and renders the apps of one revision of the checkout.
func (l *Loader) walk(ctx context.Context, checkout *argocd.Repository, options walkOptions) (*side, error) {
	s := &side{checkout: checkout, config: argocd.ReadConfig(l.options.ArgoCD)}
	if len(l.options.Roots) == 0 {
		return s, l.renderDirectory(ctx, s)
	}
	if err := l.readRoots(s, options); err != nil {
		return nil, err
	}
	l.renderTree(ctx, s)

	// Only the rendered apps tell which files are real roots, and how Argo CD is set up.
	// If either differs from what was assumed, the walk is repeated, mostly from the memo.
	files := withoutAppParts(s)
	config := s.config
	if config == nil {
		config = argocd.ReadConfig(s.settings)
	}
	if len(files) < len(s.files) || !maps.Equal(config, s.config) {
		s = &side{checkout: checkout, config: config, searched: s.searched, files: files}
		l.renderTree(ctx, s)
	}
	return s, nil
}

func (l *Loader) readRoots(s *side, options walkOptions) error {
	seen := map[string]bool{}
	for _, root := range l.options.Roots {
		files, err := readRoot(root, s.checkout, options.candidates)
		if err != nil {
			return err
		}
		if options.needsApps && !slices.ContainsFunc(files, rootFile.hasApp) {
			return fmt.Errorf("%s: holds no Application or ApplicationSet", root.Label)
		}
		for _, f := range files {
			if !seen[f.name] {
				seen[f.name] = true
				s.files = append(s.files, f)
				s.searched = append(s.searched, f.name)
			}
		}
	}
	return nil
}

// renderDirectory renders the directory that the user named, with no Application.
func (l *Loader) renderDirectory(ctx context.Context, s *side) error {
	base := l.options.Base
	if kind, err := s.checkout.Files.Kind(base.App.Path); kind == repo.Missing {
		return err
	}
	env := maps.Clone(base.App.Env)
	env[generators.AppName] = base.AppName()
	n := &node{definition: definition{name: base.App.Path}}
	n.spec.Destination.Namespace = env[generators.AppNamespace]
	if err := l.renderSources(ctx, s, n, []argocd.Request{s.checkout.Request(base, base.App.Path, env)}); err != nil {
		n.fail(err)
	}
	s.top = nodes{n}
	return nil
}

// renderTree renders the apps of the root files, then the apps that those create, and so on.
func (l *Loader) renderTree(ctx context.Context, s *side) {
	s.byKey = map[string]*node{}
	s.argoNamespace = guessArgoNamespace(l.options.ArgoCD, s.files)
	pending := s.addObjects(nil, "", l.options.Clusters)
	for _, f := range s.files {
		pending = append(pending, s.addObjects(nil, f.name, f.objects)...)
		if f.err != nil {
			s.top = append(s.top, brokenFile(f))
		}
	}
	for len(pending) > 0 {
		var batch nodes
		batch, pending = nextBatch(pending)
		l.renderBatch(ctx, s, batch, len(s.byKey)-len(batch)-len(pending))
		if !l.options.Recursive {
			continue
		}
		for _, n := range batch {
			objects, err := parseContaining(n.output.manifests, argoMarks...)
			if err != nil {
				n.fail(err)
			}
			pending = append(pending, s.addObjects(n, "", objects)...)
		}
	}
}

// brokenFile returns the node that reports a root file which does not parse.
func brokenFile(f rootFile) *node {
	return &node{
		definition: definition{name: f.name, key: f.name, file: f.name},
		status:     Failed,
		reason:     strings.TrimPrefix(f.err.Error(), f.name+": "),
	}
}

// nextBatch holds back the ApplicationSets that need clusters, as long as another app may yet render a cluster Secret.
func nextBatch(pending nodes) (batch, later nodes) {
	for _, n := range pending {
		if n.definition.kind == appset.Kind && appset.NeedsClusters(n.definition.object) {
			later = append(later, n)
		} else {
			batch = append(batch, n)
		}
	}
	if len(batch) == 0 {
		return later, nil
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

// argoMarks are texts of which at least one is in the JSON of each object that Argo CD itself reads.
var argoMarks = []string{`"kind":"App`, `"kind":"ArgoCD"`, "argocd.argoproj.io/secret-type", `"name":"argocd-cm`}

// parseContaining parses only the manifests that contain one of the texts, which is much quicker than parsing all.
func parseContaining(manifests []render.Manifest, texts ...string) ([]manifest.Object, error) {
	var wanted []render.Manifest
	for _, m := range manifests {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(m.JSON, text) }) {
			wanted = append(wanted, m)
		}
	}
	return render.Objects(wanted)
}

// addObjects records the apps, clusters and settings among the objects of a parent app,
// or of a root file if parent is nil. It returns the apps that have yet to be rendered.
func (s *side) addObjects(parent *node, file string, objects []manifest.Object) (pending nodes) {
	siblings, defaultNamespace, depth := &s.top, s.argoNamespace, 0
	if parent != nil {
		siblings = &parent.children
		defaultNamespace = cmp.Or(parent.spec.Destination.Namespace, s.argoNamespace)
		depth = parent.definition.depth + 1
	}
	for _, o := range objects {
		namespace := cmp.Or(o.Namespace(), defaultNamespace)
		switch {
		case appset.IsCluster(o) && namespace == s.argoNamespace:
			s.addCluster(o)
		case argocd.IsConfig(o) || argocd.IsProject(o):
			s.settings = append(s.settings, o)
		case argocd.IsApp(o):
			n := &node{
				definition: definition{kind: o.Kind(), namespace: namespace, name: o.Name(), object: o, file: file, depth: depth},
				parent:     parent,
			}
			*siblings = append(*siblings, n)
			if s.register(n) {
				pending = append(pending, n)
			}
		}
	}
	return pending
}

// addCluster records a cluster Secret once, even if the Secret is both in a root file and rendered by an app.
func (s *side) addCluster(secret manifest.Object) {
	clusterName := func(o manifest.Object) string {
		name, _ := o.SecretText("name") // The clusters generator reports a broken Secret.
		return name
	}
	isSame := func(known manifest.Object) bool {
		return known.Name() == secret.Name() && clusterName(known) == clusterName(secret)
	}
	if !slices.ContainsFunc(s.clusters, isSame) {
		s.clusters = append(s.clusters, secret)
	}
}

// register gives an app its key, and reports whether the app is to be rendered. Two apps with one
// name and different specs are both rendered, as a repository often serves several installs of Argo CD.
func (s *side) register(n *node) bool {
	d := &n.definition
	d.key = fmt.Sprintf("%s %x", d.id(), sha256.Sum256(manifest.AppendJSON(nil, d.object.Data["spec"])))
	for above := n.parent; above != nil; above = above.parent {
		if first := above.definition; first.id() == d.id() && first.key != d.key {
			n.warnings = []string{fmt.Sprintf("%s defines it otherwise than %s, whose version was rendered", d.object.Source, first.object.Source)}
			d.key = first.key
		}
	}
	switch {
	case s.byKey[d.key] != nil:
		n.status = Repeated
		return false
	case d.depth > maxDepth || len(s.byKey) > maxApps:
		n.fail(fmt.Errorf("the apps go on past %d levels or %d apps; does one make a new one each time?", maxDepth, maxApps))
		return false
	}
	s.byKey[d.key] = n
	return true
}
