package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

const schemaURL = "file:///values.schema.json"

// validate checks values against the schemas of a chart and its subcharts.
func validate(ctx context.Context, in *generators.Input, c *chart.Chart, values Values) error {
	if c.Schema != nil {
		if err := validateOne(c, values, schemaLoader{ctx, in, c}); err != nil {
			return fmt.Errorf("values.schema.json of %s: %w", c.Name(), err)
		}
	}
	for _, sub := range c.Dependencies() {
		if subValues, ok := values[sub.Name()].(Values); ok {
			if err := validate(ctx, in, sub, subValues); err != nil {
				return err
			}
		}
	}
	return nil
}

func validateOne(c *chart.Chart, values Values, refs schemaLoader) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema))
	if err != nil {
		return cmp.Or(refs.in.Parser.Screen("the file", c.Schema), err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(refs)
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		_, problems, _ := strings.Cut(err.Error(), "\n")
		return errors.New("the values do not fit:\n" + problems)
	}
	return nil
}

// schemaLoader resolves a $ref to the chart's own files, or through the fetcher.
type schemaLoader struct {
	ctx   context.Context
	in    *generators.Input
	chart *chart.Chart
}

func (l schemaLoader) Load(url string) (manifest.Value, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "urn":
		return true, nil // Helm lets anything pass here.
	case "http", "https":
		download, err := l.in.Remote.Get(l.ctx, fetch.Ref{Kind: fetch.File, URL: url})
		if err != nil {
			return nil, err
		}
		return parseReferenced(download.Data)
	}
	for _, f := range l.chart.Files {
		if url == "file:///"+f.Name {
			return parseReferenced(f.Data)
		}
	}
	return nil, errors.New("a $ref may name only a file of the chart or an HTTP URL; add the file there, or set helm.skipSchemaValidation")
}

// parseReferenced reads the target of a $ref. The schema compiler adds the target's name to an error.
func parseReferenced(data []byte) (manifest.Value, error) {
	text := manifest.Clean(data)
	if err := manifest.RefuseNUL("the file", text); err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}
