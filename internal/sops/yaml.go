package sops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// yamlFile is a stream whose documents share one key and one MAC.
type yamlFile struct {
	docs []*yaml.Node
	meta fields
	// kept holds a copy of each SopsSecret, which is written out still encrypted.
	kept map[*yaml.Node]*yaml.Node
	// foreign marks those of them that are no part of the file's MAC.
	foreign map[*yaml.Node]bool
}

func parseYAML(text []byte) (file, error) {
	docs, err := manifest.Nodes(text)
	if err != nil {
		return nil, manifest.YAMLError("before decryption", err)
	}
	docs = slices.DeleteFunc(docs, manifest.IsEmpty)
	f := &yamlFile{docs: docs, kept: map[*yaml.Node]*yaml.Node{}, foreign: map[*yaml.Node]bool{}}
	macs := map[*yaml.Node]string{}
	for _, doc := range docs {
		if isSopsSecret(doc) {
			f.kept[doc] = cloneNode(doc)
		}
		meta := takeMetadata(doc.Content[0])
		macs[doc] = meta["mac"]
		if f.meta == nil && f.kept[doc] == nil {
			f.meta = meta
		}
	}
	for _, doc := range docs {
		f.foreign[doc] = macs[doc] != f.meta["mac"]
		if f.foreign[doc] && f.kept[doc] == nil {
			return nil, errors.New("its documents were not encrypted together; keep them in separate files, or encrypt the whole file with sops")
		}
	}
	return f, nil
}

// takeMetadata removes the key "sops" from a document.
func takeMetadata(top *yaml.Node) fields {
	for i := 0; top.Kind == yaml.MappingNode && i < len(top.Content); i += 2 {
		if key := top.Content[i]; key.Value == "sops" {
			meta := flatten(top.Content[i+1])
			top.Content = slices.Delete(top.Content, i, i+2)
			if i > 0 {
				// The document's last comments end up over this key.
				last := top.Content[i-2]
				last.FootComment = joinLines(last.FootComment, key.HeadComment)
			}
			return meta
		}
	}
	return fields{}
}

func joinLines(a, b string) string { return strings.Trim(a+"\n"+b, "\n") }

func (f *yamlFile) metadata() fields { return f.meta }

func (f *yamlFile) decrypt(w *walker) ([]byte, error) {
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	for _, doc := range f.docs {
		if !f.foreign[doc] {
			at := w.comments(place{}, &doc.HeadComment)
			w.comments(place{}, &doc.FootComment)
			if err := w.mapping(place{}, at.comments, doc.Content[0]); err != nil {
				return nil, err
			}
		}
		if enc.Encode(cmp.Or(f.kept[doc], doc)) != nil {
			return nil, errors.New("cannot be written as YAML once decrypted")
		}
	}
	err := enc.Close()
	return out.Bytes(), err
}

// comments decrypts blocks of comments in place, and returns the place that follows them.
func (w *walker) comments(at place, blocks ...*string) place {
	for _, block := range blocks {
		lines := strings.Split(*block, "\n")
		for i, line := range lines {
			if text, ok := strings.CutPrefix(line, "#"); ok {
				at = at.after(text)
				lines[i] = "#" + w.comment(at, text, "\r\n")
			}
		}
		*block = strings.Join(lines, "\n")
	}
	return at
}

// lift moves an encrypted comment from beside a value to the line above, as SOPS does.
func lift(beside, above *string) {
	if strings.Contains(*beside, cipherPrefix) {
		*beside, *above = "", joinLines(*above, *beside)
	}
}

// mapping decrypts a map. The first entry is at least under the comments in first.
func (w *walker) mapping(at place, first []string, n *yaml.Node) error {
	next := place{at.keys, first}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		lift(&value.LineComment, &key.HeadComment)
		here := w.comments(next, &key.HeadComment, &key.LineComment, &value.HeadComment, &value.LineComment).under(key.Value)
		if note, err := w.node(here, value); err != nil {
			return err
		} else if note != "" {
			return fmt.Errorf("%s %w", here, errDamaged)
		}
		next = w.comments(at, &value.FootComment, &key.FootComment)
	}
	return nil
}

// sequence decrypts a list, in which SOPS stores an encrypted comment as an item.
func (w *walker) sequence(at place, n *yaml.Node) error {
	var items []*yaml.Node
	next, notes := at, ""
	for _, item := range n.Content {
		lift(&item.LineComment, &item.HeadComment)
		next = w.comments(next, &item.HeadComment, &item.LineComment)
		note, err := w.node(next, item)
		if err != nil {
			return err
		}
		notes = joinLines(notes, item.HeadComment)
		if note != "" {
			notes = joinLines(notes, note)
			continue
		}
		item.HeadComment, notes = notes, ""
		items = append(items, item)
		next = w.comments(at, &item.FootComment)
	}
	n.Content = items
	if len(items) > 0 {
		last := items[len(items)-1]
		last.FootComment = joinLines(last.FootComment, notes)
	}
	return nil
}

// node decrypts n in place, or returns the comment that it stands for.
func (w *walker) node(at place, n *yaml.Node) (note string, err error) {
	switch n.Kind {
	case yaml.MappingNode:
		return "", w.mapping(at, at.comments, n)
	case yaml.SequenceNode:
		return "", w.sequence(at, n)
	case yaml.AliasNode:
		return "", fmt.Errorf("%s is an alias, which sops never writes; edit the file only with sops", at)
	}
	var v scalar
	if n.Decode(&v) != nil {
		return "", fmt.Errorf("%s does not fit its !! tag", at)
	}
	v, err = w.value(at, v)
	if err != nil {
		return "", err
	}
	if text, ok := v.(comment); ok {
		return "#" + string(text), nil
	}
	var plain yaml.Node
	if text, ok := v.(string); ok && needsEscapes(text) {
		plain = yaml.Node{Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	} else if plain.Encode(v) != nil { // It quotes what YAML 1.1 would misread, such as "no".
		return "", fmt.Errorf("%s cannot be written as YAML", at)
	}
	n.Tag, n.Value, n.Style = plain.Tag, plain.Value, plain.Style
	return "", nil
}

// needsEscapes picks out the strings that the encoder's own choice of style would change.
func needsEscapes(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return utf8.ValidString(text) && (text == "<<" || strings.ContainsAny(text, "\u0085\u2028\u2029") ||
		unicode.IsSpace(first) && strings.Contains(text, "\n"))
}
