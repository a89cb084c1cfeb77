package sops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// fields is a file's metadata, flat as dotenv and INI files store it:
// age[0].enc is "age__list_0__map_enc".
type fields map[string]string

func flatten(sops *yaml.Node) fields {
	f := fields{}
	var add func(name string, n *yaml.Node)
	add = func(name string, n *yaml.Node) {
		switch n.Kind {
		case yaml.MappingNode:
			for i := 0; i < len(n.Content); i += 2 {
				add(name+"__map_"+n.Content[i].Value, n.Content[i+1])
			}
		case yaml.SequenceNode:
			for i, item := range n.Content {
				add(fmt.Sprintf("%s__list_%d", name, i), item)
			}
		default:
			if n.ShortTag() != "!!null" {
				f[strings.TrimPrefix(name, "__map_")] = n.Value
			}
		}
	}
	add("", sops)
	return f
}

// slot is the file's data key, encrypted for one recipient.
type slot struct{ recipient, armored string }

// ErrOtherKeys ends the error for a file that only another program can decrypt.
var ErrOtherKeys = errors.New("decrypt it with a program that the operator offers for the setting filters")

func (f fields) ageSlots() ([]slot, error) {
	const onlyGroup = "key_groups__list_0__map_"
	var slots []slot
	var others []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		kind, _, isKey := strings.Cut(strings.TrimPrefix(name, onlyGroup), "__list_")
		switch stem, isEnc := strings.CutSuffix(name, "__map_enc"); {
		case !isKey || !isEnc:
		case kind == "key_groups":
			return nil, fmt.Errorf("is encrypted with several SOPS key groups, which slipway does not read; %w", ErrOtherKeys)
		case kind == "age":
			slots = append(slots, slot{f[stem+"__map_recipient"], f[name]})
		default:
			others = append(others, kind)
		}
	}
	if len(slots) > 0 {
		return slots, nil
	}
	if len(others) == 0 {
		others = []string{"no key"}
	}
	return nil, fmt.Errorf("is encrypted with SOPS for %s, and slipway reads only age keys; add an age recipient, or %w", strings.Join(slices.Compact(others), " and "), ErrOtherKeys)
}
