package flux

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
)

type valuesReference struct {
	dataReference
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

func (e *expansion) values(spec releaseSpec, namespace string) (helm.Values, error) {
	inline, err := helm.ParseValues("spec.values", spec.Values)
	if err != nil {
		return nil, err
	}
	values := helm.Values{}
	for _, ref := range spec.ValuesFrom {
		entries, err := e.data(ref.dataReference, namespace)
		if err != nil {
			return nil, fmt.Errorf("spec.valuesFrom: %w", err)
		}
		name := cmp.Or(ref.ValuesKey, "values.yaml")
		title := fmt.Sprintf("spec.valuesFrom: %s of %s", name, key{ref.Kind, namespace, ref.Name})
		text, found := entries[name]
		switch {
		case !found && ref.Optional:
		case !found:
			return nil, errors.New(title + ": there is no such key")
		case ref.TargetPath != "":
			// As in Flux, the path beats an inline value only where the merge
			// leaves the two sharing a map.
			values = helm.MergeValues(values, inline)
			if ref.set(values, text) != nil {
				// Helm's error would quote the value.
				return nil, fmt.Errorf("%s: cannot be set at %s; if it holds commas or braces, add literal: true", title, ref.TargetPath)
			}
		default:
			more, err := helm.ParseValues(title, []byte(text))
			if err != nil {
				return nil, err
			}
			values = helm.MergeValues(values, more)
		}
	}
	return helm.MergeValues(values, inline), nil
}

func (r valuesReference) set(values helm.Values, text string) error {
	if r.Literal {
		return strvals.ParseIntoFile(r.TargetPath+"=value", values, func([]rune) (manifest.Value, error) { return text, nil })
	}
	for _, quote := range []string{`"`, "'"} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return strvals.ParseIntoString(r.TargetPath+"="+strings.Trim(text, `"'`), values)
		}
	}
	return strvals.ParseInto(r.TargetPath+"="+text, values)
}
