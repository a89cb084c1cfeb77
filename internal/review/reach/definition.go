package reach

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
)

// IsOwn reports whether a source's URL and revision lead to the repository that is searched. Either may hold Wildcard.
type IsOwn func(url, revision string) bool

// PathsOf returns the paths that an Application or an ApplicationSet names, for Search.From. The object may be malformed.
func PathsOf(app manifest.Object, isOwn IsOwn) (paths []string) {
	spec := manifest.Fields(app.Data, "spec")
	if app.Kind() != appset.Kind {
		return pathsOfSpec(spec, isOwn)
	}
	var given []string
	templates := []manifest.Value{spec["template"]}
	eachMap(spec["generators"], func(fields manifest.Map) {
		templates = append(templates, fields["template"])
		given = append(given, pathsOfGenerator(fields, isOwn)...)
	})
	for _, template := range templates {
		paths = append(paths, pathsOfSpec(manifest.Fields(template, "spec"), isOwn)...)
	}
	// A path that is wholly a parameter gets its value from the generators, if they name any paths.
	if len(given) > 0 {
		paths = slices.DeleteFunc(paths, func(name string) bool { return strings.Trim(name, Wildcard+"/") == "" })
	}
	return append(paths, given...)
}

// pathsOfGenerator returns the patterns of a Git generator, or each path in the elements of a list generator.
func pathsOfGenerator(generator manifest.Map, isOwn IsOwn) (paths []string) {
	for _, element := range manifest.Items(generator, "elements") {
		for _, key := range slices.Sorted(maps.Keys(manifest.Fields(element))) {
			if name := manifest.Text(element, key); name != "" && strings.Contains(strings.ToLower(key), "path") {
				paths = append(paths, Join(".", WithWildcards(name)))
			}
		}
	}
	if !isOwn(WithWildcards(manifest.Text(generator, "repoURL")), WithWildcards(manifest.Text(generator, "revision"))) {
		return paths
	}
	for _, pattern := range manifest.Items(generator, "directories") {
		paths = append(paths, Join(".", WithWildcards(manifest.Text(pattern, "path"))))
	}
	// The parameter named path is the directory of each file.
	for _, pattern := range manifest.Items(generator, "files") {
		name := Join(".", WithWildcards(manifest.Text(pattern, "path")))
		if at := strings.LastIndexByte(name, '/'); at > 0 {
			name = name[:at]
		}
		paths = append(paths, name)
	}
	return paths
}

func eachMap(v manifest.Value, visit func(manifest.Map)) {
	if fields := manifest.Fields(v); fields != nil {
		visit(fields)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			eachMap(fields[key], visit)
		}
	}
	for _, item := range manifest.Items(v) {
		eachMap(item, visit)
	}
}

var (
	scheme   = regexp.MustCompile(`^secrets[\w+-]*://(.*\?)?`)
	variable = regexp.MustCompile(`\$\w+`)
)

func pathsOfSpec(spec manifest.Map, isOwn IsOwn) (paths []string) {
	sources := append(slices.Clone(manifest.Items(spec, "sources")), spec["source"], manifest.Get(spec, "sourceHydrator", "drySource"))
	field := func(source manifest.Value, name string) string { return WithWildcards(manifest.Text(source, name)) }
	isOwnSource := func(source manifest.Value) bool {
		return manifest.Text(source, "chart") == "" && isOwn(field(source, "repoURL"), field(source, "targetRevision"))
	}
	ownRefs := map[string]bool{}
	for _, source := range sources {
		if ref := manifest.Text(source, "ref"); ref != "" && isOwnSource(source) {
			ownRefs["$"+ref] = true
		}
	}
	for _, source := range sources {
		dir := Join(".", field(source, "path"))
		hasDir := manifest.Text(source, "path") != "" && isOwnSource(source)
		if hasDir {
			paths = append(paths, dir)
		}
		for _, name := range namedBy(source) {
			name = scheme.ReplaceAllString(name, "")
			first, rest, _ := strings.Cut(name, "/")
			if ownRefs[first] {
				paths = append(paths, Join(".", variable.ReplaceAllString(WithWildcards(rest), Wildcard)))
			} else if hasDir {
				paths = append(paths, Join(dir, variable.ReplaceAllString(WithWildcards(name), Wildcard)))
			}
		}
	}
	return paths
}

// namedBy returns the texts in a source that may be paths, relative to the source's directory.
func namedBy(source manifest.Value) (names []string) {
	add := func(values ...manifest.Value) {
		for _, v := range values {
			if name := manifest.Text(v); name != "" {
				names = append(names, name)
			}
		}
	}
	add(manifest.Items(source, "helm", "valueFiles")...)
	add(manifest.Items(source, "kustomize", "components")...)
	for _, parameter := range manifest.Items(source, "helm", "fileParameters") {
		add(manifest.Get(parameter, "path"))
	}
	for _, library := range manifest.Items(source, "directory", "jsonnet", "libs") {
		add("/" + manifest.Text(library))
	}
	// A plugin's variable may hold a whole command line.
	eachMap(manifest.Get(source, "plugin"), func(entry manifest.Map) {
		for _, text := range append(slices.Clone(manifest.Items(entry, "array")), entry["value"], entry["string"]) {
			for word := range strings.FieldsFuncSeq(WithWildcards(manifest.Text(text)), isNotInPath) {
				if strings.Contains(word, "/") && !strings.HasPrefix(word, "//") && word != "/" {
					add(word)
				}
			}
		}
	})
	return names
}
