package lookup

import (
	"encoding/base64"
	"encoding/json"
	"regexp"

	"github.com/slipway/slipway/internal/decoy"
	"github.com/slipway/slipway/internal/manifest"
)

// bookkeeping matches the labels and annotations in which Helm repeats a chart's own names.
// To hide their values would hide those names throughout a report.
var bookkeeping = regexp.MustCompile(`^(app\.kubernetes\.io|helm\.sh|meta\.helm\.sh)/`)

// Confidential returns the values in a cluster's answer that must not be shown.
func Confidential(q Query, answer manifest.Map) (values []string) {
	var visit func(key string, value manifest.Value)
	visit = func(key string, value manifest.Value) {
		if q.isPublic(key, value) {
			return
		}
		switch value := value.(type) {
		case manifest.Map:
			values = append(values, decodedData(value)...)
			for key, item := range value {
				visit(key, item)
			}
		case []manifest.Value:
			for _, item := range value {
				visit(key, item)
			}
		case json.Number:
			values = append(values, string(value))
		case string:
			values = append(values, value)
		}
	}
	visit("", answer)
	return values
}

// WithDecoys returns a copy of a cluster's answer, with a decoy in place of each Confidential value.
func WithDecoys(q Query, answer manifest.Map, maker decoy.Maker) manifest.Map {
	var replace func(key string, value manifest.Value) manifest.Value
	replace = func(key string, value manifest.Value) manifest.Value {
		if q.isPublic(key, value) {
			return value
		}
		switch value := value.(type) {
		case manifest.Map:
			fields := manifest.Map{}
			for key, item := range value {
				fields[key] = replace(key, item)
			}
			return fields
		case []manifest.Value:
			items := make([]manifest.Value, len(value))
			for i, item := range value {
				items[i] = replace(key, item)
			}
			return items
		case json.Number:
			return json.Number(maker.Number(string(value)))
		case string:
			return maker.Text(value)
		case bool:
			return maker.Bool(value)
		}
		return value
	}
	if answer == nil {
		return nil
	}
	return manifest.Fields(replace("", answer))
}

// isPublic reports whether a field is bookkeeping, or only repeats the query.
func (q Query) isPublic(key string, value manifest.Value) bool {
	asked := map[string]string{"apiVersion": q.APIVersion, "kind": q.Kind, "namespace": q.Namespace, "name": q.Name}
	text, isText := value.(string)
	return key == "managedFields" || bookkeeping.MatchString(key) || isText && text == asked[key]
}

// decodedData returns the values that a Secret or a ConfigMap holds in base64.
func decodedData(object manifest.Map) (values []string) {
	field := "binaryData"
	if object["kind"] == "Secret" {
		field = "data"
	}
	for _, encoded := range manifest.Fields(object, field) {
		if decoded, err := base64.StdEncoding.DecodeString(manifest.Text(encoded)); err == nil {
			values = append(values, string(decoded))
		}
	}
	return values
}
