package helm

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/stable"
)

// clockFuncs depend on the clock or the time zone.
var clockFuncs = []string{
	"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound", "toDate", "mustToDate",
}

// functions provides the template functions that slipway replaces or watches, for one chart.
type functions struct {
	ctx   context.Context
	in    *generators.Input
	chart *chart.Chart
	dir   string
	// callers holds the result of describeCall for each function.
	callers map[string]string
}

// withHelmsRandom reports each call of a function whose result varies. It gives a fixed
// order to keys and values, which in Helm follow Go's map order, and it answers lookup.
func (f *functions) withHelmsRandom() template.FuncMap {
	funcs := template.FuncMap{"keys": stable.SortedKeys, "values": stable.SortedValues, "lookup": f.lookup}
	for _, name := range slices.Concat(clockFuncs, stable.Functions) {
		original := reflect.ValueOf(stable.HelmFuncs()[name])
		funcs[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			f.in.Volatile(f.describeCall(name))
			return original.Call(args)
		}).Interface()
	}
	if at := f.in.Randomness.Time; at != 0 {
		funcs["now"] = f.clockAt(time.Unix(0, at))
	}
	return funcs
}

// clockAt returns a replacement for now that always gives the same time.
func (f *functions) clockAt(at time.Time) func() time.Time {
	return func() time.Time {
		if reason := f.describeCall("now"); f.in.Randomness.Time == 0 {
			f.in.Volatile(reason)
		} else {
			f.in.NoteChart(generators.ChartNotes{Varying: []string{reason}})
		}
		return at
	}
}

// lookup gives each call its own copy of the answer, with numbers of the types that Helm's client gives.
func (f *functions) lookup(apiVersion, kind, namespace, name string) (Values, error) {
	copied := Values{}
	if f.in.Lookup == nil {
		if f.in.Explaining {
			f.in.UnansweredLookup(f.describeCall("lookup"))
		}
		return copied, nil
	}
	answer, err := f.in.Lookup(f.ctx, lookup.Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	if answer != nil && err == nil {
		err = kubejson.Unmarshal(manifest.AppendJSON(nil, answer), &copied)
	}
	return copied, err
}

const maxCallers = 3

// describeCall names the templates that call a function. Which of them ran is not known.
func (f *functions) describeCall(name string) string {
	if f.callers[name] == "" {
		files := callers(f.chart, f.dir, name, regexp.MustCompile(`\{\{([^}]*[^\w.$}])?`+name+`\b`))
		f.callers[name] = cmp.Or(strings.Join(files[:min(len(files), maxCallers)], " or "), "the chart in "+f.dir) + " calls " + name
	}
	return f.callers[name]
}

func callers(c *chart.Chart, dir, name string, call *regexp.Regexp) (files []string) {
	for _, t := range c.Templates {
		if bytes.Contains(t.Data, []byte(name)) && call.Match(t.Data) {
			files = append(files, path.Join(dir, t.Name))
		}
	}
	for _, sub := range c.Dependencies() {
		files = append(files, callers(sub, path.Join(dir, "charts", sub.Name()), name, call)...)
	}
	return files
}
