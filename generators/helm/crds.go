package helm

import (
	"sync"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
)

// parseCRDs starts to parse the files in crds/ on one core, while Helm's engine runs on another.
// The caller must call finish, which parses the remaining files on all cores.
func parseCRDs(in *generators.Input, crds []chart.CRD, dir string) (finish func() ([]Document, error)) {
	type parseFunc = func() ([]Document, error)
	parsers := convert(crds, func(crd chart.CRD) parseFunc {
		return sync.OnceValues(func() ([]Document, error) {
			doc := Document{Template: crd.Filename, Text: string(crd.File.Data) + "\n"}
			err := doc.parse(in.Parser.Lenient(in.Warn), dir)
			return []Document{doc}, err
		})
	})
	var early sync.WaitGroup
	early.Go(func() {
		for _, parse := range parsers {
			if _, err := parse(); err != nil {
				return // finish gets the same error.
			}
		}
	})
	return func() ([]Document, error) {
		defer early.Wait()
		return generators.Collect(parsers, func(parse parseFunc) ([]Document, error) { return parse() })
	}
}
