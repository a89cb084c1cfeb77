// Package settings declares settings, and reads them from slipway.yaml, plugin.env,
// plugin.parameters and --param. The UI's form, the reference page and the JSON
// Schema all come from one Table.
package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/limit"
)

// Type is the type of a setting, as the reference page names it. Any type that
// starts with "list" is given as a list.
type Type string

// The types that the layers know.
const (
	TypeText    Type = "string"
	TypeFlag    Type = "boolean"
	TypeList    Type = "list"
	TypePairs   Type = "map"
	TypeYAML    Type = "YAML map"
	TypeSources Type = "list of sources"
)

func (t Type) isList() bool { return strings.HasPrefix(string(t), string(TypeList)) }

// Setting is one row of a Table, bound to the field that it fills.
type Setting struct {
	Name, Doc string
	Type      Type
	Choices   []string
	// Set lays a value over what weaker layers gave.
	Set func(Node) error
	// Alias keeps a second spelling out of the form.
	Alias bool
	// Dotted lets NAME.KEY set one entry of a map.
	Dotted bool
	// Inherited lets it stand beside sources, to which it then applies.
	Inherited bool
}

// Group returns the generator that a setting is for, or "".
func Group(name string) string { return name[:max(0, strings.IndexByte(name, '.'))] }

// Text declares a string, which must be one of the choices if there are any.
func Text(name string, into *string, doc string, choices ...string) Setting {
	return Setting{Name: name, Doc: doc, Type: TypeText, Choices: choices, Set: func(n Node) (err error) {
		*into, err = n.Text()
		if *into != "" && len(choices) > 0 && !slices.Contains(choices, *into) {
			return fmt.Errorf("%q is not one of %s", *into, strings.Join(choices, ", "))
		}
		return err
	}}
}

// Flag declares a boolean.
func Flag(name string, into *bool, doc string) Setting {
	return Setting{Name: name, Doc: doc, Type: TypeFlag, Set: func(n Node) error {
		word, err := n.Text()
		if err == nil {
			*into, err = limit.ParseBool(word)
		}
		return err
	}}
}

// List declares a list of strings. A stronger layer replaces the whole list.
func List(name string, into *[]string, doc string) Setting {
	return ListOf(name, into, TypeList, Node.Text, doc)
}

// ListOf declares a list of any other type.
func ListOf[T any](name string, into *[]T, listType Type, decode func(Node) (T, error), doc string) Setting {
	return Setting{Name: name, Doc: doc, Type: listType, Set: func(n Node) (err error) {
		*into, err = Items(n, decode)
		return err
	}}
}

// Pairs declares a map of strings. Layers merge by key.
func Pairs(name string, into *map[string]string, doc string) Setting {
	return Setting{Name: name, Doc: doc, Type: TypePairs, Set: func(n Node) error {
		if *into == nil {
			*into = map[string]string{}
		}
		return n.EachField(func(key string, value Node) (err error) {
			(*into)[key], err = value.Text()
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			return nil
		})
	}}
}

// Patches declares a list of Kustomize's patches.
func Patches(name string, into *[]types.Patch, doc string) Setting {
	return ListOf(name, into, "list of patches", decodePatch, doc)
}

func decodePatch(n Node) (patch types.Patch, err error) {
	n, err = n.mapping()
	if err != nil {
		return patch, err
	}
	data, err := n.YAML()
	if err != nil {
		return patch, err
	}
	if err := yaml.UnmarshalStrict(data, &patch); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		return patch, fmt.Errorf("%s; a patch has path or patch, target and options", cause)
	}
	if (patch.Path == "") == (patch.Patch == "") {
		return patch, errors.New("give either path or patch")
	}
	return patch, nil
}

// PatchFiles returns the files that patches name.
func PatchFiles(patches []types.Patch) (names []string) {
	for _, patch := range patches {
		names = append(names, patch.Path)
	}
	return names
}
