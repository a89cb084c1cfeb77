package sops

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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

// slot is the file's data key, or a share of it, encrypted for one recipient.
type slot struct {
	// kind is the name of its list in the metadata, such as "age" or "hc_vault".
	kind string
	fields
}

// name returns the recipient as SOPS prints it.
func (s slot) name() string {
	switch f := s.fields; s.kind {
	case "hc_vault":
		return f["vault_address"] + "/v1/" + f["engine_path"] + "/keys/" + f["key_name"]
	case "azure_kv":
		return f["vault_url"] + "/keys/" + f["name"] + "/" + f["version"]
	default:
		field := map[string]string{"age": "recipient", "pgp": "fp", "kms": "arn", "gcp_kms": "resource_id", "hckms": "key_id"}[s.kind]
		return cmp.Or(f[field], s.kind)
	}
}

var slotField = regexp.MustCompile(`^(?:key_groups__list_(\d+)__map_)?(\w+?)__list_(\d+)__map_(.+)$`)

// groups returns the slots of each key group. Most files have one.
func (f fields) groups() [][]slot {
	var groups [][]slot
	var group, item string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		m := slotField.FindStringSubmatch(name)
		if m == nil {
			continue
		}
		if groups == nil || m[1] != group {
			groups, group, item = append(groups, nil), m[1], ""
		}
		slots := &groups[len(groups)-1]
		if m[2]+m[3] != item {
			*slots, item = append(*slots, slot{m[2], fields{}}), m[2]+m[3]
		}
		(*slots)[len(*slots)-1].fields[m[4]] = f[name]
	}
	return groups
}
