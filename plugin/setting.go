package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/limit"
)

// shape is the type of a setting, as the reference page names it.
type shape string

const (
	shapeText    shape = "string"
	shapeFlag    shape = "boolean"
	shapeList    shape = "list"
	shapePairs   shape = "map"
	shapeValues  shape = "YAML map"
	shapeSteps   shape = "list of steps"
	shapePatches shape = "list of patches"
	shapeSources shape = "list of sources"
)

func (s shape) isList() bool { return strings.HasPrefix(string(s), string(shapeList)) }

// setting is one row of the table. Every source of settings is turned into
// YAML nodes, which keep a scalar's text as it was written.
type setting struct {
	name, doc string
	shape     shape
	choices   []string
	// set lays a value over what weaker sources gave.
	set func(*yaml.Node) error
}

// group returns the generator that the setting is for, or "".
func (s *setting) group() string {
	if group, _, ok := strings.Cut(s.name, "."); ok {
		return group
	}
	return ""
}

// declared is the table, for looking things up.
var declared = sync.OnceValue(func() []setting { return new(settings).table() })

func lookup(name string) *setting { return find(declared(), name) }

func find(table []setting, name string) *setting {
	if i := slices.IndexFunc(table, func(s setting) bool { return s.name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

func text(name string, into *string, doc string) setting { return oneOf(name, into, doc) }

func oneOf(name string, into *string, doc string, choices ...string) setting {
	return setting{name, doc, shapeText, choices, func(n *yaml.Node) (err error) {
		if *into, err = scalar(n); err == nil && *into != "" && len(choices) > 0 && !slices.Contains(choices, *into) {
			err = fmt.Errorf("%q is not one of %s", *into, strings.Join(choices, ", "))
		}
		return err
	}}
}

func flag(name string, into *bool, doc string) setting {
	return setting{name, doc, shapeFlag, nil, func(n *yaml.Node) error {
		word, err := scalar(n)
		if err == nil {
			*into, err = limit.ParseBool(word)
		}
		return err
	}}
}

func list(name string, into *[]string, doc string) setting {
	return listOf(name, into, shapeList, scalar, doc)
}

func listOf[T any](name string, into *[]T, shape shape, decode func(*yaml.Node) (T, error), doc string) setting {
	return setting{name, doc, shape, nil, func(n *yaml.Node) (err error) {
		*into, err = decodeList(n, decode)
		return err
	}}
}

func decodeList[T any](n *yaml.Node, decode func(*yaml.Node) (T, error)) ([]T, error) {
	nodes, err := items(n)
	if err != nil {
		return nil, err
	}
	decoded := make([]T, len(nodes))
	for i, item := range nodes {
		if decoded[i], err = decode(item); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return decoded, nil
}

func pairs(name string, into *map[string]string, doc string) setting {
	return setting{name, doc, shapePairs, nil, func(n *yaml.Node) error {
		if *into == nil {
			*into = map[string]string{}
		}
		return eachField(n, func(key, value *yaml.Node) (err error) {
			if (*into)[key.Value], err = scalar(value); err != nil {
				return fmt.Errorf("%s: %w", key.Value, err)
			}
			return nil
		})
	}}
}

func values(name string, into *[]string, doc string) setting {
	return setting{name, doc, shapeValues, nil, func(n *yaml.Node) (err error) {
		// Helm's own parser decides what the values mean.
		data := []byte(n.Value)
		if n.Kind != yaml.ScalarNode {
			if data, err = reprint(n); err != nil {
				return err
			}
		}
		*into = append(*into, string(data))
		_, err = helm.ParseValues("the value", data)
		return err
	}}
}

func decodeStep(n *yaml.Node) (build.Step, error) {
	if n.Kind == yaml.ScalarNode && !commandText.MatchString(n.Value) {
		if strings.TrimSpace(n.Value) == "" {
			return build.Step{}, errors.New("the step is empty")
		}
		return build.Step{Line: n.Value}, nil
	}
	var command, args []string
	err := eachField(n, func(key, value *yaml.Node) (err error) {
		switch key.Value {
		case "command":
			command, err = decodeList(value, scalar)
		case "args":
			args, err = decodeList(value, scalar)
		default:
			err = errors.New(`a step has only command and args; quote a shell line that holds ": "`)
		}
		return err
	})
	if err == nil && len(command) == 0 {
		err = errors.New("the step has no command")
	}
	return build.Step{Argv: append(command, args...)}, err
}

// keepNode leaves an item to be read later.
func keepNode(n *yaml.Node) (*yaml.Node, error) { return n, nil }

func decodePatch(n *yaml.Node) (patch kustomize.Patch, err error) {
	if n, err = mapping(n); err != nil {
		return patch, err
	}
	data, err := reprint(n)
	if err != nil {
		return patch, err
	}
	if err := kyaml.UnmarshalStrict(data, &patch); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		return patch, fmt.Errorf("%s; a patch has path or patch, target and options", cause)
	}
	if (patch.Path == "") == (patch.Patch == "") {
		return patch, errors.New("give either path or patch")
	}
	return patch, nil
}
