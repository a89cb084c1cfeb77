package sops

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"

	"github.com/slipway/slipway/internal/manifest"
)

// Format is one of SOPS's file formats, by the name that --input-type takes.
type Format string

// The formats. A Binary file is stored as JSON, with its content under "data".
const (
	YAML   Format = "yaml"
	JSON   Format = "json"
	Dotenv Format = "dotenv"
	INI    Format = "ini"
	Binary Format = "binary"
)

// FormatOf returns the format that SOPS takes a file of this name to have.
func FormatOf(name string) Format {
	switch path.Ext(name) {
	case ".yaml", ".yml":
		return YAML
	case ".json":
		return JSON
	case ".env":
		return Dotenv
	case ".ini":
		return INI
	}
	return Binary
}

// These match at the start of a line only, as a file may quote an encrypted one.
var (
	yamlMark   = regexp.MustCompile(`(?m)^["']?sops["']?:.*\n(?:(?:[ #].*)?\n)*? +["']?mac["']?:\s+["']?ENC\[`)
	dotenvMark = regexp.MustCompile(`(?m)^sops_mac=ENC\[`)
	iniMark    = regexp.MustCompile(`(?m)^\[sops\]\n(?:.*\n)*?mac *= *ENC\[`)
)

// Detect reports whether a file is encrypted, and in which format. It goes by
// the content, since names such as values.yaml.enc say nothing; the name only
// tells Binary from JSON that has the one key "data". A file in which only
// SopsSecrets are encrypted does not count, as those are for the cluster.
func Detect(name string, data []byte) (format Format, encrypted bool) {
	text := manifest.WithoutNUL(manifest.Clean(data))
	if !bytes.Contains(text, []byte(cipherPrefix)) {
		return "", false
	}
	var top map[string]json.RawMessage
	if json.Unmarshal(text, &top) == nil {
		var meta struct{ MAC string }
		if json.Unmarshal(top["sops"], &meta) != nil || meta.MAC == "" {
			return "", false
		}
		var head struct{ APIVersion, Kind string }
		if json.Unmarshal(text, &head) == nil && manifest.IsSopsSecret(head.APIVersion, head.Kind) {
			return "", false
		}
		if len(top) == 2 && bytes.HasPrefix(top["data"], []byte(`"`)) && FormatOf(name) != JSON {
			return Binary, true
		}
		return JSON, true
	}
	switch {
	case yamlMark.Match(text):
		return YAML, !onlySopsSecrets(text)
	case dotenvMark.Match(text):
		return Dotenv, true
	case iniMark.Match(text):
		return INI, true
	}
	return "", false
}
