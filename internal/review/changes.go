package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// Action is what happens to an object. They are listed in this order.
type Action int

// The actions.
const (
	Deleted Action = iota
	Changed
	Added
)

func (a Action) String() string { return [...]string{"deleted", "changed", "added"}[a] }

// Change is one object that differs.
type Change struct {
	Action      Action
	App, Object string
	// Danger says what else a deletion takes with it.
	Danger string
	// Unstable lists the fields that differ on every render, and so were not compared.
	Unstable []string
	// Diff holds unified hunks of the object's YAML.
	Diff string
}

var dangers = map[string]string{
	"/Namespace": "this deletes everything in the namespace",
	"apiextensions.k8s.io/CustomResourceDefinition": "this deletes every object of that kind",
	"/PersistentVolumeClaim":                        "this may delete the volume's data",
	"cluster.x-k8s.io/Cluster":                      "this deletes the cluster",
}

// Changes compares the objects by their identity, deletions first. No app of c may have failed.
func (s *Session) Changes(ctx context.Context, c Comparison) ([]Change, error) {
	before := map[string]*Node{}
	for n := range c.Before.All() {
		before[n.ID()] = n
	}
	var changes []Change
	add := func(old, now *Node) error {
		if slices.Equal(old.Manifests, now.Manifests) && old.Destination == now.Destination || old.Skipped+now.Skipped != "" {
			return nil
		}
		more, err := s.compareApp(ctx, old, now)
		changes = append(changes, more...)
		return err
	}
	for n := range c.After.All() {
		if err := add(cmp.Or(before[n.ID()], &Node{}), n); err != nil {
			return nil, err
		}
		delete(before, n.ID())
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if err := add(before[id], &Node{}); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Action, b.Action) })
	return changes, nil
}

// slot tells apart objects that have only a generateName, by their order.
type slot struct {
	cluster string
	id      manifest.Identity
	nth     int
}

func (n *Node) slots() (order []slot, at map[slot]manifest.Map, err error) {
	objects, err := n.objects()
	at = map[slot]manifest.Map{}
	for _, o := range objects {
		s := slot{cluster: n.Destination.Cluster(), id: o.Identity(n.Destination.Namespace)}
		for s.id.Name = cmp.Or(s.id.Name, o.Text("metadata", "generateName")+"*"); at[s] != nil; {
			s.nth++
		}
		order, at[s] = append(order, s), o.Data
	}
	return order, at, err
}

func (s *Session) compareApp(ctx context.Context, old, now *Node) (changes []Change, err error) {
	oldOrder, was, oldErr := old.slots()
	order, is, err := now.slots()
	again, againErr := s.renderAgain(ctx, now)
	if err := cmp.Or(oldErr, err, againErr); err != nil {
		return nil, err
	}
	for _, at := range append(slices.DeleteFunc(oldOrder, func(at slot) bool { return is[at] != nil }), order...) {
		c := Change{Action: Changed, App: cmp.Or(now.String(), old.String()), Object: title(at.id)}
		a, b := was[at], is[at]
		if b != nil && again[at] != nil {
			c.Unstable = markUnstable("", a, b, again[at])
		}
		if at.id.Group == "" && at.id.Kind == "Secret" {
			maskSecret(a, b)
		}
		if a == nil {
			c.Action = Added
		} else if b == nil {
			c.Action, c.Danger = Deleted, dangers[at.id.Group+"/"+at.id.Kind]
		}
		c.Diff = hunks(a, b)
		if c.Diff != "" {
			changes = append(changes, c)
		} else if len(c.Unstable) > 0 {
			now.Warnings = append(now.Warnings, fmt.Sprintf("%s: %s %s", c.Object, strings.Join(c.Unstable, ", "), unstableNote))
		}
	}
	return changes, nil
}

// renderAgain renders an app a second time if that could give another result.
func (s *Session) renderAgain(ctx context.Context, n *Node) (map[slot]manifest.Map, error) {
	if !n.rendered || !slices.ContainsFunc(n.results, func(r *render.Result) bool { return len(r.Volatile) > 0 }) {
		return nil, nil
	}
	again := &Node{Destination: n.Destination}
	if err := (&walk{Session: s}).renderRequests(ctx, again, n.requests); err != nil {
		return nil, fmt.Errorf("%s: %w", n, err)
	}
	_, at, err := again.slots()
	return at, err
}

func hunks(a, b manifest.Map) string {
	text := func(data manifest.Map) []byte {
		if data == nil {
			return nil
		}
		return manifest.AppendYAML(nil, data)
	}
	unified := string(diff.Diff("before", text(a), "after", text(b)))
	if i := strings.Index(unified, "\n@@"); i >= 0 {
		return unified[i+1:]
	}
	return ""
}
