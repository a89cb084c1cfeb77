package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// explain words a failed build. A broken resource file is reported by our own
// parser, which names the line and prints no value.
func (f *fileSystem) explain(err error) error {
	message := err.Error()
	if clash := f.explainClash(message); clash != nil {
		return clash
	}
	for _, v := range f.volumes {
		if strings.Contains(message, "accumulating resources from") {
			if problem := v.brokenResource(); problem != nil {
				return problem
			}
		}
		if v.label != "" {
			message = regexp.MustCompile(`(\.\./)*(\.\.)?`+v.mount+`\b/?`).ReplaceAllLiteralString(message, v.label)
		}
	}
	message = virtualName.ReplaceAllStringFunc(message, func(name string) string { return cmp.Or(f.standIns[name].source, "(generated)") })
	explained := fmt.Errorf("%s: %s", f.top, tidy(errors.New(fetch.WithoutLogin(message))))
	if restrictorRefusal.MatchString(message) {
		return restrictedError{explained}
	}
	return explained
}

// restrictedError means that the load restrictor has refused a file above a kustomization's directory.
type restrictedError struct{ error }

// restrictorRefusal matches Kustomize's error for that file, which has no type.
var restrictorRefusal = regexp.MustCompile(`security; (file '[^']*' is not in or below '[^']*')`)

var clashes = []*regexp.Regexp{
	regexp.MustCompile(`already registered id: (?P<kind>\w+)\.[^/]*/(?P<name>\S+)\.[^.\s]+`),
	regexp.MustCompile(`produces ID conflict: .*?"kind":"(?P<kind>\w+)","metadata":\{.*?"name":"(?P<name>[^"]+)"`),
}

// explainClash names the files that define an object twice. Kustomize names at
// most one of them.
func (f *fileSystem) explainClash(message string) error {
	for _, clash := range clashes {
		m := clash.FindStringSubmatch(message)
		if m == nil {
			continue
		}
		kind, name := m[1], m[2]
		// A base may have added a prefix or a suffix to the name.
		for _, matches := range []func(string, string) bool{strings.EqualFold, strings.Contains} {
			files := f.filesWith(func(o manifest.Object) bool { return o.Kind() == kind && matches(name, o.Name()) })
			if len(files) > 1 {
				return fmt.Errorf("%s: %s/%s is defined or included twice, in %s; remove or rename one", f.top, kind, name, strings.Join(files, " and "))
			}
		}
	}
	return nil
}

// filesWith names the resource file of each object that matches.
func (f *fileSystem) filesWith(match func(manifest.Object) bool) []string {
	var files []string
	for _, v := range f.volumes {
		for _, name := range v.resources {
			data, _ := v.read(name) // Only files that Kustomize could read matter.
			objects, _ := v.in.Parser.Parse(v.sourceOf(name), data)
			for _, o := range objects {
				if o.Name() != "" && match(o) {
					files = append(files, o.Source)
				}
			}
		}
	}
	return files
}

func (v *volume) sourceOf(name string) string {
	return cmp.Or(v.standIns[path.Base(name)].source, v.label+name)
}

// brokenResource looks only at the files that Kustomize cannot load. In the
// others, it or a later patch may mend what our check would refuse.
func (v *volume) brokenResource() error {
	factory := provider.NewDefaultDepProvider().GetResourceFactory()
	for _, name := range v.resources {
		data, _ := v.read(name) // A failed read was reported before this.
		if _, err := factory.RNodesFromBytes(data); err == nil {
			continue
		}
		objects, err := v.in.Parser.Parse(v.sourceOf(name), data)
		if v.asFlux {
			objects = slices.DeleteFunc(objects, manifest.Object.NeedsDecryption)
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
	{restrictorRefusal, "$1; move it, or set kustomize.loadRestrictor to none"},
	{regexp.MustCompile(`(?s)loading generator plugins: failed to load generator: |loading transformer plugins: failed to load transformer: `), ""},
	// Kustomize quotes whole objects, patches and literals, which may hold secrets.
	{regexp.MustCompile(`(?s)(map\[|\{"|\[patch: "|\napiVersion:|\[\]interface).*`), "…"},
	{regexp.MustCompile(`(?s)literal sources \[.*`), "a literal is not of the form KEY=VALUE"},
	{regexp.MustCompile(`unknown anchor '[^']*' referenced`), "an alias has no anchor"},
	{regexp.MustCompile(regexp.QuoteMeta(copySuffix)), ""},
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
