package appset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// renderer fills templates in one of the two dialects.
type renderer struct {
	// base is nil for the default dialect.
	base      *template.Template
	parsed    map[string]*template.Template
	maxOutput limit.Size
	random    *randomness
}

func newRenderer(goTemplate bool, templateOptions []string, options Options, random *randomness) (*renderer, error) {
	if !goTemplate {
		return &renderer{maxOutput: options.MaxOutput}, nil
	}
	for _, option := range templateOptions {
		if !slices.Contains([]string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}, option) {
			return nil, fmt.Errorf("goTemplateOptions: %q is not an option", option)
		}
	}
	base := template.New("").Funcs(funcs()).Option(templateOptions...)
	if options.Preview.IsSet() {
		base.Funcs(clockFuncs(time.Unix(0, options.Preview.Time)))
	}
	return &renderer{base: base, parsed: map[string]*template.Template{}, maxOutput: options.MaxOutput, random: random}, nil
}

func (r *renderer) isGo() bool { return r.base != nil }

var tag = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

func (r *renderer) text(text string, p params) (string, error) {
	if !strings.Contains(text, "{{") || len(p) == 0 {
		return text, nil
	}
	if !r.isGo() {
		return tag.ReplaceAllStringFunc(text, func(found string) string {
			if value, ok := p[strings.TrimSpace(found[2:len(found)-2])].(string); ok {
				return value
			}
			return found
		}), nil
	}
	t := r.parsed[text]
	if t == nil {
		var err error
		t, err = r.base.New(fmt.Sprint("template", len(r.parsed))).Parse(text)
		if err != nil {
			return "", templateError(text, err)
		}
		r.parsed[text] = t
	}
	r.random.prepare(t, text)
	out := boundedText{most: r.maxOutput}
	err := t.Execute(&out, p)
	return out.text.String(), templateError(text, err)
}

var templateName = regexp.MustCompile(`^template: template\d+:[\d:]* (executing "template\d+" )?`)

func templateError(text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in %.80q: %s", text, templateName.ReplaceAllString(err.Error(), ""))
}

// value returns a copy with each string and key rendered, and no null in a map.
// Keys are taken in order, since a template can change the parameters, and the first error must not vary.
func (r *renderer) value(v manifest.Value, p params) (_ manifest.Value, err error) {
	switch v := v.(type) {
	case string:
		return r.text(v, p)
	case []manifest.Value:
		out := make([]manifest.Value, len(v))
		for i, item := range v {
			out[i], err = r.value(item, p)
			if err != nil {
				return nil, err
			}
		}
		return out, nil
	case manifest.Map:
		out := make(manifest.Map, len(v))
		for _, key := range sortedKeys(v) {
			item := v[key]
			key, err = r.text(key, p)
			if err == nil && item != nil {
				out[key], err = r.value(item, p)
			}
			if err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return v, nil
}

// put sets a parameter at a path: nested for Go templates, else under a dotted name.
func (r *renderer) put(p params, value manifest.Value, path ...string) {
	if !r.isGo() {
		p[strings.Join(path, ".")] = value
		return
	}
	manifest.Ensure(p, path[:len(path)-1]...)[path[len(path)-1]] = value
}

// addValues renders a generator's values against the set's other parameters.
// Subject identifies the parameter set within its generator, so that each set gets its own random values.
func (r *renderer) addValues(p params, values map[string]string, subject string) error {
	rendered := map[string]string{}
	for _, key := range sortedKeys(values) {
		r.random.setSubject("values", subject, key)
		var err error
		rendered[key], err = r.text(values[key], p)
		if err != nil {
			return fmt.Errorf("values.%s: %w", key, err)
		}
	}
	if len(rendered) > 0 && r.isGo() {
		p["values"] = rendered // In a map of strings, index finds "" for a missing key.
		return nil
	}
	for key, value := range rendered {
		r.put(p, value, "values", key)
	}
	return nil
}

// flatten gives nested data dotted names, and its leaves as text.
func flatten(name string, v manifest.Value, set func(name, value string)) {
	below := func(key string) string { return strings.TrimPrefix(name+"."+key, ".") }
	switch v := v.(type) {
	case manifest.Map:
		for _, key := range sortedKeys(v) {
			flatten(below(key), v[key], set)
		}
	case map[string]string:
		for key, item := range v {
			set(below(key), item)
		}
	case []manifest.Value:
		for i, item := range v {
			flatten(below(fmt.Sprint(i)), item, set)
		}
	default:
		set(name, fmt.Sprint(v))
	}
}
