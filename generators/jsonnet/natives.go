package jsonnet

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// nativeValue is raw data as go-jsonnet passes it: a manifest.Value, but with float64 for numbers.
type nativeValue = any

// native defines a function whose first parameters, as many as texts, must be strings.
func native(name string, params ast.Identifiers, texts int, call func(text []string, rest []nativeValue) (nativeValue, error)) *gojsonnet.NativeFunction {
	return &gojsonnet.NativeFunction{Name: name, Params: params, Func: func(args []nativeValue) (nativeValue, error) {
		text := make([]string, texts)
		for i := range text {
			var ok bool
			text[i], ok = args[i].(string)
			if !ok {
				return nil, fmt.Errorf("%s: the argument %s must be a string", name, params[i])
			}
		}
		result, err := call(text, args[texts:])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return result, nil
	}}
}

// textNatives are those of Tanka's functions that need nothing but their arguments.
func textNatives() []*gojsonnet.NativeFunction {
	define := func(name string, params ast.Identifiers, call func(text []string) (nativeValue, error)) *gojsonnet.NativeFunction {
		return native(name, params, len(params), func(text []string, _ []nativeValue) (nativeValue, error) { return call(text) })
	}
	return []*gojsonnet.NativeFunction{
		define("parseJson", ast.Identifiers{"json"}, func(text []string) (nativeValue, error) { return parseJSON([]byte(text[0])) }),
		define("parseYaml", ast.Identifiers{"yaml"}, func(text []string) (nativeValue, error) { return parseYAML("the text", text[0]) }),
		native("manifestJsonFromJson", ast.Identifiers{"json", "indent"}, 1, indentJSON),
		define("manifestYamlFromJson", ast.Identifiers{"json"}, func(text []string) (nativeValue, error) {
			v, err := parseJSON([]byte(text[0]))
			if err != nil {
				return nil, err
			}
			out, err := yaml.Marshal(v)
			return string(out), err
		}),
		define("escapeStringRegex", ast.Identifiers{"str"}, func(text []string) (nativeValue, error) { return regexp.QuoteMeta(text[0]), nil }),
		define("regexMatch", ast.Identifiers{"regex", "string"}, func(text []string) (nativeValue, error) { return regexp.MatchString(text[0], text[1]) }),
		define("regexSubst", ast.Identifiers{"regex", "src", "repl"}, func(text []string) (nativeValue, error) {
			pattern, err := regexp.Compile(text[0])
			if err != nil {
				return nil, err
			}
			return pattern.ReplaceAllString(text[1], text[2]), nil
		}),
		define("sha256", ast.Identifiers{"str"}, func(text []string) (nativeValue, error) {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(text[0]))), nil
		}),
	}
}

func parseJSON(text []byte) (v nativeValue, err error) {
	err = decodeJSON(text, &v)
	return v, err
}

// parseYAML reads a stream as Tanka does, and not as kubectl: `no` is a string.
func parseYAML(source, text string) ([]nativeValue, error) {
	docs := []nativeValue{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc nativeValue
		if err := decoder.Decode(&doc); err == io.EOF {
			return docs, nil
		} else if err != nil {
			return nil, manifest.YAMLError(source, err)
		}
		encoded, err := json.Marshal(doc)
		if err == nil {
			doc, err = parseJSON(encoded)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: has a key that is not a string, or a number that JSON cannot hold; add quotes", source)
		}
		docs = append(docs, doc)
	}
}

// maxIndent keeps a mistake from filling the memory with spaces.
const maxIndent = 1000

func indentJSON(text []string, rest []nativeValue) (nativeValue, error) {
	width, ok := rest[0].(float64)
	if !ok || width < 0 || width > maxIndent {
		return nil, errors.New("the argument indent must be a number of spaces")
	}
	var out bytes.Buffer
	err := json.Indent(&out, []byte(strings.TrimSpace(text[0])), "", strings.Repeat(" ", int(width)))
	return out.String() + "\n", err
}
