package fleet

import (
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// concealObject returns a copy of an object's fields, with a fingerprint in place of each secret.
func (s *secrets) concealObject(o manifest.Object) manifest.Map {
	isSecret := o.Group() == "" && o.Kind() == "Secret"
	data := manifest.Map{}
	// The names of the object's own fields, and of those in its metadata and spec, come from its schema.
	for key, value := range o.Data {
		fields, isMap := value.(manifest.Map)
		switch {
		case isSecret && (key == "data" || key == "stringData"):
			data[key] = s.concealSecretData(value)
		case isMap && (key == "metadata" || key == "spec"):
			data[key] = s.concealKnownFields(fields)
		default:
			_, data[key] = s.concealEntry(key, value)
		}
	}
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	if applied := manifest.Get(o.Data, "metadata", "annotations", lastApplied); isSecret && applied != nil {
		key, _ := s.concealEntry(lastApplied, applied)
		manifest.Fields(data, "metadata", "annotations")[key] = quotedFingerprint(jsonOf(applied))
	}
	return data
}

// concealSecretData replaces every value of a Secret, decrypted or not. Data that is no map is replaced whole.
func (s *secrets) concealSecretData(data manifest.Value) manifest.Value {
	fields, isMap := data.(manifest.Map)
	switch {
	case data == nil:
		return nil
	case !isMap:
		return quotedFingerprint(jsonOf(data))
	}
	concealed := manifest.Map{}
	for key, value := range fields {
		concealed[s.conceal(key)] = quotedFingerprint(jsonOf(value))
	}
	return concealed
}

func (s *secrets) concealKnownFields(fields manifest.Map) manifest.Map {
	concealed := manifest.Map{}
	for key, value := range fields {
		_, concealed[key] = s.concealEntry(key, value)
	}
	return concealed
}

func (s *secrets) concealValue(value manifest.Value) manifest.Value {
	switch value := value.(type) {
	case manifest.Map:
		concealed := manifest.Map{}
		for key, item := range value {
			key, item := s.concealEntry(key, item)
			concealed[key] = item
		}
		return concealed
	case []manifest.Value:
		concealed := make([]manifest.Value, len(value))
		for i, item := range value {
			concealed[i] = s.concealValue(item)
			if isScalar(item) && s.spansParts("- ", scalarText(item)) {
				concealed[i] = fingerprint(jsonOf(item))
			}
		}
		return concealed
	}
	return s.concealScalar(value)
}

// concealEntry conceals a key and its value. A template can paste a secret of several lines
// into an object as YAML. The secret is then in neither the key nor the value alone, but in their line.
func (s *secrets) concealEntry(key string, value manifest.Value) (string, manifest.Value) {
	switch {
	case s == nil:
		return key, s.concealValue(value)
	case isScalar(value) && s.spansParts("- ", key, ": ", scalarText(value)):
		return fingerprint(key), fingerprint(jsonOf(value))
	case !isScalar(value) && s.spansParts("- ", key, ":"):
		return fingerprint(key), s.concealValue(value)
	}
	return s.conceal(key), s.concealValue(value)
}

// spansParts reports whether the joined parts hold a secret that is not within one part.
func (s *secrets) spansParts(parts ...string) bool {
	line := strings.Join(parts, "")
	if s == nil || !s.values.Contains(line) {
		return false
	}
	var separately strings.Builder
	for _, part := range parts {
		separately.WriteString(s.conceal(part))
	}
	return s.conceal(line) != separately.String()
}

func (s *secrets) concealScalar(value manifest.Value) manifest.Value {
	if text, isText := value.(string); isText {
		return s.conceal(text)
	}
	if s != nil && s.values.Contains(jsonOf(value)) {
		return fingerprint("not a string: " + jsonOf(value))
	}
	return value
}

func isScalar(value manifest.Value) bool {
	switch value.(type) {
	case manifest.Map, []manifest.Value:
		return false
	}
	return true
}

// scalarText returns the part of a scalar that YAML prints on its key's line.
func scalarText(value manifest.Value) string {
	firstLine, _, _ := strings.Cut(string(manifest.AppendYAML(nil, value)), "\n")
	return firstLine
}

func jsonOf(value manifest.Value) string { return string(manifest.AppendJSON(nil, value)) }
