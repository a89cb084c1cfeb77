package kustomize

import (
	"bytes"
	"regexp"
	"slices"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/kustomize/shortcut"
	"github.com/slipway/slipway/internal/manifest"
)

// Kustomize reads only a part of some files, and says nothing. The objects stay
// as it gives them, and the functions here warn of what it skips.

var indentedStart = regexp.MustCompile(`^(\s*(#.*)?\n|---.*\n)* +[^\s#]`)

// warnOfSkippedObjects is for a file that Kustomize cuts at each "---". Only a
// document that starts indented can end early, so the others are not parsed.
func (v *volume) warnOfSkippedObjects(name string, text []byte) {
	start := 0
	for _, cut := range append(shortcut.DocumentSeparator.FindAllIndex(text, -1), []int{len(text), len(text)}) {
		doc := text[start:cut[0]]
		if indentedStart.Match(doc) {
			warnOfSkipped(v.in, v.label+name, doc, bytes.Count(text[:start], []byte("\n")))
		}
		start = cut[1]
	}
}

// holdsObjects tells patches and plugin configurations from files of one
// document, such as a JSON patch or a list of replacements.
func holdsObjects(text []byte) bool {
	docs, _ := manifest.Nodes(text)
	docs = slices.DeleteFunc(docs, manifest.IsEmpty)
	var head struct{ Kind yaml3.Node }
	return len(docs) > 0 && docs[0].Decode(&head) == nil && !head.Kind.IsZero()
}

// warnOfSkipped is for text of which only the first document is read. It starts
// after linesBefore lines of its file.
func warnOfSkipped(in *generators.Input, source string, text []byte, linesBefore int) {
	docs, err := manifest.Nodes(text)
	if len(docs) == 0 {
		return // Kustomize reports it.
	}
	root, rest := docs[0].Content[0], slices.DeleteFunc(docs[1:], manifest.IsEmpty)
	for _, key := range manifest.RepeatedKeys(root, true) {
		in.Warnf("%s:%d: key %q is repeated, and only one of them is read; merge them", source, linesBefore+key.Line, key.Value)
	}
	switch {
	case len(rest) > 0:
		in.Warnf("%s:%d: only the first document is read, so this one is skipped; merge them", source, linesBefore+rest[0].Content[0].Line)
	case err != nil && root.Column > 1:
		in.Warnf("%s:%d: is indented more than a later line, so the rest is skipped; remove the extra space", source, linesBefore+root.Line)
	case err != nil:
		in.Warnf("%s:%d: the document ends here, and the rest is skipped", source, linesBefore+lastLine(root))
	}
}

func lastLine(n *yaml3.Node) int {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Line
}
