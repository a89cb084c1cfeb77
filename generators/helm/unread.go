package helm

import (
	"bufio"
	"bytes"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slipway/slipway/generators"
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
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first yaml.Node
	if decoder.Decode(&first) != nil {
		return
	}
	top := first.Content[0]
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case err == io.EOF:
		case err == nil && next.Content[0].Tag == "!!null":
			continue
		case err == nil:
			in.Warnf("%s:%d: Helm ignores this document and any after it; merge them into the first", source, linesBefore+next.Content[0].Line)
		case top.Column > 1 && top.Style != yaml.FlowStyle:
			in.Warnf("%s:%d: is indented, so Helm ignores everything from the first line that is indented less; remove the leading space", source, linesBefore+top.Line)
		default:
			in.Warnf("%s:%d: Helm ignores the text after the document that starts here; make it one YAML document", source, linesBefore+top.Line)
		}
		return
	}
}
