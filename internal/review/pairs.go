package review

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// pair is an app on both sides. Where it is absent, it is an empty Node.
type pair struct {
	old, now *Node
	// name tells it from its namesakes, and parent is the name of the app above it.
	name, parent string
	// blind means that an app above it could not be rendered on the side where it is absent.
	blind bool
}

func (p pair) node() *Node {
	if p.now.Name == "" {
		return p.old
	}
	return p.now
}

func (p pair) failed() bool { return p.old.Error+p.old.Skipped+p.now.Error+p.now.Skipped != "" }

// origin is where an app is defined.
func (n *Node) origin() string {
	if n.parent == nil {
		return n.file
	}
	return n.parent.String() + " " + n.parent.origin()
}

// pairs matches the apps of the two sides: namesakes by their origin, and the rest by name.
func (c *comparison) pairs() (pairs []pair) {
	waiting, namesakes := map[string][]*Node{}, map[string]int{}
	for n := range c.before.top.All() {
		waiting[n.ID()] = append(waiting[n.ID()], n)
	}
	for n := range c.after.top.All() {
		pairs = append(pairs, pair{now: n})
	}
	for _, fits := range []func(old, now *Node) bool{
		func(old, now *Node) bool { return old.origin() == now.origin() },
		func(_, _ *Node) bool { return true },
	} {
		for i, p := range pairs {
			olds := waiting[p.now.ID()]
			if j := slices.IndexFunc(olds, func(old *Node) bool { return p.old == nil && fits(old, p.now) }); j >= 0 {
				pairs[i].old = olds[j]
				waiting[p.now.ID()] = slices.Delete(olds, j, j+1)
			}
		}
	}
	for n := range c.before.top.All() {
		if slices.Contains(waiting[n.ID()], n) {
			pairs = append(pairs, pair{old: n})
		}
	}
	of, byName := map[*Node]*pair{}, map[string]*pair{}
	for i := range pairs {
		p := &pairs[i]
		p.old, p.now = cmp.Or(p.old, &Node{}), cmp.Or(p.now, &Node{})
		of[p.old], of[p.now] = p, p
		namesakes[p.node().String()]++
	}
	for i := range pairs {
		p := &pairs[i]
		n := p.node()
		p.name = n.String()
		if namesakes[p.name] > 1 {
			p.name += " in " + cmp.Or(n.file, cmp.Or(of[n.parent], &pair{}).name)
		}
		if byName[p.name] != nil {
			p.name += " for " + n.Namespace
		}
		byName[p.name] = p
		lonely := p.old.Name == "" || p.now.Name == ""
		if above := of[n.parent]; above != nil {
			p.parent, p.blind = above.name, lonely && (above.blind || above.failed())
		}
		p.blind = p.blind || lonely && (c.before.isBroken(n.file) || c.after.isBroken(n.file))
	}
	return pairs
}

func (w *walk) isBroken(file string) bool {
	return slices.Contains(w.broken, file)
}

// rootPair returns what the files at the top hold, but for those that are broken on either side.
func (c *comparison) rootPair() pair {
	isWhole := func(file string) bool { return !c.before.isBroken(file) && !c.after.isBroken(file) }
	p, namesakes := pair{old: c.before.rootObjects(isWhole), now: c.after.rootObjects(isWhole)}, map[manifest.Identity]bool{}
	for _, n := range []*Node{p.old, p.now} {
		order, _, _ := n.slots() // We encoded them.
		for _, at := range order {
			namesakes[at.id] = namesakes[at.id] || at.nth > 0
		}
	}
	p.old.namesakes, p.now.namesakes = namesakes, namesakes
	return p
}

// rootObjects returns what some of the files at the top hold, as if it were an app.
func (w *walk) rootObjects(take func(file string) bool) *Node {
	n := &Node{Destination: argocd.Destination{Name: appset.LocalName, Namespace: w.argoNamespace}}
	for _, f := range w.files {
		if !take(f.name) {
			continue
		}
		for _, o := range f.objects {
			if matches(w.Only, o.Name()) {
				n.Manifests = append(n.Manifests, render.Encode(o))
			}
		}
	}
	return n
}
