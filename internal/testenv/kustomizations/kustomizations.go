// Package kustomizations makes small, varied kustomizations for property tests.
package kustomizations

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// App is the directory of the kustomization to build.
const App = "app"

// Options choose what a tree may hold.
type Options struct {
	// Charts allows helmCharts and HelmChartInflationGenerator, with local charts.
	Charts bool
	// Large adds hundreds of objects, and makes rare what ties them all together.
	Large bool
	// CRDs adds CRDs with schemas.
	CRDs bool
}

// Tree maps slash-separated file names to their content. Most trees build; the
// others have a mistake such as a repeated object, or a patch with no target.
type Tree map[string]string

// String lists the files, for a failed test's log.
func (t Tree) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&b, "-- %s --\n%s\n", name, strings.NewReplacer("\r", `\r`, "\ufeff", `\ufeff`).Replace(t[name]))
	}
	return b.String()
}

// Draw returns an app with up to two levels of bases and components.
func Draw(t *rapid.T, options Options) Tree {
	d := &drawing{t: t, options: options, tree: Tree{}}
	d.kustomization(App, 0)
	return d.tree
}

// drawing is a tree in the making.
type drawing struct {
	t       *rapid.T
	options Options
	tree    Tree
	names   int
	// mixed is set once a kustomization has a chart beside other entries of
	// generators, whose unsorted order is not Kustomize's in slipway.
	mixed bool
}

// object is what a kustomization can refer to, by the name that it first had.
type object struct{ apiVersion, kind, name string }

// layer is one kustomization in the making.
type layer struct {
	*drawing
	dir     string
	fields  []string
	lists   map[string][]string
	objects []object
}

// chance is true about once in n times. A failing input shrinks towards false.
func (d *drawing) chance(n int) bool {
	// Drawn from single bits, as rapid's ranges favour their ends.
	v := 0
	for range 6 {
		v *= 2
		if rapid.Bool().Draw(d.t, "bit") {
			v++
		}
	}
	return v >= 64-64/n
}

// simple is mostly true in a large tree, and never in another.
func (d *drawing) simple() bool { return d.options.Large && !d.chance(32) }

func (d *drawing) upTo(n int) int { return rapid.IntRange(0, n).Draw(d.t, "count") }

func pick[T any](d *drawing, choices ...T) T { return rapid.SampledFrom(choices).Draw(d.t, "choice") }

func (d *drawing) newName(stem string) string {
	d.names++
	return fmt.Sprintf("%s%d", stem, d.names)
}

// save writes a file as one of several editors would, and returns its name.
func (l *layer) save(name, text string) string {
	if l.chance(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if l.chance(8) {
		text = "\ufeff" + text
	}
	l.tree[path.Join(l.dir, name)] = text
	return name
}

func (l *layer) set(format string, args ...any) {
	l.fields = append(l.fields, fmt.Sprintf(format, args...))
}

func (l *layer) add(list, item string) { l.lists[list] = append(l.lists[list], item) }

func (l *layer) ofKind(kind string) []object {
	return slices.DeleteFunc(slices.Clone(l.objects), func(o object) bool { return o.kind != kind })
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func block(text string) string { return "|\n" + indent(text) }

func (d *drawing) newLayer(dir string) *layer {
	return &layer{drawing: d, dir: dir, lists: map[string][]string{}}
}

func (d *drawing) kustomization(dir string, depth int) []object {
	l := d.newLayer(dir)
	for range d.upTo(2 - depth) {
		base := d.newName("base")
		l.objects = append(l.objects, d.kustomization(base, depth+1)...)
		l.add("resources", "../"+base)
	}
	l.addResources()
	l.addGenerators()
	if d.options.Large && (depth == 0 || d.chance(3)) {
		l.addCrowd()
	}
	if d.options.CRDs && !d.chance(3) {
		l.addCRD()
	}
	if d.options.Charts && d.chance(3+2*depth) {
		l.addChart()
	}
	if d.chance(4) {
		l.addComponent()
	}
	l.addTransformers()
	if dir == App && !d.simple() {
		l.addBuildOptions()
	}
	l.finish()
	return l.objects
}

func (l *layer) addComponent() {
	c := l.newLayer(l.newName("component"))
	c.objects = slices.Clone(l.objects)
	c.set("kind: Component")
	c.addResources()
	c.addGenerators()
	if l.options.Charts && l.chance(8) {
		c.addChart()
	}
	c.addTransformers()
	c.finish()
	l.objects = c.objects
	l.add("components", "../"+c.dir)
}

func (l *layer) addBuildOptions() {
	for _, option := range []string{"originAnnotations", "transformerAnnotations", "managedByLabel"} {
		if l.chance(4) {
			l.add("buildMetadata", option)
		}
	}
	if !l.mixed && l.chance(3) {
		l.set("sortOptions: {order: fifo}")
	}
}

func (l *layer) finish() {
	var b strings.Builder
	b.WriteString(pick(l.drawing, "", "---\n", "# A comment.\n"))
	for _, field := range l.fields {
		b.WriteString(field + "\n")
	}
	for _, list := range slices.Sorted(maps.Keys(l.lists)) {
		b.WriteString(list + ":\n")
		for _, item := range l.lists[list] {
			b.WriteString("- " + indent(item)[2:])
		}
	}
	if l.chance(16) {
		b.WriteString(pick(l.drawing, "---\n", "---\nnameSuffix: -skipped\n", "nameSuffix: -one\nnameSuffix: -two\n"))
	}
	l.save(pick(l.drawing, "kustomization.yaml", "kustomization.yml", "Kustomization"), b.String())
}
