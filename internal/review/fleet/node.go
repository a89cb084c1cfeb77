package fleet

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// node is an app while the walk works on it. It holds secrets in the clear, so it never leaves this package.
type node struct {
	definition definition
	// parent is nil at the top of the tree.
	parent   *node
	children nodes

	status Status
	// reason says why the app failed, or was not rendered.
	reason   string
	warnings []string
	// unknownFields lists the fields of the definition that the cluster would drop.
	unknownFields []string
	// spec is the Application's. An ApplicationSet and a plain directory have only a destination.
	spec   argocd.Spec
	output output
	took   time.Duration
}

// definition says which app a node is, and where it was found.
type definition struct {
	kind, namespace, name string
	object                manifest.Object
	// key is the same for an app and its repeats, and differs for any other app.
	key string
	// file is the root file that defines the app, or "" if the app has a parent.
	file  string
	depth int
}

// id is the same for all apps of one kind, namespace and name.
func (d definition) id() string { return d.kind + " " + d.namespace + "/" + d.name }

// output is what an app's sources gave.
type output struct {
	generator string
	manifests []render.Manifest
	warnings  []string
	// requests has one entry for each source. results stops at the first source that failed.
	requests []argocd.Request
	results  []*render.Result
}

// isVolatile reports whether the same input could give another output.
func (o *output) isVolatile() bool {
	return slices.ContainsFunc(o.results, func(r *render.Result) bool { return len(r.Volatile) > 0 })
}

func title(kind, name string) string {
	if kind == appset.Kind {
		return kind + " " + name
	}
	return name
}

func (n *node) String() string { return title(n.definition.kind, n.definition.name) }

// origin says where the app is defined: in a root file, or in a chain of other apps.
func (n *node) origin() string {
	if n.parent == nil {
		return n.definition.file
	}
	return n.parent.String() + " " + n.parent.origin()
}

// invalidApp is the error for an Application or ApplicationSet that the cluster would refuse.
type invalidApp struct{ cause error }

func (e invalidApp) Error() string { return e.cause.Error() }

// fail records why the app has no objects.
func (n *node) fail(err error) {
	_, isInvalid := errors.AsType[invalidApp](err)
	switch {
	case isInvalid:
		n.status = Invalid
	case errors.Is(err, appset.ErrLive) || errors.Is(err, argocd.ErrOtherPlugin) || errors.Is(err, lookup.ErrNotGranted):
		n.status = Unsupported
	default:
		n.status = Failed
	}
	n.reason = err.Error()
	n.output.manifests = nil
}

// filesRead returns the files that the app's sources read in a repository.
func (n *node) filesRead(repository *argocd.Repository) (names []string) {
	for i, result := range n.output.results {
		if n.output.requests[i].Repository == repository {
			names = append(names, result.Inputs.Files()...)
		}
	}
	return names
}

// nodes are the apps at one level of the tree.
type nodes []*node

// all yields each app once, parents first.
func (list nodes) all() iter.Seq[*node] {
	return preorder(list, func(n *node) (Status, []*node) { return n.status, n.children })
}

func (list nodes) anyResult(matches func(*render.Result) bool) bool {
	for n := range list.all() {
		if slices.ContainsFunc(n.output.results, matches) {
			return true
		}
	}
	return false
}

// preorder yields the apps of a tree, parents first, and skips the repeats.
func preorder[T any](top []T, inspect func(T) (Status, []T)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, app := range top {
			status, children := inspect(app)
			if status == Repeated {
				continue
			}
			if !yield(app) {
				return
			}
			for below := range preorder(children, inspect) {
				if !yield(below) {
					return
				}
			}
		}
	}
}
