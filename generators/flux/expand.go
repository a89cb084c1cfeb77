package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// maxUnits stops objects that go on making new ones, as with a namePrefix on
// a Kustomization that holds itself.
const maxUnits, maxDepth = 10_000, 100

// unit is a Kustomization or HelmRelease, or the app's own directory.
type unit struct {
	key    key
	object manifest.Object
	parent *unit
	depth  int
	done   bool

	objects []manifest.Object
	// ifAbsent holds what Flux creates only if nothing else has.
	ifAbsent []manifest.Object
	// namespace is where objects that name none belong, if anywhere.
	namespace string
}

func (u *unit) fail(err error) error { return fmt.Errorf("%s: %s: %w", u.object.Source, u.key, err) }

// expansion is one pass over an app.
type expansion struct {
	in       *generators.Input
	settings Generator
	// namespace is the Application's destination.
	namespace string

	// units starts with the app's directory.
	units   []*unit
	byKey   map[key]*unit
	pending []*unit

	rendered, standIns, late map[key]manifest.Object
	// settled means that nothing else can be expanded first, so that what is
	// not yet rendered may be taken to be absent.
	settled bool

	mu     sync.Mutex
	absent map[key]bool
	used   map[key]bool
}

func newExpansion(in *generators.Input, g Generator, standIns, late map[key]manifest.Object) *expansion {
	return &expansion{
		in: in, settings: g, namespace: cmp.Or(in.Env.Get(generators.AppNamespace), "default"),
		byKey: map[key]*unit{}, rendered: map[key]manifest.Object{}, standIns: standIns, late: late,
		absent: map[key]bool{}, used: map[key]bool{},
	}
}

func (e *expansion) run(ctx context.Context) error {
	root := &unit{}
	e.units = []*unit{root}
	var err error
	root.objects, err = e.build(ctx, e.thisRepository(sourceRules{}), e.in.Dir, kustomizationSpec{Decryption: &decryption{"sops"}})
	if err != nil {
		return err
	}
	if err := e.admit(root); err != nil {
		return err
	}
	if err := e.bootstrap(ctx); err != nil {
		return err
	}
	for len(e.pending) > 0 {
		done, err := e.expandReady(ctx)
		if err == nil && len(done) == 0 {
			done, err = e.expandFirst(ctx)
		}
		if err != nil {
			return err
		}
		for _, u := range done {
			u.done = true
			if err := e.admit(u); err != nil {
				return err
			}
		}
		e.pending = slices.DeleteFunc(e.pending, func(u *unit) bool { return u.done })
	}
	return nil
}

// bootstrap lets a Kustomization that applies the app's own directory do so
// first, since its patches and variables may change the other Flux objects.
func (e *expansion) bootstrap(ctx context.Context) error {
	e.settled = true
	defer func() { e.settled = false }()
	for _, u := range e.pending {
		dir := within(u.object.Text("spec", "path"))
		from := keyIn(manifest.Get(u.object.Data, "spec", "sourceRef"), "")
		if u.key.Kind != kindKustomization || !repo.Within(dir, e.in.Dir) || !e.isThisRepository(from.from(u.key.Namespace)) {
			continue
		}
		if err := e.expand(ctx, u); isMissing(err) && dir != e.in.Dir {
			continue
		} else if err != nil {
			return err
		}
		again := map[manifest.Identity]bool{}
		for _, o := range u.objects {
			again[o.Identity(e.namespace)] = true
		}
		if dir != e.in.Dir && !again[u.object.Identity(e.namespace)] {
			continue
		}
		u.done = true
		root := e.units[0]
		root.objects = slices.DeleteFunc(root.objects, func(o manifest.Object) bool { return dir == e.in.Dir || again[o.Identity(e.namespace)] })
		e.units, e.pending, e.byKey, e.rendered = []*unit{root, u}, nil, map[key]*unit{u.key: u}, map[key]manifest.Object{}
		return cmp.Or(e.admit(root), e.admit(u))
	}
	return nil
}

// expandReady expands the units that have all that they refer to.
func (e *expansion) expandReady(ctx context.Context) ([]*unit, error) {
	// While a source is only taken to be absent, a failure waits for expandFirst.
	assuming := slices.ContainsFunc(slices.Collect(maps.Keys(e.absent)), func(k key) bool { return k.Kind == kindGit })
	return generators.Collect(e.pending, func(u *unit) ([]*unit, error) {
		err := e.expand(ctx, u)
		if isMissing(err) || err != nil && assuming {
			return nil, nil
		}
		return []*unit{u}, err
	})
}

// expandFirst expands one unit that can do without what it lacks. It prefers a
// Kustomization that waits for no other, which may bring what the rest need.
func (e *expansion) expandFirst(ctx context.Context) ([]*unit, error) {
	e.settled = true
	defer func() { e.settled = false }()
	rank := func(u *unit) int {
		switch {
		case u.key.Kind == kindRelease:
			return 2
		case slices.ContainsFunc(u.dependsOn(), func(k key) bool { return e.byKey[k] != nil && !e.byKey[k].done }):
			return 1
		}
		return 0
	}
	var failure, missing error
	for _, u := range slices.SortedStableFunc(slices.Values(e.pending), func(a, b *unit) int { return rank(a) - rank(b) }) {
		switch err := e.expand(ctx, u); {
		case err == nil:
			return []*unit{u}, nil
		case isMissing(err):
			missing = cmp.Or(missing, err)
		default:
			// It may fail only for want of what a later one renders.
			failure = cmp.Or(failure, err)
		}
	}
	return nil, cmp.Or(failure, missing)
}

func (e *expansion) expand(ctx context.Context, u *unit) error {
	expand := e.kustomization
	if u.key.Kind == kindRelease {
		expand = e.release
	}
	if err := cmp.Or(ctx.Err(), expand(ctx, u)); err != nil {
		return u.fail(err)
	}
	return nil
}

// isExpanded reports whether o is replaced by its workloads. With kubeConfig,
// they belong to another cluster.
func isExpanded(o manifest.Object) bool {
	return isWorkload(o) && manifest.Get(o.Data, "spec", "kubeConfig") == nil
}

// admit makes a unit's objects known to the others.
func (e *expansion) admit(parent *unit) error {
	for _, o := range parent.objects {
		k := keyOf(o, cmp.Or(parent.namespace, e.namespace))
		switch known := e.byKey[k]; {
		case isReadable(o):
			if other, ok := e.rendered[k]; ok && isSource(o) && !sameSpec(o, other) {
				return conflict(o, other)
			}
			e.rendered[k] = o
		case !isExpanded(o), known == parent:
		case known != nil:
			if !sameSpec(o, known.object) {
				return conflict(o, known.object)
			}
		case len(e.units) > maxUnits || parent.depth >= maxDepth:
			return parent.fail(errors.New("keeps making new Flux objects; see whether it renames itself"))
		default:
			u := &unit{key: k, object: o, parent: parent, depth: parent.depth + 1}
			e.units, e.pending, e.byKey[k] = append(e.units, u), append(e.pending, u), u
		}
	}
	return nil
}

func sameSpec(a, b manifest.Object) bool { return reflect.DeepEqual(a.Data["spec"], b.Data["spec"]) }

func conflict(o, other manifest.Object) error {
	return fmt.Errorf("%s: %s %w: here and in %s; remove or rename one", o.Source, o, manifest.ErrConflict, other.Source)
}

func (u *unit) dependsOn() []key {
	var keys []key
	for _, entry := range manifest.Items(u.object.Data, "spec", "dependsOn") {
		keys = append(keys, keyIn(entry, u.key.Kind).from(u.key.Namespace))
	}
	return keys
}

// keyIn reads a reference in raw data, where kind may be left out.
func keyIn(v manifest.Value, kind string) key {
	return key{cmp.Or(manifest.Text(v, "kind"), kind), manifest.Text(v, "namespace"), manifest.Text(v, "name")}
}
