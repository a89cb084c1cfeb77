package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm.sh/helm/v4/pkg/chart/common"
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

// validTargetPath is the pattern in HelmRelease's CRD.
var validTargetPath = regexp.MustCompile(`^([a-zA-Z0-9_\-.\\/]|\[[0-9]{1,5}\])*$`)

// readValues reads values as Flux does: unlike Helm 4, it takes only the first document.
func (e *expansion) readValues(source string, data []byte) (helm.Values, error) {
	values, err := common.ReadValues(data)
	if err != nil {
		// The library's error would quote a value.
		_, err = helm.ParseValues(e.in.Parser, source, data)
		return nil, cmp.Or(err, fmt.Errorf("%s: is not a YAML map", source))
	}
	if manifest.Get(values.AsMap(), "sops", "mac") != nil {
		return nil, fmt.Errorf("%s: is encrypted with SOPS, and Flux does not decrypt it here; keep it in a Secret of a Kustomization with spec.decryption", source)
	}
	docs, _ := e.in.Parser.Lenient(nil).Documents(source, data)
	if len(docs) > 1 || len(docs) == 1 && len(values) == 0 && len(manifest.Fields(docs[0])) > 0 {
		e.in.Warnf("%s: Flux reads only the first YAML document; the rest is skipped", source)
	}
	return values, nil
}

func (e *expansion) values(ctx context.Context, spec releaseSpec, namespace string) (helm.Values, error) {
	inline, err := e.readValues("spec.values", spec.Values)
	if err != nil {
		return nil, err
	}
	values := helm.Values{}
	for _, ref := range spec.ValuesFrom {
		if !validTargetPath.MatchString(ref.TargetPath) {
			return nil, fmt.Errorf("spec.valuesFrom: targetPath %q is not valid; it must be a path such as a.b[0].c", ref.TargetPath)
		}
		entries, err := e.data(ctx, ref.dataReference, namespace)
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
			values = loader.MergeMaps(values, inline)
			if ref.set(values, text) != nil {
				// Helm's error would quote the value.
				return nil, fmt.Errorf("%s: cannot be set at %s; if it holds commas or braces, add literal: true", title, ref.TargetPath)
			}
		default:
			more, err := e.readValues(title, []byte(text))
			if err != nil {
				return nil, err
			}
			values = loader.MergeMaps(values, more)
		}
	}
	return loader.MergeMaps(values, inline), nil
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
