package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin"
	"github.com/slipway/slipway/plugin/apps/appset"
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
	own *place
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
	if i := slices.IndexFunc(objects, isApp); i >= 0 {
		w.argoNamespace = cmp.Or(objects[i].Namespace(), "argocd")
	}
	top := &Node{depth: -1, Destination: Destination{Namespace: w.argoNamespace}}
	pending := w.adopt(top, objects)
	for len(pending) > 0 {
		// Sets that need clusters wait, as any other app may yet render one.
		var now, later []*Node
		for _, n := range pending {
			if n.Kind == kindSet && appset.NeedsClusters(n.object) {
				later = append(later, n)
			} else {
				now = append(now, n)
			}
		}
		if pending = later; len(now) == 0 {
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
	candidates := plugin.Result{Manifests: slices.DeleteFunc(slices.Clone(n.Manifests), func(m plugin.Manifest) bool {
		return !strings.Contains(m.JSON, `"kind":"Application`) && !strings.Contains(m.JSON, "argocd.argoproj.io/secret-type")
	})}
	objects, err := candidates.Objects()
	n.fail(err)
	return objects
}

// adopt gives parent its children, and returns those that have yet to be rendered.
func (w *walk) adopt(parent *Node, objects []manifest.Object) (fresh []*Node) {
	for _, o := range objects {
		if appset.IsCluster(o) {
			w.clusters = append(w.clusters, o)
		}
		if !isApp(o) {
			continue
		}
		n := &Node{Kind: o.Kind(), Name: o.Name(), Namespace: cmp.Or(o.Namespace(), parent.Destination.Namespace, w.argoNamespace), object: o, depth: parent.depth + 1}
		parent.Children = append(parent.Children, n)
		switch first := w.seen[n.ID()]; {
		case first != nil:
			if n.Repeat = true; !reflect.DeepEqual(first.object.Data["spec"], o.Data["spec"]) {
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
	var next atomic.Int64
	var lanes sync.WaitGroup
	// More lanes than workers keep them busy while others look up or download.
	for range min(len(nodes), 2*workers()) {
		lanes.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(nodes); i = int(next.Add(1)) - 1 {
				w.renderNode(ctx, nodes[i])
			}
		})
	}
	lanes.Wait()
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
	case n.Kind == kindSet:
		n.fail(w.expand(ctx, n))
	default:
		n.fail(w.render(ctx, n))
	}
	n.Took += time.Since(began)
}

func (n *Node) fail(err error) {
	switch {
	case err == nil:
	case errors.Is(err, appset.ErrLive) || errors.Is(err, errOtherPlugin):
		n.Skipped, n.Manifests = err.Error(), nil
	default:
		n.Error, n.Manifests = err.Error(), nil
	}
}

func (w *walk) expand(ctx context.Context, n *Node) error {
	n.Destination = Destination{Name: appset.LocalName, Namespace: n.Namespace}
	apps, err := appset.Expand(ctx, n.object, appset.World{Clusters: w.clusters, Repo: func(ctx context.Context, url, revision string) (*repo.FS, error) {
		p, err := w.places.git(ctx, w.own, url, revision)
		if err != nil {
			return nil, err
		}
		return p.files, nil
	}})
	n.setObjects(apps)
	if err == nil && len(apps) == 0 {
		n.Warnings = []string{"it generates no Applications"}
	}
	return cmp.Or(err, manifest.Validate(apps))
}

func (w *walk) render(ctx context.Context, n *Node) error {
	var spec applicationSpec
	if err := manifest.Decode(n.object.Data["spec"], &spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	n.Project, n.Destination = cmp.Or(spec.Project, "default"), spec.Destination
	tasks, err := w.tasks(ctx, n, spec)
	if err != nil {
		return err
	}
	return w.renderTasks(ctx, n, tasks)
}

func (w *walk) renderTasks(ctx context.Context, n *Node, tasks []task) error {
	n.tasks = tasks
	var generators []string
	for _, t := range tasks {
		result := w.earlier.recall(t)
		if result == nil {
			rendered, trace, err := w.pool.Render(ctx, t.Request)
			if n.Took -= trace.Wait; err != nil {
				return err
			}
			result, n.rendered = rendered, true
		}
		name := result.Generator
		if t.Frontend.Native {
			name = "native " + name
		}
		generators, n.results = append(generators, name), append(n.results, result)
		n.Manifests, n.Warnings = append(n.Manifests, result.Manifests...), append(n.Warnings, result.Warnings...)
	}
	n.Generator = strings.Join(slices.Compact(generators), ", ")
	if len(tasks) < 2 {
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
