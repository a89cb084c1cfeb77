package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// ParametersVariable holds an Application's plugin.parameters as JSON.
const ParametersVariable = "ARGOCD_APP_PARAMETERS"

// ParametersOrigin is the Origin of the assignments that they give.
const ParametersOrigin = "plugin.parameters"

// Assignment is one setting as one layer gives it.
type Assignment struct {
	Name   string
	Value  Node
	Origin string
}

// FromFile reads the weakest layer, slipway.yaml.
func (t Table) FromFile(parser manifest.Parser, source string, data []byte) ([]Assignment, error) {
	top, err := parse(parser, source, manifest.WithFinalNewline(manifest.Clean(data)))
	if err != nil {
		return nil, err
	}
	if top.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:%d: must be a map of settings", source, top.Line)
	}
	found := t.flatten(source, "", top)
	// The parser cannot see a key that is repeated once with dots and once nested.
	origins := map[string]string{}
	for _, a := range found {
		if first, repeated := origins[a.Name]; repeated {
			return nil, fmt.Errorf("%s: %s is also set at %s; remove one", a.Origin, a.Name, first)
		}
		origins[a.Name] = a.Origin
	}
	return found, nil
}

func (t Table) flatten(source, prefix string, n Node) (found []Assignment) {
	for pair := range slices.Chunk(n.Content, 2) {
		name, value := prefix+pair[0].Value, n.child(pair[1])
		isNesting := value.Kind == yaml.MappingNode && len(value.Content) > 0
		isEmptyGroup := t.firstOfGroup(name) != "" && len(value.Content) == 0 && (value.Value == "" || value.Tag == nullTag)
		if t.Find(name).Name == "" && (isNesting || isEmptyGroup) {
			found = append(found, t.flatten(source, name+".", value)...)
		} else {
			found = append(found, Assignment{name, value, fmt.Sprintf("%s:%d", source, pair[0].Line)})
		}
	}
	return found
}

// Layers are those that a request carries, from the weakest to the strongest.
type Layers struct {
	// Defaults are weaker than slipway.yaml, and are in the form of --param.
	Defaults []string
	// Env holds the entries of plugin.env that are settings.
	Env map[string]string
	// Parameters is plugin.parameters as JSON.
	Parameters string
	// Params are in the form of --param.
	Params []string
}

// Parameter is an entry of plugin.parameters.
type Parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}

// Variables returns the variables that Argo CD makes of the parameter.
func (p Parameter) Variables() map[string]string {
	name, vars := "PARAM_"+variableName(p.Name), map[string]string{}
	if p.String != nil {
		vars[name] = *p.String
	}
	for key, value := range p.Map {
		vars[name+"_"+variableName(key)] = value
	}
	for i, value := range p.Array {
		vars[fmt.Sprint(name, "_", i)] = value
	}
	return vars
}

var notInVariable = regexp.MustCompile(`\W`)

func variableName(name string) string {
	return notInVariable.ReplaceAllString(strings.ToUpper(name), "_")
}

// FromLayers reads those of a request's layers that are stronger than slipway.yaml.
func (t Table) FromLayers(parser manifest.Parser, l Layers) (found []Assignment, err error) {
	add := func(origin, name string, value *yaml.Node) {
		found = append(found, Assignment{name, Node{value, parser}, origin})
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		add("plugin.env", name, textNode(l.Env[name]))
	}
	var parameters []Parameter
	if err := json.Unmarshal([]byte(l.Parameters), &parameters); err != nil && l.Parameters != "" {
		return nil, fmt.Errorf("%s is not a JSON list of parameters: %w", ParametersVariable, err)
	}
	for _, p := range parameters {
		for _, value := range t.parameterValues(p) {
			add(ParametersOrigin, p.Name, value)
		}
	}
	params, err := t.FromParams(parser, "--param", l.Params)
	return append(found, params...), err
}

// FromParams reads settings in the form of --param.
func (t Table) FromParams(parser manifest.Parser, origin string, params []string) (found []Assignment, err error) {
	lists := map[string][]string{}
	for _, param := range params {
		name, value, err := t.param(param, lists)
		if err != nil {
			return nil, err
		}
		found = append(found, Assignment{name, Node{value, parser}, origin})
	}
	return found, nil
}

func (t Table) parameterValues(p Parameter) (values []*yaml.Node) {
	if p.String != nil {
		values = append(values, textNode(*p.String))
	}
	if p.Array != nil {
		values = append(values, listNode(p.Array))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Map)) {
		values = append(values, t.entryNode(p.Name, key, p.Map[key]))
	}
	if values == nil {
		return []*yaml.Node{{Tag: nullTag}} // Its name is still checked.
	}
	return values
}

var keyAndValue = regexp.MustCompile(`^[^\s=:{]+=`)

// param reads one --param. Lists holds the items that earlier ones gave.
func (t Table) param(param string, lists map[string][]string) (name string, value *yaml.Node, err error) {
	name, text, ok := strings.Cut(param, "=")
	switch kind := t.Find(name).Type; {
	case !ok:
		return "", nil, fmt.Errorf("--param %s: it must be NAME=VALUE", param)
	case kind.isList():
		if text != "" {
			lists[name] = append(lists[name], text)
		}
		return name, listNode(lists[name]), nil
	case kind == TypePairs || kind == TypeYAML && keyAndValue.MatchString(text):
		key, text, ok := strings.Cut(text, "=")
		if !ok {
			return "", nil, fmt.Errorf("--param %s: it is a map, so write %s=KEY=VALUE", name, name)
		}
		return name, t.entryNode(name, key, text), nil
	}
	return name, textNode(text), nil
}

func listNode(texts []string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, text := range texts {
		n.Content = append(n.Content, textNode(text))
	}
	return n
}

// entryNode is a map of one entry. In a YAML map, dots in the key are nesting.
func (t Table) entryNode(name, key, text string) *yaml.Node {
	keys, n := []string{key}, textNode(text)
	if t.Find(name).Type == TypeYAML {
		keys = strings.Split(key, ".")
	}
	for _, key := range slices.Backward(keys) {
		n = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(key), n}}
	}
	return n
}

// Replaces reports whether a makes an earlier assignment moot: --param gives a
// list again with each item.
func (a Assignment) Replaces(earlier Assignment) bool {
	return a.Value.Kind == yaml.SequenceNode && a.Name == earlier.Name && a.Origin == earlier.Origin
}
