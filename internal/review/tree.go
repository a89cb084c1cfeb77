package review

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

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

	object manifest.Object
	// identity is the same for its repeats, and for no other app.
	identity string
	// An app has a parent, or else stands in a file.
	parent *Node
	file   string
	depth  int
	spec   argocd.Spec
	// unknown lists its fields that the cluster would drop. Refused means that the cluster would not take it at all.
	unknown []string
	refused bool
	// namesakes are the identities that objects in several of its files have.
	namesakes map[manifest.Identity]bool
	requests  []argocd.Request
	results   []*render.Result
}

// ID is the same for an app, its repeats, and its namesakes for other installs of Argo CD.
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

// filesRead returns those that its sources read in a repository.
func (n *Node) filesRead(p *argocd.Repository) (names []string) {
	for i, result := range n.results {
		if n.requests[i].Repository == p {
			names = append(names, result.Inputs.Files()...)
		}
	}
	return names
}

// problem says why it has no objects to show, or is "".
func (n *Node) problem(skipUnsupported bool) string {
	if n.Skipped != "" && !skipUnsupported {
		return "is not rendered: " + n.Skipped + "; --skip-unsupported accepts that"
	}
	return n.Error
}

// warnings returns its own, and those of its unknown fields.
func (n *Node) warnings() []string {
	if len(n.unknown) == 0 {
		return n.Warnings
	}
	return append([]string{"the cluster drops its unknown fields: " + strings.Join(n.unknown, ", ")}, n.Warnings...)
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
		if problem := n.problem(skipUnsupported); problem != "" {
			problems = append(problems, fmt.Errorf("%s: %s", n, problem))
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
		for _, warning := range n.warnings() {
			warnings = append(warnings, fmt.Sprintf("%s: %s", n, warning))
		}
		warnings = append(warnings, n.Children.Warnings()...)
	}
	return warnings
}
