package helm

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// sortSubcharts undoes the map order in which Helm loads subcharts.
func sortSubcharts(c *chart.Chart) {
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, sub := range c.Dependencies() {
		sortSubcharts(sub)
	}
}

func TestLoadQuicklyGivesHelmsChart(t *testing.T) {
	file := func(name, text string) *archive.BufferedFile {
		return &archive.BufferedFile{Name: name, Data: []byte(text)}
	}
	chartFile := func(dir, name string) *archive.BufferedFile {
		return file(dir+ChartFile, "{apiVersion: v2, version: 1.0.0, name: "+name+"}")
	}
	const plain, other, withAlias = "# note\na: {b: 1}\n", "c: [2]\n", "d: &d 3\ne: *d\n"
	for _, test := range []struct {
		name  string
		files []*archive.BufferedFile
		// placeholders is how many files Helm does not have to parse.
		placeholders int
	}{
		{"no values", nil, 0},
		{"plain values", []*archive.BufferedFile{file("values.yaml", plain), file("files/values.yaml", other), file("x", "x")}, 1},
		{"values for Helm", []*archive.BufferedFile{file("values.yaml", withAlias)}, 0},
		{"broken values", []*archive.BufferedFile{file("values.yaml", "a: [\n")}, 0},
		{"twice, plain last", []*archive.BufferedFile{file("values.yaml", withAlias), file("values.yaml", plain)}, 1},
		{"twice, plain first", []*archive.BufferedFile{file("values.yaml", plain), file("values.yaml", withAlias)}, 1},
		{"subcharts", []*archive.BufferedFile{
			file("values.yaml", withAlias), file("charts/_ignored/values.yaml", plain),
			chartFile("charts/a/", "renamed"), file("charts/a/values.yaml", plain),
			chartFile("charts/a/charts/b/", "b"), file("charts/a/charts/b/values.yaml", other),
			chartFile("charts/c/", "c"), file("charts/c/values.yaml", plain),
		}, 3},
		{"a subchart with no Chart.yaml", []*archive.BufferedFile{file("charts/a/values.yaml", plain)}, 1},
	} {
		for version, loadFiles := range map[string]loadFunc{"Helm 3": loadFiles3, "Helm 4": loader.LoadFiles} {
			t.Run(version+", "+test.name, func(t *testing.T) {
				files, placeholders := append(slices.Clone(test.files), chartFile("", "top")), 0
				got, err := loadQuickly(func(given []*archive.BufferedFile) (*chart.Chart, error) {
					for _, f := range given {
						if string(f.Data) == "\n" {
							placeholders++
						}
					}
					return loadFiles(given)
				}, files)
				want, wantErr := loadFiles(files)
				if placeholders != test.placeholders || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Fatalf("got %d placeholders and %v, want %d and %v", placeholders, err, test.placeholders, wantErr)
				}
				if err != nil {
					return
				}
				sortSubcharts(got)
				sortSubcharts(want)
				if !reflect.DeepEqual(got, want) {
					t.Errorf(" got %+v\nwant %+v", got, want)
				}
			})
		}
	}
}
