package helm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/sops"
)

// valuesFile is an entry of helm.valueFiles or helm.fileParameters.
type valuesFile struct {
	name string
	// secret means that it was given with one of helm-secrets' schemes.
	secret bool
	// optional is helm-secrets' leading "?".
	optional bool
}

// keySchemes are those that name a key before the file: SCHEME://KEY?FILE.
var keySchemes = []string{"secrets+age-import", "secrets+age-import-kubernetes", "secrets+gpg-import", "secrets+gpg-import-kubernetes"}

// parseEntry takes helm-secrets' scheme off an entry. A key that it names is
// never opened: only the project's keys decrypt.
func parseEntry(entry string) (valuesFile, error) {
	scheme, name, hasScheme := strings.Cut(entry, "://")
	switch {
	case !hasScheme || scheme != "secrets" && !strings.HasPrefix(scheme, "secrets+"):
		return valuesFile{name: entry}, nil
	case slices.Contains(keySchemes, scheme):
		_, name, _ = strings.Cut(name, "?")
	case scheme != "secrets":
		return valuesFile{}, fmt.Errorf("%s:// is not supported; use secrets:// with a file that SOPS has encrypted", scheme)
	}
	name, optional := strings.CutPrefix(name, "?")
	name = strings.TrimPrefix(name, "sops!")
	switch {
	case name == "":
		return valuesFile{}, errors.New(entry + ": names no file")
	case strings.HasPrefix(name, "vals!"):
		return valuesFile{}, errors.New(entry + ": the vals backend is not supported; encrypt the file with SOPS")
	case IsURL(name):
		return valuesFile{}, fmt.Errorf("%s:// must name a file in the repository, not a URL", scheme)
	}
	return valuesFile{name: name, secret: true, optional: optional}, nil
}

// WithoutSecretsScheme returns the file that an entry of helm.valueFiles names.
func WithoutSecretsScheme(entry string) string {
	file, err := parseEntry(entry)
	if err != nil {
		return entry
	}
	return file.name
}

// read does helm-secrets' work also for a native source, whose Argo CD must have that plugin.
func (f valuesFile) read(ctx context.Context, in *generators.Input) ([]byte, error) {
	data, err := ReadValues(ctx, in, f.name)
	if f.optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || !f.secret {
		return data, err
	}
	format, _ := sops.Detect(f.name, data)
	return in.DecryptAs(f.name, data, format)
}
