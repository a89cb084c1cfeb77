package mask

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// Secrets replaces every value of each Secret in an object, decrypted or not. It changes the object.
// It covers all that is meant to be a Secret: one that is malformed, and one that another object holds as data or as text.
func Secrets(object manifest.Map) {
	if isSecret(object) {
		hideSecret(object)
		return
	}
	// A schema has fields named kind and stringData, and holds no Secret.
	if manifest.Text(object, "kind") != "CustomResourceDefinition" {
		hideInside(object)
	}
}

func isSecret(fields manifest.Map) bool {
	if strings.EqualFold(manifest.Text(fields, "kind"), "Secret") {
		return true
	}
	return fields["kind"] != nil && fields["stringData"] != nil && fields["spec"] == nil
}

func hideInside(v manifest.Value) manifest.Value {
	switch v := v.(type) {
	case manifest.Map:
		// A reference to a Secret has its kind too, beside a name.
		if isSecret(v) && (v["metadata"] != nil || v["data"] != nil || v["stringData"] != nil) {
			hideSecret(v)
			return v
		}
		for key, item := range v {
			v[key] = hideInside(item)
		}
	case []manifest.Value:
		for i, item := range v {
			v[i] = hideInside(item)
		}
	case string:
		return hideInText(v)
	}
	return v
}

var (
	publicFields   = []string{"apiVersion", "kind", "type", "immutable"}
	publicMetadata = []string{"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences",
		"creationTimestamp"}
	// dataField matches data and stringData, and the ways in which they are misspelt.
	dataField = regexp.MustCompile(`(?i)data`)
	validKey  = regexp.MustCompile(`^[-._a-zA-Z0-9]+$`)
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func hideSecret(secret manifest.Map) {
	// Some operators have a kind named Secret, whose spec only says where the secret is kept.
	isCustom := strings.Contains(manifest.Text(secret, "apiVersion"), ".")
	stray := manifest.Map{}
	for key, value := range secret {
		fields, isMap := value.(manifest.Map)
		switch {
		case slices.Contains(publicFields, key) && !isMap, value == nil:
		case key == "spec" && isCustom:
			secret[key] = hideInside(value)
		case key == "metadata" && isMap:
			hideMetadata(fields)
		case dataField.MatchString(key) && isMap:
			secret[key] = hideEntries(fields)
		default:
			stray[key] = value
			delete(secret, key)
		}
	}
	maps.Copy(secret, hideEntries(stray))
}

func hideMetadata(metadata manifest.Map) {
	for key, value := range metadata {
		if !slices.Contains(publicMetadata, key) {
			metadata[key] = quoted(value)
		}
	}
	if annotations := manifest.Fields(metadata, "annotations"); annotations[lastApplied] != nil {
		annotations[lastApplied] = quoted(annotations[lastApplied])
	}
}

// hideEntries also hides the keys that may be values. Kustomize makes a key of a whole line
// of an env file if the line has no equals sign, or ends in one, as a line of base64 may.
func hideEntries(entries manifest.Map) manifest.Map {
	shown, hidden := manifest.Map{}, manifest.Map{}
	for key, value := range entries {
		const equalsInBase64 = "PQ=="
		hasNoValue := value == "" || value == "=" || value == equalsInBase64
		if !validKey.MatchString(key) || hasNoValue && !looksLikeName(key) {
			hidden[key] = value
		} else {
			shown[key] = quoted(value)
		}
	}
	if len(hidden) > 0 {
		shown[Secret.Fingerprint("keys")] = quoted(hidden)
	}
	return shown
}

var name = regexp.MustCompile(`^(?:[-._a-z]+(?:[A-Z][-._a-z]{2,})*|[-._A-Z]+)$`)

// looksLikeName reports whether a key is made of words, as a random token is not.
func looksLikeName(key string) bool { return name.MatchString(key) }

// quoted returns the fingerprint of a Secret's value. It starts with a digit, so YAML shows it in quotes.
func quoted(v manifest.Value) string {
	text, reason := jsonOf(v), Secret
	if IsUnknown(text) {
		reason = Placeholder
	}
	return "0" + reason.Fingerprint(text)[1:]
}

var (
	kindInText = regexp.MustCompile(`(?i)\bkind["']?: *["']?Secret["']?\s*(?:[,}#]|$|\n)`)
	dataInText = regexp.MustCompile(`(?i)^([\s-]*)(.*?\b(?:string)?data["']?: *)(.*)$`)

	secretFieldInText = regexp.MustCompile(`^["']?(?:apiVersion|kind|metadata|type|immutable|data|stringData)["']?:`)
	keyOrItemInText   = regexp.MustCompile(`^(?:- |["']?[\w./-]+["']?:)`)
)

// hideInText hides the data in each document of a text, such as a Kustomize patch, that has a Secret.
func hideInText(text string) string {
	if !strings.Contains(text, "ecret") || !kindInText.MatchString(text) {
		return text
	}
	documents := strings.SplitAfter(text, "\n---")
	for i, document := range documents {
		if kindInText.MatchString(document) {
			documents[i] = hideDataLines(document)
		}
	}
	return strings.Join(documents, "")
}

// hideDataLines hides what follows each key named data or stringData: the rest of its line, and its lines below.
func hideDataLines(document string) string {
	lines := strings.Split(document, "\n")
	var shown []string
	for i := 0; i < len(lines); i++ {
		match := dataInText.FindStringSubmatch(lines[i])
		if match == nil {
			shown = append(shown, lines[i])
			continue
		}
		indentation, key, value := match[1], match[2], match[3]
		for _, line := range linesOfData(lines[i+1:], len(indentation), value) {
			value += "\n" + line
			i++
		}
		shown = append(shown, indentation+strings.TrimRight(key, " ")+" "+quoted(value))
	}
	return strings.Join(shown, "\n")
}

// linesOfData takes the lines below a data key, and returns those that hold the key's entries.
// Depth is the key's indentation, and value is the rest of the key's own line.
// The text may be a template or malformed, so only a line that clearly starts something else ends the data.
func linesOfData(lines []string, depth int, value string) []string {
	value = strings.TrimSpace(value)
	// Until an indented entry is seen, a key at the data's own depth may be an entry that lacks its indentation.
	entriesMayBeUnindented := value == "" || strings.HasSuffix(value, "{")
	end := 0
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		if indentation := len(line) - len(text); keyOrItemInText.MatchString(text) {
			if indentation > depth {
				entriesMayBeUnindented = false
			} else if indentation < depth || !entriesMayBeUnindented || secretFieldInText.MatchString(text) {
				break
			}
		}
		if text = strings.TrimSpace(text); text != "" && text != "---" {
			end = i + 1
		}
	}
	return lines[:end]
}
