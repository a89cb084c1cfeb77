package lookup

import (
	"encoding/base64"
	"encoding/json"
	"regexp"

	"github.com/slipway/slipway/internal/manifest"
)

// bookkeeping matches the labels and annotations in which Helm repeats a chart's own names.
// To hide their values would hide those names throughout a report.
var bookkeeping = regexp.MustCompile(`^(app\.kubernetes\.io|helm\.sh|meta\.helm\.sh)/`)

// Confidential returns the values in a cluster's answer that must not be shown. It leaves out those that the query itself holds.
func Confidential(q Query, answer manifest.Map) (values []string) {
	var visit func(key string, value manifest.Value)
	visit = func(key string, value manifest.Value) {
		switch value := value.(type) {
		case manifest.Map:
			values = append(values, decodedData(value)...)
			for key, item := range value {
				if key != "managedFields" && !bookkeeping.MatchString(key) {
					visit(key, item)
				}
			}
		case []manifest.Value:
			for _, item := range value {
				visit(key, item)
			}
		case json.Number:
			values = append(values, string(value))
		case string:
			asked := map[string]string{"apiVersion": q.APIVersion, "kind": q.Kind, "namespace": q.Namespace, "name": q.Name}
			if value != asked[key] {
				values = append(values, value)
			}
		}
	}
	visit("", answer)
	return values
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
