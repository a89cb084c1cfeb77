package helm

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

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
func templateFuncs(report *generators.Report) template.FuncMap {
	funcs := template.FuncMap{"keys": sortedKeys, "values": sortedValues}
	for _, name := range volatileFuncs {
		original := reflect.ValueOf(sprigFuncs()[name])
		funcs[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			report.Volatile("the chart calls " + name)
			return original.Call(args)
		}).Interface()
	}
	return funcs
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
