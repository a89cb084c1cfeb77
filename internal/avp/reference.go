// Package avp finds the placeholders of argocd-vault-plugin in a manifest, by that program's own rules.
// It knows no secret store: the caller gives the text that replaces each placeholder.
package avp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// Program is the name of the real program.
const Program = "argocd-vault-plugin"

// The annotations that the program reads.
const (
	PathAnnotation          = "avp.kubernetes.io/path"
	ignoreAnnotation        = "avp.kubernetes.io/ignore"
	removeMissingAnnotation = "avp.kubernetes.io/remove-missing"
	versionAnnotation       = "avp.kubernetes.io/secret-version"
	engineAnnotation        = "avp.kubernetes.io/kv-version"
)

// IsIgnored reports whether a manifest asks the program to leave it alone.
func IsIgnored(doc manifest.Map) bool { return isOn(doc, ignoreAnnotation) }

func annotation(doc manifest.Map, name string) string {
	return manifest.Text(doc, "metadata", "annotations", name)
}

func isOn(doc manifest.Map, name string) bool {
	on, _ := strconv.ParseBool(annotation(doc, name)) // Any other text means false.
	return on
}

// Reference is all that a manifest says about the value of a placeholder. Equal References get equal values from one store.
type Reference struct {
	Path, Key, Version string
	// Engine is the version of Vault's key-value engine, if the manifest names a version.
	Engine string
	// Modifiers are applied in order. Each is a name with its arguments.
	Modifiers []string
	// Optional means that the field is removed if the store lacks the key.
	Optional bool
}

// String spells the Reference as an inline placeholder.
func (r Reference) String() string {
	address := strings.TrimSuffix("path:"+r.Path+"#"+r.Key+"#"+r.Version, "#")
	return "<" + strings.Join(append([]string{address}, r.Modifiers...), " | ") + ">"
}

// inlineAddress finds a path, a key and perhaps a version. As in the program, other text may come before them.
var inlineAddress = regexp.MustCompile(`path:([^#]+)#([^#]+)(?:#(.+))?`)

// parseReference reads a placeholder, with its angle brackets, that a manifest holds.
func parseReference(doc manifest.Map, placeholder string) (Reference, error) {
	stages := strings.Split(strings.Trim(placeholder, "<>"), "|")
	r := Reference{
		Path: annotation(doc, PathAnnotation), Key: strings.Trim(stages[0], " "), Version: annotation(doc, versionAnnotation),
		Engine: annotation(doc, engineAnnotation), Optional: isOn(doc, removeMissingAnnotation),
	}
	if match := inlineAddress.FindStringSubmatch(r.Key); match != nil {
		r.Path, r.Key, r.Version = match[1], strings.TrimSpace(match[2]), match[3]
	}
	var problem error
	if r.Path == "" {
		problem = fmt.Errorf("a placeholder has no path; write it as <path:PATH#KEY>, or set the annotation %s", PathAnnotation)
	}
	for _, stage := range stages[1:] {
		words := strings.Fields(stage)
		r.Modifiers = append(r.Modifiers, strings.Join(words, " "))
		if !isModifier(words) {
			problem = errModifier
		}
	}
	// The program drops an optional field whose key is missing before it looks at the modifiers.
	if r.Optional {
		return r, nil
	}
	return r, problem
}

// errModifier does not quote the placeholder, which may be part of a Secret's value.
var errModifier = errors.New("a placeholder has an invalid modifier; the valid ones are " +
	"base64encode, base64decode, jsonParse, yamlParse, sha256sum, indent NUMBER and jsonPath PATH")

func isModifier(words []string) bool {
	switch {
	case len(words) == 0:
		return false
	case words[0] == "jsonPath":
		return len(words) > 1
	case words[0] == "indent" && len(words) == 2:
		_, err := strconv.Atoi(words[1])
		return err == nil
	}
	return len(words) == 1 && slices.Contains([]string{"base64encode", "base64decode", "jsonParse", "yamlParse", "sha256sum"}, words[0])
}

func (r Reference) givesBase64() bool {
	return len(r.Modifiers) > 0 && r.Modifiers[len(r.Modifiers)-1] == "base64encode"
}
