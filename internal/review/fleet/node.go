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
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/review/reach"
)

// node is an app while the walk works on it. It holds secrets in the clear, so it never leaves this package.
type node struct {
	definition definition
	// parent is nil at the top of the tree.
	parent   *node
	children nodes

	status Status
	// reason says why the app failed, or was not rendered. Like warnings, it is safe to show.
	reason   string
	warnings []string
	// actual is the render with the real secrets. If the app has secrets, decoy and extra are renders with decoys.
	actual       attempt
	decoy, extra *attempt
	entries      []*entry
	// argoObjects holds those of the app's objects that Argo CD itself reads: apps, clusters, settings and plugins.
	argoObjects []*entry
	doubt       Doubt
	// mentionsApps means that the app's files hold Applications. It is looked for only if the user has left the app out.
	mentionsApps bool
	// reach holds the files of the checkout that a left-out app could read.
	reach []*reach.Reach
	// changedFiles and unseenFiles are for the App's fields of those names.
	changedFiles, unseenFiles []string
	took                      time.Duration

	// maskedSecrets and unverified are for the Outcome's fields of those names.
	maskedSecrets, unverified []string
	// isHiddenWhole means that only the names of the app's objects may be shown.
	isHiddenWhole bool
}

// definition says which app a node is, and where it was found.
type definition struct {
	kind, namespace, name string
	// object is the real version of entry, which belongs to the parent's output or to a root file. A plain directory has neither.
	object manifest.Object
	entry  *entry
	// shownName is safe to show, but may hold fingerprints.
	shownName string
	// key is the same for an app and its repeats, and differs for any other app.
	key string
	// file is the root file that defines the app, or "" if the app has a parent.
	file  string
	depth int
}

// id is the same for all apps of one kind, namespace and name.
func (d definition) id() string { return d.kind + " " + d.namespace + "/" + d.name }

func (d definition) needsClusters() bool {
	return d.kind == appset.Kind && appset.NeedsClusters(d.object)
}

func (d definition) hasSecrets() bool { return d.entry != nil && d.entry.hasSecrets }

// shown returns the object with a fingerprint in place of each secret.
func (d definition) shown() manifest.Object {
	if !d.hasSecrets() {
		return d.object
	}
	return parse(d.entry.shown)
}

func title(kind, name string) string {
	if kind == appset.Kind {
		return kind + " " + name
	}
	return name
}

// String is safe to show.
func (n *node) String() string { return title(n.definition.kind, mask.Display(n.definition.shownName)) }

// origin says where the app is defined: in a root file, or in a chain of other apps.
func (n *node) origin() string {
	if n.parent == nil {
		return n.definition.file
	}
	return n.parent.definition.id() + " " + n.parent.origin()
}

// invalidApp is the error for an Application or ApplicationSet that the cluster would refuse.
type invalidApp struct{ cause error }

func (e invalidApp) Error() string { return e.cause.Error() }

var (
	errLeftOut      = errors.New("it is left out")
	errGrantsDenied = errors.New("the branch changes the plugin's grants or the commands that have them, so it is not run; " +
		"to trust the new version, give --plugins a copy outside the checkout")
)

// unsupported holds the errors that say nothing against an app, as Argo CD may well render it.
var unsupported = []error{
	appset.ErrLive, argocd.ErrOtherPlugin, lookup.ErrNotGranted, render.ErrSecretAddress, errGrantsDenied, errRenderedPlugin,
}

func statusOf(err error) Status {
	_, isInvalid := errors.AsType[invalidApp](err)
	switch {
	case err == nil:
		return Rendered
	case errors.Is(err, errLeftOut):
		return LeftOut
	case isInvalid:
		return Invalid
	case slices.ContainsFunc(unsupported, func(target error) bool { return errors.Is(err, target) }):
		return Unsupported
	}
	return Failed
}

// nodes are the apps at one level of the tree.
type nodes []*node

// all yields each app once, parents first.
func (list nodes) all() iter.Seq[*node] {
	return preorder(list, func(n *node) (Status, []*node) { return n.status, n.children })
}

// withRepeats is all, and also yields the repeats.
func (list nodes) withRepeats() iter.Seq[*node] {
	return preorder(list, func(n *node) (Status, []*node) { return Rendered, n.children })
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
