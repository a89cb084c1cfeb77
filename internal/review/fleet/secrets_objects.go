package fleet

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// concealObject returns a copy of an object's fields, with a fingerprint in place of each secret.
func (s *secrets) concealObject(o manifest.Object) manifest.Map {
	data := s.concealSchemaFields(o.Data, "metadata", "spec")
	if o.Group() != "" || o.Kind() != "Secret" {
		return data
	}
	for _, field := range []string{"data", "stringData"} {
		if value := o.Data[field]; value != nil {
			data[s.conceal(field)] = s.concealSecretData(value)
		}
	}
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	if applied := manifest.Get(o.Data, "metadata", "annotations", lastApplied); applied != nil {
		key, _ := s.concealEntry(lastApplied, applied)
		manifest.Ensure(data, s.conceal("metadata"), s.conceal("annotations"))[key] = s.quotedFingerprint(jsonOf(applied))
	}
	return data
}

// concealSchemaFields is concealValue for a map whose keys come from the object's schema, as do
// the keys of the maps named in nested. Such a key stays visible when a secret has the line "KEY: VALUE".
func (s *secrets) concealSchemaFields(fields manifest.Map, nested ...string) manifest.Map {
	concealed := manifest.Map{}
	for key, value := range fields {
		if inner, isMap := value.(manifest.Map); isMap && slices.Contains(nested, key) {
			concealed[s.conceal(key)] = s.concealSchemaFields(inner)
		} else {
			_, concealed[s.conceal(key)] = s.concealEntry(key, value)
		}
	}
	return concealed
}

// concealSecretData replaces every value of a Secret, decrypted or not. Data that is no map is replaced whole.
func (s *secrets) concealSecretData(data manifest.Value) manifest.Value {
	fields, isMap := data.(manifest.Map)
	if !isMap {
		return s.quotedFingerprint(jsonOf(data))
	}
	concealed := manifest.Map{}
	for key, value := range fields {
		concealed[s.conceal(key)] = s.quotedFingerprint(jsonOf(value))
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
				concealed[i] = s.fingerprint(jsonOf(item))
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
		return s.fingerprint(key), s.fingerprint(jsonOf(value))
	case !isScalar(value) && s.spansParts("- ", key, ":"):
		return s.fingerprint(key), s.concealValue(value)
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
		return s.fingerprint("not a string: " + jsonOf(value))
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
