package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/manifest"
)

// Real apps spend most of a build on CRD schemas, which Kustomize copies and walks
// many times and almost never changes. So it gets a placeholder for each.
//
// A placeholder is a string. A patch, replacement, variable or transformer that
// reaches inside a schema therefore fails or changes it, and the build is done again in full.

const (
	schemaKey         = "openAPIV3Schema:\n"
	placeholderPrefix = "slipway-schema-"
)

var (
	schemaLine       = regexp.MustCompile(`^( *(?:- )?)schema:\n$`)
	errSchemaTouched = errors.New("the build does more than pass a CRD's schema on")
)

// schemas holds the schemas that are set aside, by their placeholders.
type schemas map[string]manifest.Map

// setAside returns a file of resources with placeholders for its schemas.
func (s schemas) setAside(text []byte) []byte {
	var done []byte
	for {
		at := bytes.Index(text, []byte(" "+schemaKey))
		if at < 0 {
			return append(done, text...)
		}
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		above := schemaLine.FindSubmatch(text[bytes.LastIndexByte(text[:max(0, start-1)], '\n')+1 : start])
		end := at + len(schemaKey)
		var schema manifest.Map
		if above != nil {
			end = max(end, start+blockLength(text[start:], len(above[1])))
			schema = manifest.ReadPortable(text[start:end])
		}
		if schema == nil || at-start < len(above[1]) {
			done = append(done, text[:end]...)
		} else {
			placeholder := fmt.Sprint(placeholderPrefix, len(s))
			s[placeholder], done = schema, fmt.Appendf(done, "%s %q\n", text[:start-1], placeholder)
		}
		text = text[end:]
	}
}

// blockLength measures the lines at the start that are blank or indented more than indent.
func blockLength(text []byte, indent int) (length int) {
	for line := range bytes.Lines(text) {
		if len(bytes.Trim(line[:min(len(line), indent+1)], " \n")) > 0 {
			break
		}
		length += len(line)
	}
	return length
}

// putBack restores the schemas. Mentions is how often the objects' text has a placeholder.
func (s schemas) putBack(objects []manifest.Object, mentions int) error {
	used := map[string]bool{}
	for _, o := range objects {
		for _, version := range manifest.Items(o.Data, "spec", "versions") {
			placeholder, isText := manifest.Get(version, "schema").(string)
			if !isText || !o.IsCRD() {
				continue
			}
			schema := s[placeholder]
			if schema == nil {
				return errSchemaTouched
			}
			if used[placeholder] {
				schema = runtime.DeepCopyJSON(schema)
			}
			manifest.Fields(version)["schema"], used[placeholder] = schema, true
			mentions--
		}
	}
	if mentions != 0 || len(used) != len(s) {
		return errSchemaTouched
	}
	return nil
}
