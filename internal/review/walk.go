package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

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
	own *argocd.Repository
	// remembering asks for each render's inputs, and earlier holds another walk's.
	remembering bool
	earlier     *memory

	argoNamespace string
	clusters      []manifest.Object
	seen          map[string]*Node
	done          atomic.Int64
}

func (w *walk) run(ctx context.Context, objects []manifest.Object) Tree {
	w.seen, w.clusters = map[string]*Node{}, slices.Clone(w.Clusters)
	if i := slices.IndexFunc(objects, argocd.IsApp); i >= 0 {
		w.argoNamespace = cmp.Or(objects[i].Namespace(), "argocd")
	}
	top := &Node{depth: -1, Destination: argocd.Destination{Namespace: w.argoNamespace}}
	pending := w.adopt(top, objects)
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
	return top.Children
}

// notable parses only the objects that could be apps or clusters.
func (n *Node) notable() []manifest.Object {
	objects, err := render.Objects(slices.DeleteFunc(slices.Clone(n.Manifests), func(m render.Manifest) bool {
		return !strings.Contains(m.JSON, `"kind":"Application`) && !strings.Contains(m.JSON, "argocd.argoproj.io/secret-type")
	}))
	n.fail(err)
	return objects
}

// adopt gives parent its children, and returns those that have yet to be rendered.
func (w *walk) adopt(parent *Node, objects []manifest.Object) (fresh []*Node) {
	for _, o := range objects {
		if appset.IsCluster(o) {
			w.clusters = append(w.clusters, o)
		}
		if !argocd.IsApp(o) {
			continue
		}
		n := &Node{Kind: o.Kind(), Name: o.Name(), Namespace: cmp.Or(o.Namespace(), parent.Destination.Namespace, w.argoNamespace), object: o, depth: parent.depth + 1}
		parent.Children = append(parent.Children, n)
		switch first := w.seen[n.ID()]; {
		case first != nil:
			n.Repeat = true
			if !reflect.DeepEqual(first.object.Data["spec"], o.Data["spec"]) {
				n.Warnings = []string{fmt.Sprintf("%s defines it otherwise than %s, whose version was rendered", o.Source, first.object.Source)}
			}
		case n.depth > maxDepth || len(w.seen) > maxApps:
			n.Error = fmt.Sprintf("the apps go on past %d levels or %d apps; does one make a new one each time?", maxDepth, maxApps)
		default:
			w.seen[n.ID()], fresh = n, append(fresh, n)
		}
	}
	return fresh
}

func (w *walk) renderAll(ctx context.Context, nodes []*Node) {
	// Twice as many as workers keeps those busy while others look up or download.
	var group errgroup.Group
	group.SetLimit(2 * workers())
	for _, n := range nodes {
		group.Go(func() error { w.renderNode(ctx, n); return nil })
	}
	_ = group.Wait() // Each failure is in its Node.
}

func (w *walk) renderNode(ctx context.Context, n *Node) {
	defer w.done.Add(1)
	if w.Progress != nil {
		w.Progress(int(w.done.Load()), len(w.seen), n.Name)
	}
	began := time.Now()
	switch {
	case ctx.Err() != nil:
		n.fail(context.Cause(ctx))
	case n.Kind == appset.Kind:
		n.fail(w.expand(ctx, n))
	default:
		n.fail(w.render(ctx, n))
	}
	n.Took += time.Since(began)
}

func (n *Node) fail(err error) {
	switch {
	case err == nil:
	case errors.Is(err, appset.ErrLive) || errors.Is(err, argocd.ErrOtherPlugin):
		n.Skipped, n.Manifests = err.Error(), nil
	default:
		n.Error, n.Manifests = err.Error(), nil
	}
}

func (w *walk) git(ctx context.Context, url, revision string) (*argocd.Repository, error) {
	return w.repositories.git(ctx, w.own, url, revision)
}

func (w *walk) expand(ctx context.Context, n *Node) error {
	n.Destination = argocd.Destination{Name: appset.LocalName, Namespace: n.Namespace}
	apps, err := appset.Expand(ctx, n.object, appset.World{Clusters: w.clusters, Repo: func(ctx context.Context, url, revision string) (*repo.FS, error) {
		p, err := w.git(ctx, url, revision)
		if err != nil {
			return nil, err
		}
		return p.Files, nil
	}})
	n.setObjects(apps)
	if err == nil && len(apps) == 0 {
		n.Warnings = []string{"it generates no Applications"}
	}
	return cmp.Or(err, manifest.Validate(apps))
}

func (w *walk) render(ctx context.Context, n *Node) error {
	var spec argocd.Spec
	if err := manifest.Decode(n.object.Data["spec"], &spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	spec.Project = cmp.Or(spec.Project, "default")
	n.Project, n.Destination = spec.Project, spec.Destination
	server, name := argocd.RepoServer{Base: w.Base, Git: w.git, Chart: w.repositories.chart, Plugins: w.Plugins, Discover: w.pool.Discover}, n.Name
	if n.depth > 0 {
		server.Base.Params = nil
	}
	if n.Namespace != w.argoNamespace {
		name = n.Namespace + "_" + name
	}
	requests, err := server.Requests(ctx, name, spec)
	if err != nil {
		return err
	}
	return w.renderRequests(ctx, n, requests)
}

func (w *walk) renderRequests(ctx context.Context, n *Node, requests []argocd.Request) error {
	n.requests = requests
	var generators []string
	for _, req := range requests {
		result := w.earlier.recall(req, w.own)
		if result == nil {
			req.WantInputs = w.remembering
			rendered, trace, err := w.pool.Render(ctx, req.Request)
			n.Took -= trace.Wait
			if err != nil {
				return err
			}
			result, n.rendered = rendered, true
		}
		name := result.Generator
		if req.Native {
			name = "native " + name
		}
		generators, n.results = append(generators, name), append(n.results, result)
		n.Manifests, n.Warnings = append(n.Manifests, result.Manifests...), append(n.Warnings, result.Warnings...)
	}
	n.Generator = strings.Join(slices.Compact(generators), ", ")
	if len(requests) < 2 {
		return nil
	}
	// Between sources, Argo CD lets the last one win.
	objects, err := n.objects()
	for i := range objects {
		objects[i].Lenient = true
	}
	if err == nil {
		objects, err = manifest.Dedupe(objects, n.Destination.Namespace, func(warning string) { n.Warnings = append(n.Warnings, warning) })
	}
	n.setObjects(objects)
	return err
}
