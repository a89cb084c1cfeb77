package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
)

// assignment is one setting as one source gives it.
type assignment struct {
	name   string
	value  *yaml.Node
	origin string
}

// settings gathers the app's settings, from the weakest source to the strongest.
func (j *job) settings(in *generators.Input) (*settings, error) {
	file, err := fromFile(in)
	if err != nil {
		return nil, err
	}
	parameters, err := fromParameters(j.Env[ParametersVariable])
	if err != nil {
		return nil, err
	}
	params, err := fromParams(j.Params)
	if err != nil {
		return nil, err
	}
	return newSettings(slices.Concat(file, fromPluginEnv(j.envSettings), parameters, params))
}

func newSettings(assignments []assignment) (*settings, error) {
	s := &settings{origins: map[string]string{}, named: map[string]bool{}}
	table := s.table()
	for _, a := range assignments {
		a = a.asClusterVariable()
		row := find(table, a.name)
		if row == nil {
			return nil, a.unknown()
		}
		if isNull(a.value) {
			continue
		}
		if err := row.set(a.value); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", a.origin, a.name, err)
		}
		s.origins[a.name] = a.origin
		s.given = append(s.given, a)
		s.noteNamed()
	}
	return s, nil
}

func (a assignment) unknown() error {
	for _, row := range declared() {
		if a.name != "" && row.group() == a.name {
			return fmt.Errorf("%s: %s is a group of settings, such as %s; it must be a map", a.origin, a.name, row.name)
		}
	}
	return fmt.Errorf("%s: unknown setting %q; did you mean %s?", a.origin, a.name, nearest(a.name, func(*setting) bool { return true }))
}

func (s *settings) hasGroup(group string) bool {
	for name := range s.origins {
		if strings.HasPrefix(name, group+".") {
			return true
		}
	}
	return false
}

// checkInUse refuses a setting that would be ignored.
func (s *settings) checkInUse(c choice) error {
	for _, name := range slices.Sorted(maps.Keys(s.origins)) {
		switch {
		case c.uses(lookup(name)), name == "generator" && s.generator == "":
		case c.name == useSources:
			return fmt.Errorf("%s: %s has no effect beside sources; move it into the source that it is for", s.origins[name], name)
		default:
			return fmt.Errorf("%s: %s has no effect, as this app uses the %s generator; remove it, or set generator. The nearest valid setting is %s",
				s.origins[name], name, c, nearest(name, c.uses))
		}
	}
	return nil
}

// The first is surely meant as the settings file. The second may be a spare copy.
var (
	misnamedSettings = regexp.MustCompile(`(?i)^\.?slipway\.ya?ml$`)
	nearlySettings   = regexp.MustCompile(`(?i)^\.?slipway\.(ya?ml(\.txt|\s+)|ymal|yam)$`)
)

func fromFile(in *generators.Input) ([]assignment, error) {
	if in.Env.Native {
		return nil, nil
	}
	entries, err := in.Repo.ReadDir(in.Dir)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Name == generators.SettingsFile }) {
		for _, e := range entries {
			const advice = "%s: settings are read only from %s; rename the file"
			if misnamedSettings.MatchString(e.Name) {
				return nil, fmt.Errorf(advice, in.Path(e.Name), generators.SettingsFile)
			}
			if nearlySettings.MatchString(e.Name) {
				in.Warnf(advice, in.Path(e.Name), generators.SettingsFile)
			}
		}
		return nil, nil
	}
	name := in.Path(generators.SettingsFile)
	data, err := in.Repo.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parseSettings(name, data)
}

func parseSettings(source string, data []byte) ([]assignment, error) {
	top, err := parseNode(source, data)
	if err != nil {
		return nil, err
	}
	if top.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:%d: must be a map of settings", source, top.Line)
	}
	found := flatten(source, "", top)
	// The parser cannot see a key that is repeated once with dots and once nested.
	origins := map[string]string{}
	for _, a := range found {
		if first, repeated := origins[a.name]; repeated {
			return nil, fmt.Errorf("%s: %s is also set at %s; remove one", a.origin, a.name, first)
		}
		origins[a.name] = a.origin
	}
	return found, nil
}

func flatten(source, prefix string, n *yaml.Node) []assignment {
	var found []assignment
	for pair := range slices.Chunk(n.Content, 2) {
		name, value := prefix+pair[0].Value, pair[1]
		isGroup := slices.ContainsFunc(declared(), func(s setting) bool { return s.group() == name })
		if lookup(name) == nil && (value.Kind == yaml.MappingNode && len(value.Content) > 0 || isGroup && len(value.Content) == 0 && (value.Value == "" || isNull(value))) {
			found = append(found, flatten(source, name+".", value)...)
		} else {
			found = append(found, assignment{name, value, fmt.Sprintf("%s:%d", source, pair[0].Line)})
		}
	}
	return found
}

func fromPluginEnv(entries map[string]string) []assignment {
	var found []assignment
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		found = append(found, assignment{name, textNode(entries[name]), "plugin.env"})
	}
	return found
}

func fromParameters(text string) ([]assignment, error) {
	var parameters []struct {
		Name   string
		String *string
		Array  []string
		Map    map[string]string
	}
	if text == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), &parameters); err != nil {
		return nil, fmt.Errorf("%s is not a JSON list of parameters: %w", ParametersVariable, err)
	}
	var found []assignment
	for _, p := range parameters {
		add := func(value *yaml.Node) { found = append(found, assignment{p.Name, value, "plugin.parameters"}) }
		if p.String != nil {
			add(textNode(*p.String))
		}
		if p.Array != nil {
			add(listNode(p.Array))
		}
		for _, key := range slices.Sorted(maps.Keys(p.Map)) {
			add(entryNode(p.Name, key, p.Map[key]))
		}
		if p.String == nil && p.Array == nil && len(p.Map) == 0 {
			add(&yaml.Node{Tag: "!!null"}) // Its name is still checked.
		}
	}
	return found, nil
}

var keyAndValue = regexp.MustCompile(`^[^\s=:{]+=`)

func fromParams(params []string) ([]assignment, error) {
	var found []assignment
	lists := map[string][]string{}
	for _, param := range params {
		name, text, ok := strings.Cut(param, "=")
		if !ok {
			return nil, fmt.Errorf("--param %s: it must be NAME=VALUE", param)
		}
		value := textNode(text)
		switch row := lookup(name); {
		case row == nil:
		case row.shape.isList():
			if text != "" {
				lists[name] = append(lists[name], text)
			}
			value = listNode(lists[name])
		case row.shape == shapePairs || row.shape == shapeValues && keyAndValue.MatchString(text):
			key, text, ok := strings.Cut(text, "=")
			if !ok {
				return nil, fmt.Errorf("--param %s: it is a map, so write %s=KEY=VALUE", name, name)
			}
			value = entryNode(name, key, text)
		}
		found = append(found, assignment{name, value, "--param"})
	}
	return found, nil
}

func listNode(texts []string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, text := range texts {
		n.Content = append(n.Content, textNode(text))
	}
	return n
}

// entryNode is a map of one entry. In Helm's values, dots in the key are nesting.
func entryNode(name, key, text string) *yaml.Node {
	keys, n := []string{key}, textNode(text)
	if row := lookup(name); row != nil && row.shape == shapeValues {
		keys = strings.Split(key, ".")
	}
	for _, key := range slices.Backward(keys) {
		n = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(key), n}}
	}
	return n
}
