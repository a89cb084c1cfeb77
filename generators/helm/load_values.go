package helm

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/internal/manifest"
)

// loadFunc is the LoadFiles of one version of Helm.
type loadFunc func([]*archive.BufferedFile) (*chart.Chart, error)

// valuesRead is a values.yaml that the quick reader has read.
type valuesRead struct {
	text   []byte
	values Values
}

// loadQuickly gives the same chart as loadFiles. Helm's loader spends nearly all its time on values.yaml,
// so the loader gets a blank placeholder for each such file that the quick reader can read.
func loadQuickly(loadFiles loadFunc, files []*archive.BufferedFile) (*chart.Chart, error) {
	files = slices.Clone(files)
	// The key is the address of the placeholder's only byte, which Helm keeps in the chart's Raw.
	read := map[*byte]valuesRead{}
	for i, f := range files {
		if !ownValues.MatchString(f.Name) {
			continue
		}
		if values := manifest.ReadValues(f.Data); values != nil {
			placeholder := []byte{'\n'}
			read[&placeholder[0]] = valuesRead{text: f.Data, values: values}
			files[i] = &archive.BufferedFile{Name: f.Name, ModTime: f.ModTime, Data: placeholder}
		}
	}
	c, err := loadFiles(files)
	if err != nil {
		return nil, err
	}
	replacePlaceholders(c, read)
	return c, nil
}

func replacePlaceholders(c *chart.Chart, read map[*byte]valuesRead) {
	fromHelm := c.Values
	for _, f := range c.Raw {
		values := fromHelm
		if len(f.Data) == 1 {
			if original, found := read[&f.Data[0]]; found {
				f.Data, values = original.text, original.values
			}
		}
		if f.Name == "values.yaml" {
			c.Values = values // An archive can hold the name twice, and then the last file counts.
		}
	}
	for _, sub := range c.Dependencies() {
		replacePlaceholders(sub, read)
	}
}
