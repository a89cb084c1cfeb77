package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

// objects maps "Kind/name", or "Kind/namespace/name", to an object's leaves.
type objects map[string]leaves

// leaves maps a path such as ".spec.ports[0].port" to its value as JSON.
type leaves map[string]string

// parseObjects reads a stream as Argo CD does: with Kubernetes' parser and not
// slipway's, Lists flattened, and the last of two objects with one name winning.
func parseObjects(t testing.TB, stream string) objects {
	t.Helper()
	found := objects{}
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(stream), 4096); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return found
		}
		testenv.Must(t, err)
		found.add(t, raw)
	}
}

func (o objects) add(t testing.TB, raw json.RawMessage) {
	t.Helper()
	if len(raw) == 0 || string(raw) == "null" {
		return
	}
	var head struct {
		Kind     string
		Metadata struct{ Namespace, Name, GenerateName string }
		Items    []json.RawMessage
	}
	testenv.Must(t, json.Unmarshal(raw, &head))
	if head.Items != nil {
		for _, item := range head.Items {
			o.add(t, item)
		}
		return
	}
	var data any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	testenv.Must(t, decoder.Decode(&data))
	l := leaves{}
	l.collect("", data)
	name := cmp.Or(head.Metadata.Name, head.Metadata.GenerateName)
	id := head.Kind + "/" + strings.TrimPrefix(head.Metadata.Namespace+"/"+name, "/")
	for o[id] != nil && (head.Metadata.Name == "" || o[id][".apiVersion"] != l[".apiVersion"]) {
		id += "+" // It is another object, despite its name.
	}
	o[id] = l
}

func (l leaves) collect(path string, data any) {
	before := len(l)
	switch data := data.(type) {
	case map[string]any:
		for key, value := range data {
			l.collect(path+"."+key, value)
		}
	case []any:
		for i, value := range data {
			l.collect(fmt.Sprintf("%s[%d]", path, i), value)
		}
	}
	if len(l) == before {
		text, _ := json.Marshal(data) // It came from JSON.
		l[path] = string(text)
	}
}

// difference is a place where two results disagree. Its path is empty if one
// of them lacks the whole object.
type difference struct{ id, path string }

func differences(a, b objects) []difference {
	var found []difference
	for _, id := range keysOf(a, b) {
		if a[id] == nil || b[id] == nil {
			found = append(found, difference{id: id})
			continue
		}
		for _, path := range keysOf(a[id], b[id]) {
			if a[id][path] != b[id][path] {
				found = append(found, difference{id, path})
			}
		}
	}
	return found
}

func keysOf[M ~map[string]V, V leaves | string](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// wantSame compares slipway's objects with a peer's, but for the places ignored.
func wantSame(t testing.TB, got, want objects, ignored ...difference) {
	t.Helper()
	found := slices.DeleteFunc(differences(got, want), func(d difference) bool { return slices.Contains(ignored, d) })
	for _, d := range found[:min(len(found), 10)] {
		switch {
		case got[d.id] == nil:
			t.Errorf("%s is missing", d.id)
		case want[d.id] == nil:
			t.Errorf("%s is extra", d.id)
		default:
			t.Errorf("%s: %s\n got: %.300s\nwant: %.300s", d.id, d.path, got[d.id][d.path], want[d.id][d.path])
		}
	}
}

func wantLeaf(t testing.TB, o objects, id, path, want string) {
	t.Helper()
	if got := o[id][path]; got != want {
		t.Errorf("%s: %s is %s, want %s; the objects are %v", id, path, got, want, slices.Sorted(maps.Keys(o)))
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
