package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// Values are a chart's values, in the types that Helm gives templates.
type Values = map[string]manifest.Value

// ParseValues reads a values file.
func ParseValues(source string, data []byte) (Values, error) {
	text := manifest.Clean(data)
	if err := manifest.Screen(source, text); err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		return nil, explainValues(source, text, err)
	}
	if manifest.Get(values, "sops", "mac") != nil {
		return nil, fmt.Errorf("%s: is encrypted with SOPS, and is not decrypted here; list it in helm.valueFiles", source)
	}
	return values, nil
}

// DecryptValues is ParseValues for a file that SOPS may have encrypted.
func DecryptValues(in *generators.Input, source string, data []byte) (Values, error) {
	plain, err := in.Decrypt(source, data)
	if err != nil {
		return nil, err
	}
	return ParseValues(source, plain)
}

var ownValues = regexp.MustCompile(`^(charts/[^/]+/)*values\.yaml$`)

// decryptOwnValues decrypts the values.yaml of a chart and its unpacked subcharts.
func decryptOwnValues(in *generators.Input, dir string, files []*archive.BufferedFile) (err error) {
	for _, f := range files {
		if err == nil && ownValues.MatchString(f.Name) {
			f.Data, err = in.Decrypt(path.Join(dir, f.Name), f.Data)
		}
	}
	return err
}

// explainValues prefers our parser's account of a fault, which has the line
// and quotes no value.
func explainValues(source string, text []byte, helmErr error) error {
	docs, err := manifest.Parser{RepeatedKey: func(string) {}}.Documents(source, text)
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

// MergeValues returns base with over laid on top, maps merging deeply.
func MergeValues(base, over Values) Values { return loader.MergeMaps(base, over) }

// Defaults returns the chart's own values by the names that helm.parameters takes.
func Defaults(in *generators.Input) (map[string]string, error) {
	name := path.Join(in.Dir, "values.yaml")
	data, err := in.Repo.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	flat := map[string]string{}
	if _, encrypted := sops.Detect(name, data); encrypted {
		return flat, nil // The UI's form is no place for secrets.
	}
	values, err := ParseValues(name, data)
	flatten(flat, "", values)
	return flat, err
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
