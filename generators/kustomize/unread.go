package kustomize

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
)

// Kustomize reads only a part of some files, and says nothing. The objects stay
// as it gives them, and the functions here warn of what it skips.

// warnOfSkipped is for a file of which only the first document is read.
func (v *volume) warnOfSkipped(name string, text []byte) {
	for _, message := range skipped(v.label+name, text, 0) {
		v.in.Warn(message)
	}
}

var (
	separator     = regexp.MustCompile(`\n---.*\n`)
	indentedStart = regexp.MustCompile(`^(\s*(#.*)?\n|---.*\n)* +[^\s#]`)
)

// warnOfSkippedObjects is for a file that Kustomize cuts at each "---". Only a
// document that starts indented can end early, so the others are not parsed.
func (v *volume) warnOfSkippedObjects(name string, text []byte) {
	start := 0
	for _, cut := range append(separator.FindAllIndex(text, -1), []int{len(text), len(text)}) {
		doc := text[start:cut[0]]
		if indentedStart.Match(doc) {
			for _, message := range skipped(v.label+name, doc, bytes.Count(text[:start], []byte("\n"))) {
				v.in.Warn(message)
			}
		}
		start = cut[1]
	}
}

// holdsObjects tells patches and plugin configurations from files of one
// document, such as a JSON patch or a list of replacements.
func holdsObjects(text []byte) bool {
	for dec := yaml3.NewDecoder(bytes.NewReader(text)); ; {
		var head *struct{ Kind yaml3.Node }
		if dec.Decode(&head) != nil {
			return false
		}
		if head != nil {
			return !head.Kind.IsZero()
		}
	}
}

// skipped describes what is lost when only the first document of text is read.
// The text starts after linesBefore lines of its file.
func skipped(source string, text []byte, linesBefore int) []string {
	var messages []string
	note := func(line int, what string) {
		messages = append(messages, fmt.Sprintf("%s:%d: %s", source, linesBefore+line, what))
	}
	dec := yaml3.NewDecoder(bytes.NewReader(text))
	var first yaml3.Node
	if dec.Decode(&first) != nil {
		return nil // Kustomize reports it.
	}
	root := first.Content[0]
	eachRepeatedKey(root, true, func(key *yaml3.Node) {
		note(key.Line, fmt.Sprintf("key %q is repeated, and only one of them is read; merge them", key.Value))
	})
	for {
		var next yaml3.Node
		switch err := dec.Decode(&next); {
		case err == io.EOF:
			return messages
		case err != nil && root.Column > 1:
			note(root.Line, "is indented more than a later line, so the rest is skipped; remove the extra space")
		case err != nil:
			note(lastLine(root), "the document ends here, and the rest is skipped")
		case next.Content[0].Tag == "!!null":
			continue
		default:
			note(next.Content[0].Line, "only the first document is read, so this one is skipped; merge them")
		}
		return messages
	}
}

// eachRepeatedKey can ignore the case of n's own keys, as Kustomize does in field names.
func eachRepeatedKey(n *yaml3.Node, ignoreCase bool, found func(key *yaml3.Node)) {
	var keys []string
	for i, child := range n.Content {
		if n.Kind == yaml3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if slices.ContainsFunc(keys, func(key string) bool { return key == child.Value || ignoreCase && strings.EqualFold(key, child.Value) }) {
				found(child)
			}
			keys = append(keys, child.Value)
		}
		eachRepeatedKey(child, false, found)
	}
}

func lastLine(n *yaml3.Node) int {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Line
}
