// Package manifest parses, checks and encodes Kubernetes objects.
package manifest

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Value is raw manifest data: nil, bool, string, json.Number, []Value or Map.
type Value = any

// Map is a mapping in raw manifest data.
type Map = map[string]Value

// Object is one Kubernetes object on its way to the output.
type Object struct {
	Data Map
	// Source is the file it came from, relative to the repository.
	Source string
	// Lenient marks Helm's output, where a repeated object replaces the
	// earlier one, as it does in Argo CD.
	Lenient bool
}

// Text returns the string at a path of keys, or "".
func (o Object) Text(path ...string) string { return Text(o.Data, path...) }

// SecretText returns a key of a Secret, in which stringData wins over data.
func (o Object) SecretText(key string) (string, error) {
	if text := o.Text("stringData", key); text != "" {
		return text, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(o.Text("data", key))
	return string(decoded), err
}

// SecretField is SecretText for a caller that leaves it to the API server to refuse a Secret that is not base64.
func (o Object) SecretField(key string) string {
	text, _ := o.SecretText(key)
	return text
}

// Kind returns the object's kind.
func (o Object) Kind() string { return o.Text("kind") }

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// Group returns the API group, which is empty for the core group.
func (o Object) Group() string {
	group, _, ok := strings.Cut(o.Text("apiVersion"), "/")
	if !ok {
		return ""
	}
	return group
}

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o Object) IsCRD() bool {
	return o.Kind() == "CustomResourceDefinition" && o.Group() == "apiextensions.k8s.io"
}

// String names the object for messages, as Kind/name.
func (o Object) String() string {
	kind, name := o.Kind(), o.Name()
	if kind == "" {
		kind = "object"
	}
	if name == "" {
		name = o.Text("metadata", "generateName")
	}
	if name == "" {
		return kind
	}
	return kind + "/" + name
}

// TypeOf describes a value without showing it, since it may be a secret.
func TypeOf(v Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case json.Number:
		return "a number"
	case string:
		return "a string"
	case []Value:
		return "a list"
	default:
		return "a map"
	}
}

// IsSopsSecret reports whether objects of this type are decrypted in the cluster,
// by an operator that needs them as SOPS wrote them. Several operators call
// their kind SopsSecret, and one also has GlobalSopsSecret.
func IsSopsSecret(apiVersion, kind string) bool {
	return strings.HasSuffix(kind, "SopsSecret") && !strings.HasPrefix(apiVersion, "ENC[")
}

// NeedsDecryption reports whether SOPS has encrypted an object that no operator decrypts.
func (o Object) NeedsDecryption() bool {
	return Get(o.Data, "sops", "mac") != nil && !IsSopsSecret(o.Text("apiVersion"), o.Text("kind"))
}
