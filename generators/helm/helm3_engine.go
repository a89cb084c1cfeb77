package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"text/template"

	chart3 "helm.sh/helm/v3/pkg/chart"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	helmengine3 "helm.sh/helm/v3/pkg/engine"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/slipway/slipway/internal/stable"
)

// engine3 gives custom functions to Helm 3's engine, which takes none.
//
// That engine does take a Kubernetes client for lookup. So each call of a custom function
// is rewritten, in the template's text, into a lookup whose answer has a method that makes the call.
type engine3 struct {
	chart   *chart3.Chart
	nextTop func() (chartutil3.Values, error)
	// rewriter is made by the first run, whose functions include those of any later run.
	rewriter *rewriter
}

// run is an engineFunc.
func (e *engine3) run(funcs template.FuncMap) (map[string]string, error) {
	if e.rewriter == nil {
		e.rewriter = newRewriter(slices.Collect(maps.Keys(funcs)))
	}
	top, err := e.nextTop()
	if err != nil {
		return nil, err
	}
	calls := &dispatcher{funcs: funcs, rewriter: e.rewriter}
	restore := e.rewriteTemplates(e.chart)
	files, err := helmengine3.RenderWithClientProvider(e.chart, top, dispatchClient{calls: calls})
	restore()
	if err == nil {
		return files, nil
	}
	// The error quotes rewritten text. Unless a custom function had a part in the failure, the chart itself gives a better error.
	var ownErr error
	if top, topErr := e.nextTop(); topErr == nil && !calls.mayHaveCausedFailure {
		_, ownErr = helmengine3.Render(e.chart, top)
	}
	return nil, cmp.Or(ownErr, errors.New(withoutRewrites(err.Error(), calls.lastCalled)))
}

// rewriteTemplates works in place. A copy would give subcharts new parents, and so rename the templates below an alias.
func (e *engine3) rewriteTemplates(c *chart3.Chart) (restore func()) {
	original := c.Templates
	c.Templates = convert(original, func(f *chart3.File) *chart3.File {
		return &chart3.File{Name: f.Name, Data: []byte(e.rewriter.rewrite(string(f.Data)))}
	})
	below := convert(c.Dependencies(), e.rewriteTemplates)
	return func() {
		c.Templates = original
		for _, restore := range below {
			restore()
		}
	}
}

// dispatchClient answers every lookup with the dispatcher. The engine calls no other method of the embedded interface.
type dispatchClient struct {
	dynamic.NamespaceableResourceInterface
	calls *dispatcher
}

// GetClientFor implements the engine's ClientProvider.
func (c dispatchClient) GetClientFor(string, string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return c, false, nil
}

// Get implements dynamic.ResourceInterface.
func (c dispatchClient) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	return &unstructured.Unstructured{Object: Values{"slipway": c.calls}}, nil
}

// dispatcher makes the calls of one run.
type dispatcher struct {
	funcs    template.FuncMap
	rewriter *rewriter
	// mayHaveCausedFailure means that a function returned an error, or that lookup found something.
	mayHaveCausedFailure bool
	lastCalled           string
}

// Call is what rewritten templates call.
func (d *dispatcher) Call(name string, args ...reflect.Value) (reflect.Value, error) {
	d.lastCalled = name
	function := reflect.ValueOf(d.funcs[name])
	switch {
	case name == rewriteFunc:
		function = reflect.ValueOf(d.rewriter.rewrite)
	case !function.IsValid():
		function = reflect.ValueOf(stable.HelmFuncs()[name])
	}
	args, err := fitArguments(function.Type(), args)
	if err != nil {
		return reflect.Value{}, err
	}
	results := function.Call(args)
	if len(results) == 2 {
		err, _ = reflect.TypeAssert[error](results[1])
	}
	if err != nil || name == "lookup" && results[0].Len() > 0 {
		d.mayHaveCausedFailure = true
	}
	return results[0], err
}

// fitArguments accepts exactly the arguments that text/template would pass to the function itself.
func fitArguments(function reflect.Type, args []reflect.Value) ([]reflect.Value, error) {
	fixed := function.NumIn()
	if function.IsVariadic() {
		fixed--
	}
	if len(args) < fixed || len(args) > fixed && !function.IsVariadic() {
		return nil, fmt.Errorf("wrong number of args: want %d got %d", fixed, len(args))
	}
	for i, arg := range args {
		want := function.In(min(i, fixed))
		if i >= fixed {
			want = want.Elem()
		}
		if arg.Kind() == reflect.Interface && !arg.IsNil() {
			arg = arg.Elem()
		}
		switch kind := want.Kind(); {
		case !arg.IsValid() && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface):
			args[i] = reflect.Zero(want)
		case arg.IsValid() && arg.Type().AssignableTo(want):
			args[i] = arg
		default:
			return nil, fmt.Errorf("wrong type for argument %d; expected %s", i+1, want)
		}
	}
	return args, nil
}
