package schema

import (
	"encoding/json"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/manifest"
)

// Kubernetes' library writes out every digit of a quantity such as 1e999999999, which takes minutes and gigabytes.
var hugeExponent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\s\pZ+-]*[0-9.]*[eE][+-]?[0-9]{4}`) })

// decodeSafely is decodeStrictly, but refuses a quantity whose exponent has four digits or more. A commit's
// hash can have the same form, so a trial with another word in its place shows whether the field is a quantity.
func decodeSafely(data manifest.Map, into runtime.Object) []Problem {
	if hasHugeExponent(data) {
		trial := decodeStrictly(manifest.AppendJSON(nil, maskHugeExponents(data)), into.DeepCopyObject())
		if !isDecoded(trial) {
			return trial
		}
	}
	return decodeStrictly(manifest.AppendJSON(nil, data), into)
}

// isDecoded reports whether a decoder with these problems has filled in every field that it knows.
func isDecoded(problems []Problem) bool {
	for _, p := range problems {
		if p.Fault != Unknown {
			return false
		}
	}
	return true
}

func hasHugeExponent(v manifest.Value) bool {
	switch v := v.(type) {
	case string:
		return hugeExponent().MatchString(v)
	case json.Number:
		return hugeExponent().MatchString(string(v))
	}
	for _, field := range manifest.Fields(v) {
		if hasHugeExponent(field) {
			return true
		}
	}
	for _, item := range manifest.Items(v) {
		if hasHugeExponent(item) {
			return true
		}
	}
	return false
}

func maskHugeExponents(v manifest.Value) manifest.Value {
	switch v := v.(type) {
	case manifest.Map:
		fields := make(manifest.Map, len(v))
		for key, field := range v {
			fields[key] = maskHugeExponents(field)
		}
		return fields
	case []manifest.Value:
		items := make([]manifest.Value, len(v))
		for i, item := range v {
			items[i] = maskHugeExponents(item)
		}
		return items
	}
	if hasHugeExponent(v) {
		return "huge" // This is valid as text and as base64, but not as a quantity.
	}
	return v
}
