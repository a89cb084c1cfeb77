package helm

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// warnOfUnread warns where Helm reads only the start of a values file, and says nothing.
func warnOfUnread(in *generators.Input, source string, text []byte) {
	if in.HelmVersion == generators.Helm3 {
		warnOfRest(in, source, text, 0)
		return
	}
	// Helm 4 cuts the file with this reader, and reads one document of each part.
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for linesBefore := 0; ; {
		part, err := reader.Read()
		if err != nil {
			return
		}
		warnOfRest(in, source, part, linesBefore)
		linesBefore += bytes.Count(part, []byte("\n")) + 1
	}
}

// plainStart matches a document that begins with a key at the margin.
var plainStart = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\r?\n)*\w`)

// warnOfRest warns if more than one YAML document's worth is in text.
func warnOfRest(in *generators.Input, source string, text []byte, linesBefore int) {
	has := func(mark string) bool { return bytes.Contains(text, []byte(mark)) }
	if plainStart.Match(text) && !has("\n---") && !has("\r---") && !has("\n...") {
		return // This spares most files a second parse.
	}
	docs, err := manifest.Nodes(text)
	if len(docs) == 0 {
		return
	}
	switch top, rest := docs[0].Content[0], slices.DeleteFunc(docs[1:], manifest.IsEmpty); {
	case len(rest) > 0:
		in.Warnf("%s:%d: Helm ignores this document and any after it; merge them into the first", source, linesBefore+rest[0].Content[0].Line)
	case err != nil && top.Column > 1 && top.Style != yaml.FlowStyle:
		in.Warnf("%s:%d: is indented, so Helm ignores everything from the first line that is indented less; remove the leading space", source, linesBefore+top.Line)
	case err != nil:
		in.Warnf("%s:%d: Helm ignores the text after the document that starts here; make it one YAML document", source, linesBefore+top.Line)
	}
}
