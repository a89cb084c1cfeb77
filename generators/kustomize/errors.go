package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// explain words a failed build. A broken resource file is reported by our own
// parser, which names the line and prints no value.
func (f *fileSystem) explain(err error) error {
	message := err.Error()
	for _, v := range f.volumes {
		if strings.Contains(message, "accumulating resources from") {
			if fault := v.brokenResource(); fault != nil {
				return fmt.Errorf("%s%w", v.label, fault)
			}
		}
		if v.label != "" {
			message = regexp.MustCompile(`(\.\./)*(\.\.)?`+v.mount+`\b/?`).ReplaceAllLiteralString(message, v.label)
		}
	}
	return fmt.Errorf("%s: %s", f.top, tidy(errors.New(fetch.WithoutLogin(message))))
}

func (v *volume) brokenResource() error {
	for _, name := range v.resources {
		data, _ := v.read(name) // A failed read was reported before this.
		objects, err := manifest.Parse(name, data)
		if v.asFlux {
			objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return sops.IsEncryptedObject(o.Data) })
		}
		if err = cmp.Or(err, manifest.Validate(objects)); err != nil {
			return err
		}
	}
	return nil
}

var rewordings = []struct {
	from *regexp.Regexp
	to   string
}{
	// Each level of bases first tries the directory as a file, and says so.
	{regexp.MustCompile(`accumulating resources: (accumulation err='accumulating resources from '[^']*': ('[^']*' must resolve to a file|[^']*: is a directory)': )?`), ""},
	{regexp.MustCompile(`(?s)^(.*)accumulation err='(.*)': must build at directory.*`), "$1$2"},
	{regexp.MustCompile(`recursed accumulation of path '([^']*)'`), "in $1"},
	{regexp.MustCompile(`security; (file '[^']*' is not in or below '[^']*')`), "$1; move it, or set kustomize.loadRestrictor to none"},
	{regexp.MustCompile(`(?s)loading generator plugins: failed to load generator: |loading transformer plugins: failed to load transformer: `), ""},
	// Kustomize quotes whole objects, patches and literals, which may hold secrets.
	{regexp.MustCompile(`(?s)(map\[|\{"|\[patch: "|\napiVersion:|\[\]interface).*`), "…"},
	{regexp.MustCompile(`(?s)literal sources \[.*`), "a literal is not of the form KEY=VALUE"},
	{regexp.MustCompile(`unknown anchor '[^']*' referenced`), "an alias has no anchor"},
	{regexp.MustCompile(mount + `/`), ""},
	{regexp.MustCompile(mount), "."},
}

func tidy(err error) string {
	message := err.Error()
	for _, r := range rewordings {
		message = r.from.ReplaceAllString(message, r.to)
	}
	return strings.TrimSpace(message)
}
