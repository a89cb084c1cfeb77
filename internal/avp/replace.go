package avp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

var (
	// anyPlaceholder applies in a manifest that has the PathAnnotation. It matches whatever is between angle brackets on one line.
	anyPlaceholder = regexp.MustCompile(`<.*?>`)
	// inlinePlaceholder applies in any other manifest.
	inlinePlaceholder = regexp.MustCompile(`<path:[^#]+?#[^#]+?(?:#[^#]+?)??>`)
)

// StandIn returns a word of letters and digits to put in place of a Reference's value.
type StandIn func(Reference) (string, error)

// Replace changes a manifest as the program would, but with stand-ins for the values.
// It fails where the program would fail whatever the store holds.
func Replace(doc manifest.Map, standIn StandIn) error {
	if IsIgnored(doc) {
		return nil
	}
	r := replacer{original: manifest.Map{}, kind: manifest.Text(doc, "kind"), pattern: inlinePlaceholder, standIn: standIn}
	annotations := manifest.Fields(doc, "metadata", "annotations")
	// Annotations may hold placeholders too, and the program goes by the annotations as they were written.
	manifest.Ensure(r.original, "metadata")["annotations"] = maps.Clone(annotations)
	if _, hasPath := annotations[PathAnnotation]; hasPath {
		r.pattern = anyPlaceholder
	}
	if isOn(doc, removeMissingAnnotation) && r.kind != "Secret" && r.kind != "ConfigMap" {
		return fmt.Errorf("only a Secret or a ConfigMap may have the annotation %s", removeMissingAnnotation)
	}
	return r.fields(doc, "")
}

type replacer struct {
	// original holds a copy of the manifest's annotations.
	original manifest.Map
	kind     string
	pattern  *regexp.Regexp
	standIn  StandIn
}

// fields replaces the placeholders below a map, whose dotted path is at. Keys are never replaced.
func (r replacer) fields(fields manifest.Map, at string) (err error) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		field := strings.TrimPrefix(at+"."+key, ".")
		items, isList := fields[key].([]manifest.Value)
		if !isList {
			fields[key], err = r.value(fields[key], field)
		}
		for i := 0; err == nil && i < len(items); i++ {
			items[i], err = r.value(items[i], fmt.Sprintf("%s[%d]", field, i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// value leaves a list as it is, since the program does not look into a list that is an item of another list.
func (r replacer) value(v manifest.Value, field string) (manifest.Value, error) {
	if fields, isMap := v.(manifest.Map); isMap {
		return v, r.fields(fields, field)
	}
	text, isText := v.(string)
	if !isText {
		return v, nil
	}
	replaced, err := r.encodedOrPlain(text)
	switch {
	case err != nil:
		return v, fmt.Errorf("%s: %w", field, err)
	case replaced != text && r.mustBeMap(field):
		// The store may hold a whole map, of which not even the keys are known.
		return manifest.Map{replaced: replaced}, nil
	}
	return replaced, nil
}

func (r replacer) mustBeMap(field string) bool {
	return strings.HasSuffix(field, "metadata.labels") || strings.HasSuffix(field, "metadata.annotations") ||
		r.kind == "Secret" && (field == "data" || field == "stringData")
}

// encodedOrPlain also looks inside base64, which the program does in every field of a Secret.
func (r replacer) encodedOrPlain(text string) (string, error) {
	if r.kind != "Secret" {
		return r.plain(text)
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || !anyPlaceholder.Match(decoded) {
		return r.plain(text)
	}
	replaced, err := r.plain(string(decoded))
	return base64.StdEncoding.EncodeToString([]byte(replaced)), err
}

func (r replacer) plain(text string) (_ string, problem error) {
	replaced := r.pattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		reference, err := parseReference(r.original, placeholder)
		var word string
		if err == nil {
			word, err = r.standIn(reference)
		}
		problem = cmp.Or(problem, err)
		if reference.givesBase64() {
			return base64.StdEncoding.EncodeToString([]byte(word))
		}
		return word
	})
	return replaced, problem
}
