package flux

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"

	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
)

// missingError names an object that nothing has rendered, or not yet.
type missingError struct {
	key key
	// lookedUp means that the sources of lookup lack the object too.
	lookedUp bool
}

func (e missingError) Error() string {
	if e.lookedUp {
		return e.key.String() + " is neither among the rendered objects nor in helm.lookupObjects or helm.lookupCluster"
	}
	message := e.key.String() + " is not among the rendered objects; " +
		"if it exists only in the cluster, name a file that stands in for it in flux.objects"
	if e.key.Kind == "ConfigMap" || e.key.Kind == "Secret" {
		message += ", or set helm.lookupCluster"
	}
	return message
}

func isMissing(err error) bool { return errors.As(err, new(missingError)) }

func (e *expansion) peek(k key) (manifest.Object, bool) {
	if o, ok := e.standIns[k]; ok {
		return o, true
	}
	if o, ok := e.standIns[key{Kind: k.Kind, Name: k.Name}]; ok {
		return o, true
	}
	o, ok := e.rendered[k]
	return o, ok
}

// find returns the object that a reference names. For an optional one that is
// absent, it returns an object with no data.
func (e *expansion) find(k key, optional bool) (manifest.Object, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.used[k] = true
	if o, ok := e.peek(k); ok {
		return o, nil
	}
	// Once the bootstrap's source has been taken to be absent, no other unit waits for it.
	if !optional || !e.settled && (k.Kind != kindGit || !e.absent[k]) {
		return manifest.Object{}, missingError{key: k}
	}
	e.absent[k] = true
	return e.late[k], nil
}

// findData is find for a ConfigMap or Secret, which may also come from the sources of Helm's lookup.
// Those are asked only when nothing else can be expanded first, and an object that the app renders later still wins.
func (e *expansion) findData(ctx context.Context, k key, optional bool) (manifest.Object, error) {
	canLookUp := e.in.Lookup != nil && e.settled
	o, err := e.find(k, optional || canLookUp)
	if err != nil || o.Data != nil || !canLookUp {
		return o, err
	}
	answer, err := e.in.Lookup(ctx, lookup.Query{APIVersion: "v1", Kind: k.Kind, Namespace: k.Namespace, Name: k.Name})
	if err == nil && answer == nil && !optional {
		err = missingError{key: k, lookedUp: true}
	}
	return manifest.Object{Data: answer, Source: "lookup"}, err
}

// noteLate keeps the objects that were rendered only after they were wanted,
// and reports whether any is news.
func (e *expansion) noteLate() (changed bool) {
	for k := range e.absent {
		if o, ok := e.rendered[k]; ok && !reflect.DeepEqual(o.Data, e.late[k].Data) {
			e.late[k], changed = o, true
		}
	}
	return changed
}

// dataReference is an entry of substituteFrom or valuesFrom.
type dataReference struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
}

// data returns the entries of a ConfigMap or Secret.
func (e *expansion) data(ctx context.Context, ref dataReference, namespace string) (map[string]string, error) {
	if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return nil, fmt.Errorf("kind is %q; it must be ConfigMap or Secret", ref.Kind)
	}
	o, err := e.findData(ctx, key{ref.Kind, namespace, ref.Name}, ref.Optional)
	if err != nil {
		return nil, err
	}
	entries := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		values, _ := o.Data[field].(manifest.Map)
		for name, value := range values {
			text, ok := value.(string)
			if !ok && value != nil {
				return nil, fmt.Errorf("%s: %s: %s.%s is %s; add quotes", o.Source, o, field, name, manifest.TypeOf(value))
			}
			if ref.Kind == "Secret" && field == "data" {
				decoded, err := base64.StdEncoding.DecodeString(text)
				if err != nil {
					return nil, fmt.Errorf("%s: %s: data.%s is not base64", o.Source, o, name)
				}
				text = string(decoded)
			}
			entries[name] = text
		}
	}
	return entries, nil
}
