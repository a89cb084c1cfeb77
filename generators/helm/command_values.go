package helm

import (
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

type valueFlags struct {
	files, json, set, text, file, literal []string
}

func (v *valueFlags) register(f *pflag.FlagSet) {
	f.StringSliceVarP(&v.files, "values", "f", nil, "a values file")
	f.StringArrayVar(&v.json, "set-json", nil, "KEY=JSON, or a JSON object")
	f.StringArrayVar(&v.set, "set", nil, "KEY=VALUE")
	f.StringArrayVar(&v.text, "set-string", nil, "KEY=VALUE, as a string")
	f.StringArrayVar(&v.file, "set-file", nil, "KEY=FILE")
	f.StringArrayVar(&v.literal, "set-literal", nil, "KEY=VALUE, with nothing interpreted")
}

// merge applies the flags in Helm's order, whatever order they came in.
func (v *valueFlags) merge(in *generators.Input, read func(name string) ([]byte, error)) (Values, error) {
	values := Values{}
	mergeText := func(source string, data []byte) error {
		more, err := DecryptValues(in, source, data)
		values = loader.MergeMaps(values, more)
		return err
	}
	for _, group := range []struct {
		flag  string
		args  []string
		apply func(string, Values) error
	}{
		{"--values", v.files, func(name string, _ Values) error {
			data, err := read(name)
			if err != nil {
				return err
			}
			return mergeText(name, data)
		}},
		{"--set-json", v.json, func(arg string, into Values) error {
			if in.HelmVersion != generators.Helm3 && strings.HasPrefix(strings.TrimSpace(arg), "{") {
				return mergeText("the object", []byte(arg))
			}
			return strvals.ParseJSON(arg, into)
		}},
		{"--set", v.set, strvals.ParseInto},
		{"--set-string", v.text, strvals.ParseIntoString},
		{"--set-file", v.file, func(arg string, into Values) error {
			return strvals.ParseIntoFile(arg, into, func(name []rune) (manifest.Value, error) {
				data, err := read(string(name))
				return string(data), err
			})
		}},
		{"--set-literal", v.literal, strvals.ParseLiteralInto},
	} {
		for _, arg := range group.args {
			if err := group.apply(arg, values); err != nil {
				return nil, fmt.Errorf("%s: %w", group.flag, err)
			}
		}
	}
	return values, nil
}
