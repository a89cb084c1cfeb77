package schema

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/slipway/slipway/internal/manifest"
)

var builtIn = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(s), apiextensionsv1.AddToScheme(s)); err != nil {
		panic(err)
	}
	return s
})

// dropped gives the minor version that removed each API whose types the library no longer has.
var dropped = map[string]uint{
	"apiextensions.k8s.io/v1beta1": 22, "apiregistration.k8s.io/v1beta1": 22, "autoscaling/v2beta1": 25, "autoscaling/v2beta2": 26,
	"policy/v1beta1 PodSecurityPolicy": 25, "extensions/v1beta1 PodSecurityPolicy": 16, "batch/v2alpha1": 21,
}

func isBuiltIn(kind kschema.GroupVersionKind) bool { return builtIn().Recognizes(kind) }

// lifecycle returns the minor versions that brought and removed an API, or zero.
func lifecycle(kind kschema.GroupVersionKind, typed runtime.Object) (introduced, removed uint) {
	removed = cmp.Or(dropped[kind.GroupVersion().String()+" "+kind.Kind], dropped[kind.GroupVersion().String()])
	if api, ok := typed.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, minor := api.APILifecycleRemoved()
		removed = uint(minor)
	}
	if api, ok := typed.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, minor := api.APILifecycleIntroduced()
		introduced = uint(minor)
	}
	return introduced, removed
}

// checkAPI returns the problem, if any, with the apiVersion and kind of an object that has no CRD.
// Typed is nil for a kind that is not built in.
func (c *Cluster) checkAPI(kind kschema.GroupVersionKind, typed runtime.Object) []Problem {
	introduced, removed := lifecycle(kind, typed)
	switch {
	case c.Version != nil && removed > 0 && c.Version.AtLeast(version.MajorMinor(1, removed)):
		message := fmt.Sprintf("%s was removed in Kubernetes 1.%d", kind.GroupVersion(), removed)
		if api, ok := typed.(interface {
			APILifecycleReplacement() kschema.GroupVersionKind
		}); ok {
			message += "; use " + api.APILifecycleReplacement().GroupVersion().String()
		}
		return []Problem{{"apiVersion", message, BadAPI}}
	case c.Version != nil && !c.Version.AtLeast(version.MajorMinor(1, introduced)):
		message := fmt.Sprintf("%s has this kind only from Kubernetes 1.%d", kind.GroupVersion(), introduced)
		return []Problem{{"apiVersion", message, BadAPI}}
	case typed == nil && removed == 0 && !strings.HasSuffix(kind.Group, ".k8s.io") && builtIn().IsGroupRegistered(kind.Group),
		typed == nil && removed == 0 && kind.Version == "v1" && builtIn().IsVersionRegistered(kind.GroupVersion()):
		return []Problem{{"kind", fmt.Sprintf("Kubernetes has no %s in %s", kind.Kind, kind.GroupVersion()), BadAPI}}
	}
	return nil
}

var (
	unknownField = regexp.MustCompile(`^unknown field "(.*)"$`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)
)

// decodeStrictly decodes as the API server does, which stops at the first wrong type.
func decodeStrictly(text []byte, into runtime.Object) (problems []Problem) {
	unknown, err := kjson.UnmarshalStrict(text, into, kjson.DisallowUnknownFields)
	for _, err := range unknown {
		problems = append(problems, Problem{unknownField.ReplaceAllString(err.Error(), "$1"), unknownFieldMessage, Unknown})
	}
	if err == nil {
		return problems
	}
	message, fault := explainDecoding(err)
	return append(problems, Problem{culprit(text, into), message, fault})
}

// explainDecoding rewords a decoder's error, which may quote the value.
func explainDecoding(err error) (string, Fault) {
	if m := wrongType.FindStringSubmatch(err.Error()); m != nil {
		return fmt.Sprintf("is of type %s, and must be %s", m[1], m[3]), BadType
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return "must be base64", BadValue
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return "must be a time, such as 2006-01-02T15:04:05Z", BadValue
	}
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) || errors.Is(err, resource.ErrNumeric) {
		return "must be a quantity, such as 500m or 1Gi", BadValue
	}
	return "is not in the form that this field takes", BadValue
}

// culprit finds the field that a decoder fails on, which its error seldom says in
// full, by decoding ever smaller parts.
func culprit(text []byte, like runtime.Object) (field string) {
	fails := func(v manifest.Value) bool {
		empty := reflect.New(reflect.TypeOf(like).Elem()).Interface()
		return kjson.UnmarshalCaseSensitivePreserveInts(manifest.AppendJSON(nil, v), empty) != nil
	}
	var search func(v manifest.Value, field string, wrap func(manifest.Value) manifest.Value) string
	search = func(v manifest.Value, field string, wrap func(manifest.Value) manifest.Value) string {
		m, items := manifest.Fields(v), manifest.Items(v)
		if m != nil && fails(wrap(manifest.Map{})) || items != nil && fails(wrap([]manifest.Value{})) {
			return field
		}
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if inner := func(v manifest.Value) manifest.Value { return wrap(manifest.Map{key: v}) }; fails(inner(m[key])) {
				return search(m[key], below(field, key), inner)
			}
		}
		for i, item := range items {
			if inner := func(v manifest.Value) manifest.Value { return wrap([]manifest.Value{v}) }; fails(inner(item)) {
				return search(item, fmt.Sprintf("%s[%d]", field, i), inner)
			}
		}
		return field
	}
	whole, _ := manifest.FromJSON(string(text)) // We encoded it.
	return search(whole, "", func(v manifest.Value) manifest.Value { return v })
}
