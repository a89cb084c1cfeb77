package kustomize

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// ksops is the configuration of the Kustomize plugin of that name, whose work is done here.
type ksops struct {
	APIVersion, Kind string
	Metadata         json.RawMessage
	Files            []string
	SecretFrom       []ksopsSecret
}

type ksopsSecret struct {
	Metadata                 manifest.Map
	Type                     string
	Files, BinaryFiles, Envs []string
}

// runKsops returns what ksops would print, with paths relative to in.Dir.
func runKsops(in *generators.Input, config manifest.Object) ([]manifest.Object, error) {
	in = in.At(in.Repo, in.Dir)
	in.NoDecryption = false // An Argo CD that runs ksops decrypts, even with no plugin.
	in.Need("--enable-alpha-plugins")
	var k ksops
	dec := json.NewDecoder(strings.NewReader(string(manifest.AppendJSON(nil, config.Data))))
	dec.UseNumber()
	// A field that is skipped could stand for a Secret that goes missing.
	dec.DisallowUnknownFields()
	if err := dec.Decode(&k); err != nil {
		return nil, fmt.Errorf("%s: %s", config.Source, strings.TrimPrefix(err.Error(), "json: "))
	}
	if k.Files == nil && k.SecretFrom == nil {
		return nil, fmt.Errorf("%s: has neither files nor secretFrom", config.Source)
	}
	var objects []manifest.Object
	for _, file := range k.Files {
		plain, err := readDecrypted(in, file)
		if err != nil {
			return nil, err
		}
		more, err := in.Parser.Parse(in.Path(file), plain)
		if err != nil {
			return nil, err
		}
		for _, o := range more {
			// Kustomize reads a plugin's annotations as text, and writes them back quoted.
			quoteScalars(manifest.Fields(o.Data, "metadata", "annotations"))
		}
		objects = append(objects, more...)
	}
	for _, from := range k.SecretFrom {
		secret, err := from.secret(in)
		if err != nil {
			return nil, err
		}
		objects = append(objects, manifest.Object{Data: secret, Source: config.Source})
	}
	return objects, manifest.Validate(objects)
}

// quoteScalars replaces each boolean and number of a map by its text.
func quoteScalars(fields manifest.Map) {
	for key, value := range fields {
		switch value.(type) {
		case nil, string, manifest.Map, []manifest.Value:
		default:
			fields[key] = string(manifest.AppendJSON(nil, value))
		}
	}
}

func readDecrypted(in *generators.Input, file string) ([]byte, error) {
	data, err := in.Repo.ReadFile(in.Path(file))
	if err != nil {
		return nil, err
	}
	return in.DecryptVerbatim(in.Path(file), data)
}

// keyAndFile splits KEY=FILE. A file alone has its base name for a key.
func keyAndFile(entry string) (key, file string) {
	if key, file, ok := strings.Cut(entry, "="); ok {
		return key, file
	}
	return path.Base(entry), entry
}

func (s ksopsSecret) secret(in *generators.Input) (manifest.Map, error) {
	text, binary := manifest.Map{}, manifest.Map{}
	for _, entry := range s.Files {
		key, file := keyAndFile(entry)
		plain, err := readDecrypted(in, file)
		if err != nil {
			return nil, err
		}
		if !utf8.Valid(plain) {
			return nil, fmt.Errorf("%s: is not text; list it under binaryFiles", in.Path(file))
		}
		text[key] = string(plain)
	}
	for _, entry := range s.BinaryFiles {
		key, file := keyAndFile(entry)
		plain, err := readDecrypted(in, file)
		if err != nil {
			return nil, err
		}
		binary[key] = base64.StdEncoding.EncodeToString(plain)
	}
	for _, file := range s.Envs {
		plain, err := readDecrypted(in, file)
		if err != nil {
			return nil, err
		}
		// This is ksops's parser. Unlike Kustomize's, it removes quotes.
		values, err := godotenv.UnmarshalBytes(plain)
		if err != nil {
			return nil, fmt.Errorf("%s: is not a valid .env file", in.Path(file)) // The parser's error quotes it.
		}
		for key, value := range values {
			text[key] = value
		}
	}
	// ksops reads all of these as text.
	quoteScalars(s.Metadata)
	quoteScalars(manifest.Fields(s.Metadata, "labels"))
	quoteScalars(manifest.Fields(s.Metadata, "annotations"))
	secret := manifest.Map{"apiVersion": "v1", "kind": "Secret", "metadata": s.Metadata}
	if s.Type != "" {
		secret["type"] = s.Type
	}
	for field, values := range map[string]manifest.Map{"stringData": text, "data": binary} {
		if len(values) > 0 {
			secret[field] = values
		}
	}
	return secret, nil
}
