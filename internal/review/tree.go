package review

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// Node is an Application or an ApplicationSet, rendered.
type Node struct {
	Kind, Name, Namespace, Project string
	Destination                    argocd.Destination
	Generator                      string
	// Manifests are its objects. Those of an ApplicationSet are Applications.
	Manifests []render.Manifest
	Took      time.Duration
	Warnings  []string
	// Error says why it failed, and Skipped why a dry run cannot render it.
	Error, Skipped string
	// Repeat marks one that stands elsewhere in the tree, as an app that manages itself does.
	Repeat   bool
	Children Tree

	object   manifest.Object
	depth    int
	requests []argocd.Request
	results  []*render.Result
	// rendered is false if all its results came from an earlier walk.
	rendered bool
}

// ID is the same for an app and its repeats.
func (n *Node) ID() string { return n.Kind + " " + n.Namespace + "/" + n.Name }

func (n *Node) String() string {
	if n.Kind == appset.Kind {
		return n.Kind + " " + n.Name
	}
	return n.Name
}

func (n *Node) objects() ([]manifest.Object, error) {
	return render.Objects(n.Manifests)
}

func (n *Node) setObjects(objects []manifest.Object) {
	n.Manifests = nil
	for _, o := range objects {
		n.Manifests = append(n.Manifests, render.Encode(o))
	}
}

// Tree is the apps at one level, each with those below it.
type Tree []*Node

// All yields each app once, parents first.
func (t Tree) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { t.each(yield) }
}

func (t Tree) each(yield func(*Node) bool) bool {
	return !slices.ContainsFunc(t, func(n *Node) bool { return !n.Repeat && (!yield(n) || !n.Children.each(yield)) })
}

// Err names every app that failed and, unless that is accepted, every one that was not rendered.
func (t Tree) Err(skipUnsupported bool) error {
	var problems []error
	for n := range t.All() {
		if n.Error != "" {
			problems = append(problems, fmt.Errorf("%s: %s", n, n.Error))
		} else if n.Skipped != "" && !skipUnsupported {
			problems = append(problems, fmt.Errorf("%s: is not rendered: %s; --skip-unsupported accepts that", n, n.Skipped))
		}
	}
	return errors.Join(problems...)
}

// Warnings returns those of all apps, each with its app's name.
func (t Tree) Warnings() (warnings []string) {
	for _, n := range t {
		if n.Skipped != "" {
			warnings = append(warnings, fmt.Sprintf("%s: is not rendered: %s", n, n.Skipped))
		}
		for _, warning := range n.Warnings {
			warnings = append(warnings, fmt.Sprintf("%s: %s", n, warning))
		}
		warnings = append(warnings, n.Children.Warnings()...)
	}
	return warnings
}

// Claim is an object that several apps would each keep in their own state.
type Claim struct {
	Object  string   `json:"object"`
	Cluster string   `json:"cluster"`
	Apps    []string `json:"apps"`
}

func (c Claim) String() string {
	return fmt.Sprintf("%s in %s is claimed by %s", c.Object, c.Cluster, strings.Join(c.Apps, " and "))
}

func title(id manifest.Identity) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// claims returns the objects that more than one app renders for one cluster.
func (t Tree) claims() ([]Claim, error) {
	type owned struct {
		cluster string
		id      manifest.Identity
		app     string
	}
	all, err := generators.Collect(slices.Collect(t.All()), func(n *Node) (found []owned, err error) {
		objects, err := n.objects()
		for _, o := range objects {
			if o.Name() != "" {
				found = append(found, owned{n.Destination.Cluster(), o.Identity(n.Destination.Namespace), n.String()})
			}
		}
		return found, err
	})
	var claims []Claim
	at := map[owned]int{}
	for _, o := range all {
		key := owned{cluster: o.cluster, id: o.id}
		if _, seen := at[key]; !seen {
			at[key], claims = len(claims), append(claims, Claim{Object: title(o.id), Cluster: o.cluster})
		}
		claims[at[key]].Apps = append(claims[at[key]].Apps, o.app)
	}
	return slices.DeleteFunc(claims, func(c Claim) bool { return len(c.Apps) < 2 }), err
}
