// Package record reads and writes slipway's own kinds, in which a user records what only a running service knows.
// Users commit these objects, so a change of their form needs a new APIVersion.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/slipway/slipway/internal/manifest"
)

// APIVersion is the only version so far.
const APIVersion = group + "/v1"

const group = "slipway"

// Is reports whether an object is of slipway's group, in any version.
func Is(o manifest.Object) bool { return o.Group() == group }

// New returns an object of one of slipway's kinds.
func New(kind, name string, spec manifest.Map) manifest.Object {
	return manifest.Object{Data: manifest.Map{"apiVersion": APIVersion, "kind": kind, "metadata": manifest.Map{"name": name}, "spec": spec}}
}

// DecodeSpec reads an object's spec, and refuses an unknown field anywhere in the object.
func DecodeSpec[T any](o manifest.Object, spec *T) error {
	for _, field := range slices.Sorted(maps.Keys(o.Data)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, field) {
			return fmt.Errorf("unknown field %q", field)
		}
	}
	var metadata struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
	if err := Decode("metadata", o.Data["metadata"], &metadata); err != nil {
		return err
	}
	if metadata.Name == "" {
		return errors.New("it needs metadata.name")
	}
	return Decode("spec", o.Data["spec"], spec)
}

// Decode reads the value of the named field, and refuses an unknown field in it.
func Decode[T any](field string, v manifest.Value, into *T) error {
	unknown, err := strictjson.UnmarshalStrict(manifest.AppendJSON(nil, v), into, strictjson.DisallowUnknownFields)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field = strings.TrimSuffix(field+"."+wrong.Field, ".")
		if wrong.Type.Kind() == reflect.String {
			return fmt.Errorf("%s must be text; put it in quotes", field)
		}
		return fmt.Errorf("%s has the wrong type", field)
	}
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}
