package jsonnet

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// chartfileName is the list of charts that `tk tool charts vendor` downloads.
const chartfileName = "chartfile.yaml"

// chartfile has every field that Tanka accepts, as Tanka refuses any other.
type chartfile struct {
	Version      uint              `json:"version"`
	Directory    string            `json:"directory"`
	Repositories []chartRepository `json:"repositories"`
	Requires     []struct {
		Chart     string `json:"chart"`
		Version   string `json:"version"`
		Directory string `json:"directory"`
	} `json:"requires"`
}

type chartRepository struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	// These name files of the machine, which a repository may not choose, so they are never opened.
	CAFile   string `json:"caFile"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
}

// requiredChart is one entry of a chartfile's requires.
type requiredChart struct {
	// file is the chartfile, and dir is where Tanka would unpack the chart.
	file, dir string
	// repositoryName and name are the two halves of the entry's chart.
	repositoryName, name string
	version              string
	// repository is zero if the chartfile has none of that name.
	repository chartRepository
}

func (c requiredChart) String() string { return c.file + ": " + c.repositoryName + "/" + c.name }

// parseChartfile returns the charts that the chartfile at name requires.
func parseChartfile(parser manifest.Parser, name string, data []byte) (charts []requiredChart, err error) {
	file, err := decodeChartfile(parser, name, data)
	if err != nil {
		return nil, err
	}
	home := path.Dir(name)
	taken := map[string]bool{}
	for i, entry := range file.Requires {
		c := requiredChart{file: name, version: entry.Version}
		c.repositoryName, c.name, _ = strings.Cut(entry.Chart, "/")
		c.dir = path.Join(home, file.Directory, cmp.Or(entry.Directory, c.name))
		switch {
		case c.name == "":
			return nil, fmt.Errorf("%s: item %d of requires needs a chart of the form REPOSITORY/NAME", name, i+1)
		case repo.Within("..", c.dir):
			return nil, fmt.Errorf("%s: its directory leads outside the repository", c)
		case repo.Within(c.dir, home):
			return nil, fmt.Errorf("%s: its directory holds the chartfile itself; give the chart a directory of its own", c)
		case taken[c.dir]:
			return nil, fmt.Errorf("%s: another chart has the directory %s too; give either chart a directory of its own", c, c.dir)
		}
		if at := slices.IndexFunc(file.Repositories, func(r chartRepository) bool { return r.Name == c.repositoryName }); at >= 0 {
			c.repository = file.Repositories[at]
		}
		taken[c.dir] = true
		charts = append(charts, c)
	}
	return charts, nil
}

// decoderJargon is the part of the YAML library's errors that describes the library, and not the file.
var decoderJargon = regexp.MustCompile(`^.*(json|yaml): |Go (struct field \w*\.|value)| of type \S+$`)

// decodeChartfile uses Tanka's own decoder, which takes a number such as 1.5 for a version's text.
func decodeChartfile(parser manifest.Parser, name string, data []byte) (chartfile, error) {
	file := chartfile{Directory: "charts"}
	// The project's parser applies the limits, and its errors quote no password.
	if _, err := parser.Documents(name, data); err != nil {
		return file, err
	}
	if err := yaml.UnmarshalStrict(manifest.Clean(data), &file); err != nil {
		return file, fmt.Errorf("%s: %s", name, decoderJargon.ReplaceAllString(err.Error(), ""))
	}
	return file, nil
}

// ref says what to download. A login goes in the URL, as it does in a Chart.yaml, so it reaches only that server and is never shown.
func (c requiredChart) ref() (fetch.Ref, error) {
	r := c.repository
	if r == (chartRepository{}) {
		return fetch.Ref{}, fmt.Errorf("no repository is named %q; add it to repositories", c.repositoryName)
	}
	address, err := url.Parse(r.URL)
	if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "oci"}, address.Scheme) {
		return fetch.Ref{}, errors.New("the url of its repository must be an address that starts with https://, http:// or oci://")
	}
	if r.Username != "" {
		address.User = url.UserPassword(r.Username, r.Password)
	}
	return fetch.Ref{Kind: fetch.Chart, URL: address.String(), Name: c.name, Version: c.version}, nil
}
