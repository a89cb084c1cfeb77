package manifest

import (
	"bytes"
	"encoding/json"
)

// ReadValues reads a chart's values as both versions of Helm do, with every number as a float64.
// It returns nil unless the text is one map of plain block YAML, which leaves the text to Helm.
func ReadValues(text []byte) Map {
	// The two versions differ over a last line with no newline, and over an empty first document.
	markers := bytes.Count(text, []byte("\n---"))
	if bytes.HasPrefix(text, []byte("---")) {
		markers++
	}
	if markers > 1 || !bytes.HasSuffix(text, []byte("\n")) {
		return nil
	}
	docs, _ := readQuickly(string(text), quick{depthLeft: quickDepth})
	if len(docs) != 1 {
		return nil
	}
	return Fields(withFloats(docs[0]))
}

// withFloats changes v in place.
func withFloats(v Value) Value {
	switch v := v.(type) {
	case json.Number:
		number, _ := v.Float64() // The quick reader gives only finite numbers.
		return number
	case Map:
		for key, item := range v {
			v[key] = withFloats(item)
		}
	case []Value:
		for i, item := range v {
			v[i] = withFloats(item)
		}
	}
	return v
}
