package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// tableRow is one case from testdata/apiserver, whose README.md gives the format.
type tableRow struct {
	// label shows the row in a failure, and name is the row's own word for NAME.
	label, name string
	// field is the field at fault, or "" if the server accepts.
	field string
	base  manifest.Object
	// objects has the base with each of the row's patches, and patches has each patch as an object of its own.
	objects, patches []manifest.Object
}

func readTables(t *testing.T, pattern string) (rows []tableRow) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testenv.Root(), "testdata/apiserver", pattern))
	testenv.Must(t, err)
	for _, file := range files {
		var base string
		var path []string
		for i, line := range strings.Split(readFile(t, file), "\n") {
			word, rest, _ := strings.Cut(line, " ")
			switch {
			case line == "" || word == "#":
			case word == "object":
				base, path = rest, nil
			case word == "":
				base += line
			case word == "at":
				path = strings.FieldsFunc(rest, func(r rune) bool { return r == '.' })
			default:
				row := tableRow{label: fmt.Sprintf("%s:%d: %s", filepath.Base(file), i+1, line), name: fmt.Sprintf("case%d", len(rows))}
				row.fill(t, base, path, strings.Split(line, "|"))
				rows = append(rows, row)
			}
		}
	}
	if len(rows) == 0 {
		t.Fatalf("%s has no rows", pattern)
	}
	return rows
}

func (r *tableRow) fill(t *testing.T, base string, path, columns []string) {
	if field := strings.TrimSpace(columns[0]); field != "ok" {
		r.field = field
	}
	data := manifest.MergePatch(r.parse(t, "metadata: {name: NAME}"), r.parse(t, base))
	r.base = manifest.Object{Data: manifest.Fields(data)}
	identity := manifest.Map{"apiVersion": r.base.Data["apiVersion"], "kind": r.base.Kind()}
	identity["metadata"] = manifest.Map{"name": r.base.Name()}
	for _, column := range columns[1:] {
		patch := r.parse(t, column)
		r.objects = append(r.objects, withLiteralNulls(t, patchAt(data, path, patch)))
		r.patches = append(r.patches, withLiteralNulls(t, patchAt(identity, path, patch)))
	}
}

var padding = regexp.MustCompile(`PAD\((\d+)\)`)

// parse reads the inside of a YAML map.
func (r *tableRow) parse(t *testing.T, fields string) manifest.Value {
	fields = padding.ReplaceAllStringFunc(fields, func(call string) string {
		length, _ := strconv.Atoi(padding.FindStringSubmatch(call)[1])
		return r.name + strings.Repeat("x", length-len(r.name))
	})
	text, err := yaml.YAMLToJSONStrict([]byte("{" + strings.ReplaceAll(fields, "NAME", r.name) + "}"))
	if err != nil {
		t.Fatalf("%s: %v", r.label, err)
	}
	v, err := manifest.FromJSON(string(text))
	testenv.Must(t, err)
	return v
}

// patchAt returns v with a merge patch applied at a path, in which a number is an index.
func patchAt(v manifest.Value, path []string, patch manifest.Value) manifest.Value {
	if len(path) == 0 {
		return manifest.MergePatch(v, patch)
	}
	if i, err := strconv.Atoi(path[0]); err == nil {
		items := make([]manifest.Value, max(len(manifest.Items(v)), i+1))
		copy(items, manifest.Items(v))
		items[i] = patchAt(items[i], path[1:], patch)
		return items
	}
	fields := manifest.Fields(manifest.MergePatch(v, manifest.Map{}))
	fields[path[0]] = patchAt(fields[path[0]], path[1:], patch)
	return fields
}

func withLiteralNulls(t *testing.T, v manifest.Value) manifest.Object {
	v, err := manifest.FromJSON(strings.ReplaceAll(string(manifest.AppendJSON(nil, v)), `"NIL"`, "null"))
	testenv.Must(t, err)
	return manifest.Object{Data: manifest.Fields(v)}
}

// judge fails unless slipway and the server agree with each other and with the row. Fields are those that slipway refuses.
func (r tableRow) judge(t *testing.T, fields []string, refusal error) {
	t.Helper()
	isExpected := func(field string) bool { return strings.HasSuffix(field, r.field) }
	switch {
	case refusal == nil && len(fields) > 0:
		t.Errorf("%s\nthe server accepts, and slipway refuses %q", r.label, fields)
	case refusal != nil && len(fields) == 0:
		t.Errorf("%s\nslipway accepts, and the server refuses: %.400s", r.label, refusal)
	case (refusal == nil) != (r.field == ""):
		t.Errorf("%s\nslipway agrees with the server, but the row does not; the refusal is: %.400v", r.label, refusal)
	case refusal != nil && !slices.ContainsFunc(fields, isExpected):
		t.Errorf("%s\nslipway refuses %q instead; the server says: %.400s", r.label, fields, refusal)
	}
}

// apiClient asks the server directly, as starting kubectl for each of several hundred rows takes minutes.
type apiClient struct {
	dynamic *dynamic.DynamicClient
	mapper  meta.RESTMapper
}

func newAPIClient(t *testing.T, c cluster) apiClient {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	testenv.Must(t, err)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	groups, err := restmapper.GetAPIGroupResources(discovery.NewDiscoveryClientForConfigOrDie(config))
	testenv.Must(t, err)
	return apiClient{dynamic.NewForConfigOrDie(config), restmapper.NewDiscoveryRESTMapper(groups)}
}

// prepare returns where an object is sent, and the object in the client's form.
func (a apiClient) prepare(t *testing.T, o manifest.Object) (dynamic.ResourceInterface, *unstructured.Unstructured) {
	t.Helper()
	var u unstructured.Unstructured
	testenv.Must(t, u.UnmarshalJSON(manifest.AppendJSON(nil, o.Data)))
	mapping, err := a.mapper.RESTMapping(u.GroupVersionKind().GroupKind(), u.GroupVersionKind().Version)
	testenv.Must(t, err)
	resource := a.dynamic.Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return resource, &u
	}
	return resource.Namespace(o.Identity("argocd").Namespace), &u
}
