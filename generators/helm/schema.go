package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/internal/manifest"
)

const schemaURL = "file:///values.schema.json"

// validate checks values against the schemas of a chart and its subcharts.
func validate(c *chart.Chart, values Values) error {
	if c.Schema != nil {
		if err := validateOne(c, values); err != nil {
			return fmt.Errorf("values.schema.json of %s: %w", c.Name(), err)
		}
	}
	for _, sub := range c.Dependencies() {
		if subValues, ok := values[sub.Name()].(Values); ok {
			if err := validate(sub, subValues); err != nil {
				return err
			}
		}
	}
	return nil
}

func validateOne(c *chart.Chart, values Values) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(chartFiles{c})
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		_, faults, _ := strings.Cut(err.Error(), "\n")
		return errors.New("the values do not fit:\n" + faults)
	}
	return nil
}

// chartFiles resolves a $ref to the chart's own files, and to nothing else.
type chartFiles struct{ chart *chart.Chart }

func (l chartFiles) Load(url string) (manifest.Value, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // Helm lets anything pass here.
	}
	for _, f := range l.chart.Files {
		if url == "file:///"+f.Name {
			return jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Clean(f.Data)))
		}
	}
	return nil, errors.New("a $ref may name only a file of the chart; add it there, or set helm.skipSchemaValidation")
}
