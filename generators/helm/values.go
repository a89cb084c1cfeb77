package helm

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// Values are a chart's values, in the types that Helm gives templates.
type Values = map[string]manifest.Value

// ParseValues reads values as Helm 4 does.
func ParseValues(parser manifest.Parser, source string, data []byte) (Values, error) {
	return parseValues(parser, generators.Helm4, source, manifest.Readable(data))
}

// ParseValuesFile reads a user's values with the Input's version of Helm, and
// warns of any part that Helm ignores.
func ParseValuesFile(in *generators.Input, source string, data []byte) (Values, error) {
	text := manifest.Readable(data)
	values, err := parseValues(in.Parser, in.HelmVersion, source, text)
	if err == nil {
		warnOfUnread(in, source, text)
	}
	return values, err
}

var errNotDecrypted = errors.New("is encrypted with SOPS, and is not decrypted here; list it in helm.valueFiles")

func parseValues(parser manifest.Parser, version generators.HelmVersion, source string, text []byte) (values Values, err error) {
	if err := parser.Screen(source, text); err != nil {
		return nil, err
	}
	switch values = manifest.ReadValues(text); {
	case values != nil:
	case version == generators.Helm3:
		values, err = chartutil3.ReadValues(text)
	default:
		values, err = loader.LoadValues(bytes.NewReader(text))
	}
	if err != nil {
		return nil, explainValues(parser, source, text, err)
	}
	if manifest.Get(values, "sops", "mac") != nil {
		return nil, fmt.Errorf("%s: %w", source, errNotDecrypted)
	}
	return values, nil
}

// DecryptValues is ParseValuesFile for a file that SOPS may have encrypted.
func DecryptValues(in *generators.Input, source string, data []byte) (Values, error) {
	plain, err := in.Decrypt(source, data)
	if err != nil {
		return nil, err
	}
	values, err := ParseValuesFile(in, source, plain)
	if in.NoDecryption && errors.Is(err, errNotDecrypted) {
		return nil, fmt.Errorf("%s: is encrypted with SOPS, and Argo CD would give the chart the ciphertext, "+
			"unless helm-secrets wraps its helm; to decrypt the file, render the app with the plugin slipway", source)
	}
	return values, err
}

var ownValues = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*values\.yaml$`)

// openOwnValues decrypts the values.yaml of a chart and its unpacked subcharts,
// and warns of any part that Helm ignores.
func openOwnValues(in *generators.Input, dir string, files []*archive.BufferedFile) (err error) {
	for _, f := range files {
		if !ownValues.MatchString(f.Name) {
			continue
		}
		name := path.Join(dir, f.Name)
		f.Data, err = in.Decrypt(name, f.Data)
		if err != nil {
			return err
		}
		warnOfUnread(in, name, f.Data)
	}
	return nil
}

// explainValues prefers our parser's account of a problem, which has the line
// and quotes no value.
func explainValues(parser manifest.Parser, source string, text []byte, helmErr error) error {
	docs, err := parser.Lenient(nil).Documents(source, text)
	if err != nil {
		return err
	}
	for _, doc := range docs {
		if _, ok := doc.(manifest.Map); !ok {
			return fmt.Errorf("%s: values must be a map, not %s", source, manifest.TypeOf(doc))
		}
	}
	return fmt.Errorf("%s: %w", source, helmErr)
}

// defaults returns the chart's own values by the names that helm.parameters takes.
func defaults(in *generators.Input) map[string]string {
	name := path.Join(in.Dir, "values.yaml")
	data, _ := in.Repo.ReadFile(name) // A render reports what is wrong with the file.
	flat := map[string]string{}
	// The UI's form is no place for secrets.
	if _, encrypted := sops.Detect(name, data); !encrypted {
		values, _ := ParseValuesFile(in, name, data)
		flatten(flat, "", values)
	}
	return flat
}

var escapeKey = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

func flatten(flat map[string]string, name string, v manifest.Value) {
	switch v := v.(type) {
	case Values:
		for key, item := range v {
			flatten(flat, strings.TrimPrefix(name+"."+escapeKey.Replace(key), "."), item)
		}
	case []manifest.Value:
		for i, item := range v {
			flatten(flat, fmt.Sprintf("%s[%d]", name, i), item)
		}
	case float64:
		flat[name] = strconv.FormatFloat(v, 'f', -1, 64)
	case nil:
	default:
		flat[name] = fmt.Sprint(v)
	}
}
