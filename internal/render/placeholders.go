package render

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

var (
	// placeholder matches those of argocd-vault-plugin and argocd-vault-replacer.
	placeholder = regexp.MustCompile(`<path:[^<>#"]+#[^<>"]+>|<(secret|vault):[^<>~"]+~[^<>"]+>`)
	// shortPlaceholder is one only in an object that is annotated with its path.
	shortPlaceholder = regexp.MustCompile(`<[\w.-]+( *\|[^<>"]*)?>`)
	// valsReference is one only in a Secret: elsewhere an operator may resolve it.
	valsReference = regexp.MustCompile(`^ref\+\w+://`)
)

// checkPlaceholders refuses an object that holds what a filter should have replaced.
// Manifests are the objects, encoded. Filtered means that a filter has run.
func checkPlaceholders(in *generators.Input, objects []manifest.Object, manifests []Manifest, filtered bool) error {
	// The value that has replaced a short placeholder may look like one, as XML does.
	replacerRan := filtered || len(in.Plugin.Env) > 0
	for i, o := range objects {
		isSecret := o.Kind() == "Secret" && o.Group() == ""
		if !isSecret && !strings.Contains(manifests[i].JSON, "<") {
			continue
		}
		annotations := manifest.Fields(o.Data, "metadata", "annotations")
		// A child app's own plugin replaces those in its values.
		isApp := o.Group() == "argoproj.io" && strings.HasPrefix(o.Kind(), "Application")
		if isApp || avp.IsIgnored(o.Data) {
			continue
		}
		shortFormCounts := !replacerRan && annotations[avp.PathAnnotation] != nil
		has := func(text string) bool {
			return placeholder.MatchString(text) || shortFormCounts && shortPlaceholder.MatchString(text)
		}
		const advice = `holds a placeholder for a secret that nothing has replaced; name the program in filters, or annotate the object with avp.kubernetes.io/ignore: "true"`
		var problem error
		if key := secretKeyWith(o, func(text string) bool { return has(text) || valsReference.MatchString(text) }); isSecret && key != "" {
			problem = fmt.Errorf("%s: %s: %s %s", o.Source, o, key, advice)
		} else if mayHavePlaceholder(manifests[i].JSON) && has(manifests[i].JSON) {
			problem = fmt.Errorf("%s: %s %s", o.Source, o, advice)
		}
		if problem != nil && !in.LenientCheck {
			return problem
		}
		if problem != nil {
			in.Warn(problem.Error())
		}
	}
	return nil
}

// mayHavePlaceholder spares large CRDs the regular expressions.
func mayHavePlaceholder(text string) bool {
	marks := []string{"<path:", "<secret:", "<vault:", avp.PathAnnotation}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// secretKeyWith returns the first key of a Secret whose value matches, or "".
func secretKeyWith(o manifest.Object, matches func(string) bool) string {
	for _, field := range []string{"stringData", "data"} {
		for _, key := range slices.Sorted(maps.Keys(manifest.Fields(o.Data, field))) {
			// Under data, a placeholder may stand encoded or as it is.
			if decoded, _ := o.SecretText(key); matches(decoded) || matches(o.Text(field, key)) {
				return field + "." + key
			}
		}
	}
	return ""
}

// ErrPlaceholders refuses placeholders in a sidecar.
var ErrPlaceholders = errors.New("--secrets placeholder is only for dry runs: its placeholders must never reach a cluster")

// PlaceholderAnnotation marks an object that holds a placeholder for an encrypted value.
const PlaceholderAnnotation = "slipway/placeholder"

func annotatePlaceholders(manifests []Manifest) error {
	for i, m := range manifests {
		isSpelled := sops.HasPlaceholder(m.JSON)
		if !isSpelled && !strings.Contains(m.JSON, `"kind":"Secret"`) {
			continue
		}
		objects, err := Objects(manifests[i : i+1])
		if err != nil {
			return err
		}
		// In base64, a placeholder that follows other text has another spelling.
		if isSpelled || secretKeyWith(objects[0], sops.HasPlaceholder) != "" {
			manifest.Ensure(objects[0].Data, "metadata", "annotations")[PlaceholderAnnotation] = "true"
			manifests[i] = Encode(objects[0])
		}
	}
	return nil
}
