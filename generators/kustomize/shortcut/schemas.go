package shortcut

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	schemaKey         = "openAPIV3Schema:\n"
	placeholderPrefix = "slipway-schema-"
)

var (
	// parentLine matches the line above schemaKey. Its group is the indentation.
	parentLine       = regexp.MustCompile(`^( *(?:- )?)schema:\n$`)
	errSchemaTouched = errors.New("the build changes, moves or drops the schema of a CRD")
)

// Schemas holds the CRD schemas of one build while Kustomize works on placeholders.
// Pass each file of resources through Extract, pass each built object to
// CountPlaceholders, and then call Restore. The zero value is ready to use.
//
// A placeholder is a string. A patch, replacement, variable or transformer that reaches
// inside a schema therefore either fails or changes the placeholder, which Restore notices.
type Schemas struct {
	byPlaceholder map[string]manifest.Map
	// inOutput is the number of placeholders in the built objects.
	inOutput atomic.Int64
}

// MayHoldSchema is false for a file that Extract is sure to leave as it is.
func MayHoldSchema(text []byte) bool { return bytes.Contains(text, []byte(schemaKey)) }

// Len returns the number of schemas that were extracted.
func (s *Schemas) Len() int { return len(s.byPlaceholder) }

// Extract returns a file of resources with a placeholder for each CRD schema. It leaves a
// schema in place unless Kustomize is sure to read the schema's text as slipway does.
func (s *Schemas) Extract(text []byte) []byte {
	var done []byte
	for {
		at := bytes.Index(text, []byte(" "+schemaKey))
		if at < 0 {
			return append(done, text...)
		}
		start := lineStart(text, at)
		parent := parentLine.FindSubmatch(text[lineStart(text, max(0, start-1)):start])
		end := at + len(schemaKey)
		var schema manifest.Map
		if parent != nil {
			end = max(end, start+blockLength(text[start:], len(parent[1])))
			schema = manifest.ReadPortable(text[start:end])
		}
		if schema == nil || at-start < len(parent[1]) {
			done = append(done, text[:end]...)
		} else {
			// The placeholder goes at the end of the parent's line, as the value of "schema:".
			done = fmt.Appendf(done, "%s %q\n", text[:start-1], s.add(schema))
		}
		text = text[end:]
	}
}

func (s *Schemas) add(schema manifest.Map) (placeholder string) {
	if s.byPlaceholder == nil {
		s.byPlaceholder = map[string]manifest.Map{}
	}
	placeholder = fmt.Sprint(placeholderPrefix, s.Len())
	s.byPlaceholder[placeholder] = schema
	return placeholder
}

// lineStart returns the offset of the line that holds the offset at.
func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

// blockLength measures the lines at the start of text that are blank or indented more than indent.
func blockLength(text []byte, indent int) (length int) {
	for line := range bytes.Lines(text) {
		if len(bytes.Trim(line[:min(len(line), indent+1)], " \n")) > 0 {
			break
		}
		length += len(line)
	}
	return length
}

// CountPlaceholders takes the text of one built object, so that Restore can tell whether
// the build has copied a placeholder to another field. It is safe for concurrent use.
func (s *Schemas) CountPlaceholders(object []byte) {
	s.inOutput.Add(int64(bytes.Count(object, []byte(placeholderPrefix))))
}

// Restore puts the schemas back into the built objects. It fails unless each
// placeholder came through the build unchanged, and only as the schema of a CRD.
func (s *Schemas) Restore(objects []manifest.Object) error {
	if s.Len() == 0 {
		return nil
	}
	used := map[string]bool{}
	var restored int64
	for _, o := range objects {
		for _, version := range manifest.Items(o.Data, "spec", "versions") {
			placeholder, isText := manifest.Get(version, "schema").(string)
			if !isText || !o.IsCRD() {
				continue
			}
			schema := s.byPlaceholder[placeholder]
			if schema == nil {
				return errSchemaTouched
			}
			if used[placeholder] {
				// Later stages edit objects in place, so two CRDs must not hold the same map.
				schema = runtime.DeepCopyJSON(schema)
			}
			manifest.Fields(version)["schema"] = schema
			used[placeholder] = true
			restored++
		}
	}
	if restored != s.inOutput.Load() || len(used) != s.Len() {
		return errSchemaTouched
	}
	return nil
}
