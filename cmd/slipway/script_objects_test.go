package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

// printedObject is one document of a YAML stream, as kubectl's parser reads it.
type printedObject struct {
	id   string
	json json.RawMessage
}

func printedObjects(ts *testscript.TestScript) []printedObject {
	docs := strings.Split("\n"+ts.ReadFile("stdout"), "\n---")
	if strings.TrimSpace(docs[0]) != "" {
		ts.Fatalf("standard output does not start with ---")
	}
	var objects []printedObject
	for _, doc := range docs[1:] {
		text, err := yaml.YAMLToJSONStrict([]byte(doc + "\n"))
		ts.Check(err)
		var head struct {
			Kind     string
			Metadata struct{ Name, GenerateName string }
		}
		ts.Check(json.Unmarshal(text, &head))
		objects = append(objects, printedObject{fmt.Sprintf("%s/%s%s", head.Kind, head.Metadata.Name, head.Metadata.GenerateName), text})
	}
	return objects
}

// checkObjects checks that standard output holds just these objects, in this order.
func checkObjects(ts *testscript.TestScript, want []string) {
	var got []string
	for _, o := range printedObjects(ts) {
		got = append(got, o.id)
	}
	if !slices.Equal(got, want) {
		ts.Fatalf("got the objects %v, want %v", got, want)
	}
}

// checkField checks one value of an object on standard output, as compact JSON.
func checkField(ts *testscript.TestScript, args []string) {
	objects := printedObjects(ts)
	i := slices.IndexFunc(objects, func(o printedObject) bool { return o.id == args[0] })
	if i < 0 {
		ts.Fatalf("there is no %s", args[0])
	}
	value := objects[i].json
	for key := range strings.SplitSeq(args[1], ".") {
		var items []json.RawMessage
		var fields map[string]json.RawMessage
		if n, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &items) == nil && n < len(items) {
			value = items[n]
		} else if json.Unmarshal(value, &fields) == nil && fields[key] != nil {
			value = fields[key]
		} else {
			ts.Fatalf("there is no %s in %s", key, value)
		}
	}
	if got := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(value)); got != args[2] {
		ts.Fatalf("got %s, want %s", got, args[2])
	}
}
