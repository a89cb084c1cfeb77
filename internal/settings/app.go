package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// App holds the settings that do not belong to a generator.
type App struct {
	Generator  string
	Sources    []Node
	Patches    []types.Patch
	Vars       map[string]string
	Images     []string
	PinDigests bool
	Filters    []string
	AllowEmpty bool
	Strict     bool
	Cache      bool
}

// Settings declares them, given the generators' names.
func (a *App) Settings(generators ...string) Table {
	keep := func(n Node) (Node, error) { return n, nil }
	return Table{
		Text("generator", &a.Generator, "Overrides detection.", generators...),
		ListOf("sources", &a.Sources, TypeSources, keep, "Several parts in one app, each with a `path` (a directory, file or glob) and any settings of its own."),
		Patches("patches", &a.Patches, "Strategic merge or JSON patches for the generated objects, each with `path` or `patch`, and perhaps `target` and `options`."),
		Pairs("vars", &a.Vars, "Values for `${NAME}` in the generated objects. Build variables are expanded."),
		List("images", &a.Images, "Image overrides for the generated objects, as `[old=]name[:tag][@digest]`. Build variables are expanded."),
		Flag("pinDigests", &a.PinDigests, "Adds to each container image the digest that its tag has now."),
		List("filters", &a.Filters, "Programs to pass the objects through, by the names that the operator's policy offers."),
		Flag("allowEmpty", &a.AllowEmpty, "Accepts a result with no objects, after which Argo CD may prune them all."),
		Flag("strict", &a.Strict, "Makes warnings errors."),
		Flag("cache", &a.Cache, "`false` renders the app, and resolves its versions and tags, afresh each time. The default is `true`."),
	}
}

var appSettings = new(App).Settings()

// IsName tells the entries of plugin.env that are settings from those that are variables.
func IsName(name string) bool {
	return strings.Contains(name, ".") || appSettings.Find(name).Name != ""
}

// Source is an item of the setting sources.
type Source struct {
	Path, Origin string
	Settings     []Assignment
}

// mapText tells an item given as YAML text from one that is only a path.
var mapText = regexp.MustCompile(`:\s|":|^\{\}$`)

// ParseSource reads an item of sources.
func (t Table) ParseSource(n Node, origin string) (Source, error) {
	source := Source{Path: ".", Origin: origin}
	if n.isEmpty() {
		return source, errors.New("is empty; give a path, or settings")
	}
	if n.IsScalar() && !mapText.MatchString(n.Value) {
		source.Path = n.Value
		return source, nil
	}
	n, err := n.mapping()
	if err != nil {
		return source, err
	}
	for _, a := range t.flatten("", "", n) {
		a.Origin = origin
		switch {
		case slices.ContainsFunc(source.Settings, func(b Assignment) bool { return a.Name == b.Name }):
			return source, fmt.Errorf("%s is set twice; remove one", a.Name)
		case a.Name != "path":
			source.Settings = append(source.Settings, a)
		case !a.Value.IsScalar() || a.Value.isEmpty():
			return source, errors.New("path must be one directory, file or glob")
		default:
			source.Path = a.Value.Value
		}
	}
	return source, nil
}

func (n Node) isEmpty() bool { return n.Tag == nullTag || n.IsScalar() && n.Value == "" }
