package flux

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

type postBuild struct {
	Substitute         map[string]string `json:"substitute"`
	SubstituteFrom     []dataReference   `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	longNumber   = regexp.MustCompile(`\d{16}`)
)

// variables returns nil where Flux would not substitute at all.
func (e *expansion) variables(ctx context.Context, p *postBuild, namespace string) (map[string]string, error) {
	if p == nil {
		return nil, nil
	}
	if !slices.Contains([]string{"", "WithVariables", "Always"}, p.SubstituteStrategy) {
		return nil, fmt.Errorf("spec.postBuild.substituteStrategy is %q; it must be WithVariables or Always", p.SubstituteStrategy)
	}
	vars := map[string]string{}
	for _, ref := range p.SubstituteFrom {
		entries, err := e.data(ctx, ref, namespace)
		if err != nil {
			return nil, fmt.Errorf("spec.postBuild.substituteFrom: %w", err)
		}
		maps.Copy(vars, entries)
	}
	maps.Copy(vars, p.Substitute)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !variableName.MatchString(name) {
			return nil, fmt.Errorf("spec.postBuild: %q is not a variable's name; use letters, digits and _", name)
		}
		vars[name] = strings.ReplaceAll(vars[name], "\n", "")
	}
	if len(vars) == 0 && p.SubstituteStrategy != "Always" {
		return nil, nil
	}
	return vars, nil
}

// substitute works on the very text that Flux would, since its quoting decides
// whether a value becomes a string or a number.
func (e *expansion) substitute(o manifest.Object, vars map[string]string) (manifest.Object, error) {
	if vars == nil || isMarked(o, "substitute", "disabled") {
		return o, nil
	}
	text := manifest.AppendJSON(nil, o.Data)
	if !bytes.Contains(text, []byte("$")) && !longNumber.Match(text) {
		return o, nil
	}
	text, err := yaml.JSONToYAML(text)
	if err != nil {
		return o, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	result, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, ok := vars[name]
		return value, ok || e.settings.AllowUndefined
	})
	if err != nil {
		return o, fmt.Errorf("%s: %s: spec.postBuild: %w; define it, give it a default, or write $${ for a literal ${", o.Source, o, err)
	}
	objects, err := e.in.Parser.Parse(fmt.Sprintf("%s: %s after substitution", o.Source, o), []byte(result))
	if err != nil {
		return o, err
	}
	if len(objects) != 1 {
		return o, fmt.Errorf("%s: %s is not one object after substitution", o.Source, o)
	}
	// Flux reads the result with floats for numbers, which rounds the longest.
	var floats manifest.Map
	if err := manifest.Decode(objects[0].Data, &floats); err != nil {
		return o, err
	}
	o.Data, err = manifest.FromGo(floats)
	return o, err
}
