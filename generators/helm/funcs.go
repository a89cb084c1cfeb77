package helm

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// volatileFuncs depend on chance, the clock or the time zone.
var volatileFuncs = []string{
	"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound", "toDate", "mustToDate",
	"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	"bcrypt", "htpasswd", "encryptAES",
}

var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// templateFuncs reports the use of volatile functions, and gives a fixed order
// to the two that follow Go's map order.
func templateFuncs(report *generators.Report, c *chart.Chart, dir string) template.FuncMap {
	calls := func(name string) func() string {
		return sync.OnceValue(func() string {
			files := callers(c, dir, name, regexp.MustCompile(`\{\{([^}]*[^\w.$}])?`+name+`\b`))
			return cmp.Or(strings.Join(files[:min(len(files), maxCallers)], " or "), "the chart in "+dir) + " calls " + name
		})
	}
	lookup := calls("lookup")
	funcs := template.FuncMap{"keys": sortedKeys, "values": sortedValues, "lookup": func(_, _, _, _ string) Values {
		if report.Explaining {
			report.Lookup(lookup())
		}
		return Values{}
	}}
	for _, name := range volatileFuncs {
		original, reason := reflect.ValueOf(sprigFuncs()[name]), calls(name)
		funcs[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			report.Volatile(reason())
			return original.Call(args)
		}).Interface()
	}
	return funcs
}

const maxCallers = 3

// callers lists the templates with such a call. Which of them ran is not known.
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

func sortedKeys(dicts ...Values) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict Values) []manifest.Value {
	values := []manifest.Value{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
