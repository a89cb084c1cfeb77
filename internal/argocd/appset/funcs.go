package appset

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/stable"
)

func funcs() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"], all["slugify"] = normalize, slugify
	all["keys"], all["values"] = stable.SortedKeys, stable.SortedValues
	all["toYaml"] = func(v manifest.Value) (string, error) {
		text, err := yaml.Marshal(v)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) (m manifest.Map, err error) { err = yaml.Unmarshal([]byte(text), &m); return m, err }
	all["fromYamlArray"] = func(text string) (list []manifest.Value, err error) {
		err = yaml.Unmarshal([]byte(text), &list)
		return list, err
	}
	return all
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

var (
	notInName  = regexp.MustCompile(`[^a-z0-9.-]`)
	separators = regexp.MustCompile(`[.-]+`)
)

func normalize(name string) string {
	const longest = 253
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify takes a length and whether to cut between words, both optional, and then a name.
func slugify(args ...manifest.Value) string {
	name, longest, smart := "", 50, true
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			name = normalize(arg)
		case int:
			longest = arg
		case bool:
			smart = arg
		}
	}
	if !smart {
		name = name[:max(0, min(len(name), longest))]
	}
	name = strings.Trim(separators.ReplaceAllString(name, "-"), "-")
	if longest <= 0 || len(name) <= longest {
		return name
	}
	if dash := strings.LastIndexByte(name[:longest+1], '-'); dash >= 0 {
		return name[:dash]
	}
	return name[:longest]
}
