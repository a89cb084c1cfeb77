package flux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const waveAnnotation = "argocd.argoproj.io/sync-wave"

// edge says that a unit is synced at least gap levels after another.
type edge struct {
	to  *unit
	gap int
}

type graph map[*unit][]edge

// route returns the units on a way from one to another, or nil.
func (g graph) route(from, to *unit, seen map[*unit]bool) []*unit {
	if from == to {
		return []*unit{to}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, e := range g[from] {
		if rest := g.route(e.to, to, seen); rest != nil {
			return append([]*unit{from}, rest...)
		}
	}
	return nil
}

// wait adds an edge, unless it would close a cycle, which it then returns.
func (g graph) wait(u, first *unit) []*unit {
	cycle := g.route(first, u, map[*unit]bool{})
	if cycle == nil {
		g[u] = append(g[u], edge{first, 1})
	}
	return cycle
}

func (g graph) level(u *unit, levels map[*unit]int) int {
	level, known := levels[u]
	if !known {
		for _, e := range g[u] {
			level = max(level, g.level(e.to, levels)+e.gap)
		}
		levels[u] = level
	}
	return level
}

// order turns dependsOn into a graph with no cycle.
func (e *expansion) order() (graph, error) {
	g, children := graph{}, map[*unit][]*unit{}
	for _, u := range e.units[1:] {
		g[u], children[u.parent] = []edge{{u.parent, 0}}, append(children[u.parent], u)
	}
	for _, u := range e.units {
		for _, k := range u.dependsOn() {
			if e.byKey[k] == nil {
				e.in.Warnf("%s: %s depends on %s, which this app does not expand, so nothing waits for it", u.object.Source, u.key, k)
			} else if cycle := g.wait(u, e.byKey[k]); cycle != nil {
				names := []string{u.key.Name}
				for _, member := range cycle {
					names = append(names, member.key.Name)
				}
				return nil, u.fail(errors.New("dependsOn is a cycle: " + strings.Join(names, " -> ")))
			}
		}
	}
	// To wait for a Kustomization is to wait for the releases in it, but for
	// those that themselves come later.
	var waitBelow func(u, first *unit)
	waitBelow = func(u, first *unit) {
		for _, c := range children[first] {
			g.wait(u, c)
			waitBelow(u, c)
		}
	}
	for _, u := range e.units {
		for _, k := range u.dependsOn() {
			waitBelow(u, e.byKey[k])
		}
	}
	return g, nil
}

// ownWave returns the wave that Argo CD would give an object as it stands.
func ownWave(o manifest.Object) (int, error) {
	text := annotation(o, waveAnnotation)
	if text == "" {
		weight, _ := strconv.ParseInt(annotation(o, "helm.sh/hook-weight"), 10, 32) // Helm takes a bad one for 0.
		return int(weight), nil
	}
	wave, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s: %s: the annotation %s is not a whole number", o.Source, o, waveAnnotation)
	}
	return int(wave), nil
}

// setWaves gives each level a band of waves, wide enough for the objects' own.
func setWaves(objects []placed) error {
	own, moved := make([]int, len(objects)), make([]int, len(objects))
	for i, p := range objects {
		var err error
		own[i], err = ownWave(p.Object)
		if err != nil {
			return err
		}
		// The wave of a consumed object passes to what it stood for.
		moved[i] = own[i]
		for u := p.unit; u != nil; u = u.parent {
			wave, bad := ownWave(u.object)
			moved[i], err = moved[i]+wave, cmp.Or(err, bad)
		}
		if err != nil {
			return err
		}
	}
	// A round width keeps waves from changing whenever an object is added.
	width := 100
	for len(moved) > 0 && width <= slices.Max(moved)-slices.Min(moved) {
		width *= 10
	}
	for i, p := range objects {
		if wave := p.level*width + moved[i]; wave != own[i] {
			annotate(p.Object, waveAnnotation, strconv.Itoa(wave))
		}
	}
	return nil
}
