package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// An app can make new ones for ever; no real tree comes near these.
const (
	maxDepth = 50
	maxApps  = 50_000
)

// walk is one dry run of a tree of apps.
type walk struct {
	*Session
	// own is the checkout, as it is now or was at a revision.
	own    *argocd.Repository
	config argocd.Config
	// searched names all the files that the roots gave, and files holds those that are no part of an app.
	searched []string
	files    []rootFile
	// broken names those that do not parse.
	broken []string
	top    Tree

	argoNamespace string
	clusters      []manifest.Object
	// settings are the projects and ConfigMaps of Argo CD that were met.
	settings []manifest.Object
	seen     map[string]*Node
	done     atomic.Int64
}

// walk renders the apps in a repository. Candidates, if not nil, are the only files in directories that may hold apps.
func (s *Session) walk(ctx context.Context, own *argocd.Repository, candidates []string) (*walk, error) {
	w := &walk{Session: s, own: own, config: argocd.ReadConfig(s.ArgoCD)}
	if len(s.roots) == 0 {
		return w, w.runDir(ctx)
	}
	taken := map[string]bool{}
	for _, r := range s.roots {
		files, err := r.read(own, candidates)
		if err != nil {
			return nil, err
		}
		if !s.comparing && !slices.ContainsFunc(files, rootFile.hasApp) {
			return nil, fmt.Errorf("%s: holds no Application or ApplicationSet", r.label)
		}
		for _, f := range files {
			if !taken[f.name] {
				taken[f.name], w.files, w.searched = true, append(w.files, f), append(w.searched, f.name)
			}
		}
	}
	w.run(ctx)
	// Only now is it known what the roots are, and how Argo CD is set up. A second run finds most results in memory.
	files, config := withoutParts(w.files, w.top, own), w.config
	if config == nil {
		config = argocd.ReadConfig(w.settings)
	}
	if len(files) < len(w.files) || !maps.Equal(config, w.config) {
		w = &walk{Session: s, own: own, config: config, searched: w.searched, files: files}
		w.run(ctx)
	}
	return w, nil
}

func (w *walk) runDir(ctx context.Context) error {
	if kind, err := w.own.Files.Kind(w.Base.Path); kind == repo.Missing {
		return err
	}
	env := maps.Clone(w.Base.Env)
	env[generators.AppName] = w.Base.AppName()
	n := &Node{Name: w.Base.Path, Destination: argocd.Destination{Namespace: env[generators.AppNamespace]}}
	n.fail(w.renderRequests(ctx, n, []argocd.Request{w.own.Request(w.Base, w.Base.Path, env)}))
	w.top = Tree{n}
	return nil
}

// findNamespace guesses where Argo CD runs.
func (w *walk) findNamespace() string {
	const usual = "argocd"
	var named []string
	for _, o := range w.ArgoCD {
		named = append(named, o.Namespace())
	}
	var found []string
	for _, f := range w.files {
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

func (w *walk) run(ctx context.Context) {
	w.seen, w.argoNamespace = map[string]*Node{}, w.findNamespace()
	top := &Node{depth: -1, Destination: argocd.Destination{Namespace: w.argoNamespace}}
	pending := w.adopt(top, w.Clusters)
	for _, f := range w.files {
		top.file = f.name
		pending = append(pending, w.adopt(top, f.objects)...)
		if f.err != nil {
			w.broken = append(w.broken, f.name)
			top.Children = append(top.Children, &Node{Name: f.name, identity: f.name, file: f.name, Error: strings.TrimPrefix(f.err.Error(), f.name+": ")})
		}
	}
	for len(pending) > 0 {
		// Sets that need clusters wait, as any other app may yet render one.
		var now, later []*Node
		for _, n := range pending {
			if n.Kind == appset.Kind && appset.NeedsClusters(n.object) {
				later = append(later, n)
			} else {
				now = append(now, n)
			}
		}
		pending = later
		if len(now) == 0 {
			now, pending = later, nil
		}
		w.renderAll(ctx, now)
		for _, n := range now {
			if w.Recursive {
				pending = append(pending, w.adopt(n, n.notable())...)
			}
		}
	}
	w.top = top.Children
}

// argoMarks are in the JSON of each object that tells Argo CD something.
var argoMarks = []string{`"kind":"App`, `"kind":"ArgoCD"`, "argocd.argoproj.io/secret-type", `"name":"argocd-cm`}

// notable parses only the objects that could matter to the walk.
func (n *Node) notable() []manifest.Object {
	objects, err := render.Objects(slices.DeleteFunc(slices.Clone(n.Manifests), func(m render.Manifest) bool {
		return !slices.ContainsFunc(argoMarks, func(mark string) bool { return strings.Contains(m.JSON, mark) })
	}))
	n.fail(err)
	return objects
}

// adopt gives parent its children, and returns those that have yet to be rendered.
func (w *walk) adopt(parent *Node, objects []manifest.Object) (fresh []*Node) {
	for _, o := range objects {
		namespace := cmp.Or(o.Namespace(), parent.Destination.Namespace, w.argoNamespace)
		switch {
		case appset.IsCluster(o) && namespace == w.argoNamespace:
			w.addCluster(o)
		case argocd.IsConfig(o) || argocd.IsProject(o):
			w.settings = append(w.settings, o)
		case argocd.IsApp(o):
			n := &Node{Kind: o.Kind(), Name: o.Name(), Namespace: namespace, object: o, depth: parent.depth + 1, file: parent.file}
			if n.depth > 0 {
				n.parent, n.file = parent, ""
			}
			parent.Children = append(parent.Children, n)
			if w.isFresh(n) {
				fresh = append(fresh, n)
			}
		}
	}
	return fresh
}

// addCluster counts once a Secret that is both found and rendered.
func (w *walk) addCluster(o manifest.Object) {
	id := func(o manifest.Object) string {
		name, _ := o.SecretText("name") // The generator reports a broken Secret.
		return o.Name() + " " + name
	}
	if !slices.ContainsFunc(w.clusters, func(known manifest.Object) bool { return known.Name() == o.Name() && id(known) == id(o) }) {
		w.clusters = append(w.clusters, o)
	}
}

// isFresh reports whether an app has yet to be rendered. Two of one name that differ
// are both rendered, as a repository often serves several installs of Argo CD.
func (w *walk) isFresh(n *Node) bool {
	n.identity = fmt.Sprintf("%s %x", n.ID(), sha256.Sum256(manifest.AppendJSON(nil, n.object.Data["spec"])))
	for above := n.parent; above != nil; above = above.parent {
		if above.ID() == n.ID() && above.identity != n.identity {
			n.Warnings = []string{fmt.Sprintf("%s defines it otherwise than %s, whose version was rendered", n.object.Source, above.object.Source)}
			n.identity = above.identity
		}
	}
	switch {
	case w.seen[n.identity] != nil:
		n.Repeat = true
	case n.depth > maxDepth || len(w.seen) > maxApps:
		n.Error = fmt.Sprintf("the apps go on past %d levels or %d apps; does one make a new one each time?", maxDepth, maxApps)
	default:
		w.seen[n.identity] = n
	}
	return w.seen[n.identity] == n
}
