package review

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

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

// MarshalText implements encoding.TextMarshaler.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// Change is one object that differs.
type Change struct {
	Action      Action `json:"action"`
	App         string `json:"app"`
	Cluster     string `json:"cluster,omitempty"`
	Group       string `json:"group"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Danger says what else a deletion takes with it.
	Danger string        `json:"danger,omitempty"`
	Images []ImageChange `json:"images,omitempty"`
	// Immutable lists the changed fields that the cluster will refuse.
	Immutable []string `json:"immutable,omitempty"`
	// Unstable lists the fields that differ on every render, and so were not compared.
	Unstable []string `json:"unstable,omitempty"`
	// Diff holds unified hunks of the object's YAML.
	Diff string `json:"diff"`

	lines []line
}

func (c Change) object() string {
	return title(manifest.Identity{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name})
}

func (c Change) String() string { return c.object() + " (" + c.App + ")" }

// slot tells apart objects that have only a generateName, by their order.
type slot struct {
	cluster, file string
	id            manifest.Identity
	nth           int
}

func (n *Node) slots() (order []slot, at map[slot]manifest.Object, err error) {
	objects, err := n.objects()
	at = map[slot]manifest.Object{}
	for _, o := range objects {
		s := slot{cluster: n.Destination.Cluster(), id: o.Identity(n.Destination.Namespace)}
		s.id.Name = cmp.Or(s.id.Name, o.Text("metadata", "generateName")+"*")
		if n.namesakes[s.id] {
			s.file = o.Source
		}
		for at[s].Data != nil {
			s.nth++
		}
		order, at[s] = append(order, s), o
	}
	return order, at, err
}

// changes compares an app's objects by their identity.
func (c *comparison) changes(ctx context.Context, p pair) (changes []Change, err error) {
	if p.blind || p.failed() || p.name != "" && !matches(c.Only, p.node().Name) {
		return nil, nil
	}
	changes = standInChanges(p)
	if slices.Equal(p.old.Manifests, p.now.Manifests) && p.old.Destination == p.now.Destination {
		return changes, nil
	}
	oldOrder, was, oldErr := p.old.slots()
	order, is, err := p.now.slots()
	again, againErr := c.secondRender(ctx, p.now)
	if err := cmp.Or(oldErr, err, againErr); err != nil {
		return nil, fmt.Errorf("%s: %w", p.name, err)
	}
	gone := slices.DeleteFunc(oldOrder, func(at slot) bool { return is[at].Data != nil })
	gone, renamed := findRenamed(gone, order, was)
	for _, at := range append(gone, order...) {
		a, b := was[cmp.Or(renamed[at], at)], is[at]
		change := Change{
			App: cmp.Or(p.name, b.Source, a.Source), Cluster: at.cluster, RenamedFrom: renamed[at].id.Name,
			Group: at.id.Group, Kind: at.id.Kind, Namespace: at.id.Namespace, Name: at.id.Name,
		}
		if reflect.DeepEqual(a.Data, b.Data) {
			continue
		}
		c.describe(&change, a.Data, b.Data, again[at].Data)
		if change.Diff != "" || change.RenamedFrom != "" {
			changes = append(changes, change)
		} else if len(change.Unstable) > 0 {
			p.now.warn(fmt.Sprintf("%s: %s %s", change.object(), strings.Join(change.Unstable, ", "), unstableNote))
		}
	}
	return changes, nil
}

// describe fills in how an object differs. It changes a and b.
func (c *comparison) describe(change *Change, a, b, again manifest.Map) {
	if change.RenamedFrom != "" {
		manifest.Ensure(a, "metadata")["name"] = change.Name
	}
	if b != nil && again != nil {
		change.Unstable = markUnstable("", a, b, again)
	}
	kind := change.Group + "/" + change.Kind
	switch {
	case a == nil:
		change.Action = Added
	case b == nil:
		change.Action, change.Danger = Deleted, dangers[kind]
	default:
		c.ignore.remove("", a)
		c.ignore.remove("", b)
		change.Action, change.Images = Changed, imageChanges(a, b)
		if change.RenamedFrom == "" {
			change.Immutable = immutableChanges(kind, a, b)
		}
	}
	if kind == "/Secret" {
		maskSecret(a, b)
	}
	change.lines = c.secrets.hideLines(diffLines(yamlOf(a), yamlOf(b)))
	change.Diff = hunks(change.lines)
}

func yamlOf(data manifest.Map) string {
	if data == nil {
		return ""
	}
	return string(manifest.AppendYAML(nil, data))
}

// contentHash ends the name of a ConfigMap or Secret that Kustomize has generated.
var contentHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// findRenamed pairs each generated object that is new with the one that it replaces.
func findRenamed(gone, now []slot, was map[slot]manifest.Object) (left []slot, renamed map[slot]slot) {
	stem := func(at slot) slot { at.id.Name = contentHash.ReplaceAllString(at.id.Name, "-"); return at }
	renamed = map[slot]slot{}
	for _, at := range now {
		if was[at].Data != nil || at.id.Kind != "ConfigMap" && at.id.Kind != "Secret" {
			continue
		}
		if i := slices.IndexFunc(gone, func(old slot) bool { return stem(old) == stem(at) }); i >= 0 {
			renamed[at] = gone[i]
			gone = slices.Delete(gone, i, i+1)
		}
	}
	return gone, renamed
}

// secondRender renders an app again if that could give another result.
func (c *comparison) secondRender(ctx context.Context, n *Node) (map[slot]manifest.Object, error) {
	if !slices.ContainsFunc(n.results, func(r *render.Result) bool { return len(r.Volatile) > 0 }) {
		return nil, nil
	}
	again, err := c.renderAgain(ctx, n, func(*render.Request) {})
	if err != nil {
		return nil, err
	}
	_, at, err := again.slots()
	return at, err
}
