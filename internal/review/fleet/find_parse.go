package fleet

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/schema"
)

var (
	appHeader = kindField("Application(Set)?")
	setHeader = kindField("ApplicationSet")
	// templateLine matches a line that only another tool's template has.
	templateLine = regexp.MustCompile(`(?m)^\s*(\{\{|\{%|#@)`)
	// templateValue also matches an ApplicationSet's own parameter that lacks its quotes.
	templateValue = regexp.MustCompile(`: \{\{`)
)

// kindField matches an object's kind in a file that does not parse, whether the file is block YAML, flow YAML or JSON.
func kindField(kind string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|[{,]\s*)["']?kind["']?: *["']?` + kind + `["']?\s*([,}#]|$)`)
}

// parseFound parses a file that a search found. It returns nothing unless the file holds or mentions objects that Argo CD reads.
func parseFound(name string, data []byte) []rootFile {
	text := manifest.WithoutNUL(manifest.Readable(data))
	mentionsApp := bytes.Contains(text, []byte("argoproj.io/v1alpha1")) && bytes.Contains(text, []byte("App"))
	if !mentionsApp && !bytes.Contains(text, []byte(appset.SecretTypeLabel)) {
		return nil
	}
	if err := argocd.CheckSize(name, data); err != nil {
		return []rootFile{{name: name, found: true, err: err}}
	}
	objects, err := manifest.Parser{}.Lenient(nil).ParseFound(name, data)
	isTemplate := func() bool { return templateLine.Match(text) || templateValue.Match(text) && !setHeader.Match(text) }
	switch {
	case err == nil:
	case !appHeader.Match(text):
		return nil
	case errors.Is(err, manifest.ErrNotManifests) || isTemplate():
		return []rootFile{{name: name, found: true, isUnclear: true}}
	default:
		return []rootFile{{name: name, found: true, err: err}}
	}
	f := rootFile{name: name, found: true}
	for _, o := range objects {
		if o.Name() == "" || o.NeedsDecryption() || isPatch(o) {
			f.isUnclear = f.isUnclear || argocd.IsApp(o) || appset.IsCluster(o)
		} else {
			f.objects = append(f.objects, o)
		}
	}
	if !slices.ContainsFunc(f.objects, isForArgoCD) {
		f.objects = nil
	}
	if f.objects == nil && !f.isUnclear {
		return nil
	}
	return []rootFile{f}
}

func isForArgoCD(o manifest.Object) bool { return argocd.IsApp(o) || controller.Reads(o) }

// isPatch reports whether an app lacks fields that every complete app has, as a
// Kustomize patch does. An app with an unknown field is no patch, as it may have misspelt those fields.
func isPatch(o manifest.Object) bool {
	spec := manifest.Fields(o.Data, "spec")
	hasSource := manifest.Get(spec, "source", "repoURL") != nil || spec["sources"] != nil || spec["sourceHydrator"] != nil
	isComplete := spec["destination"] != nil && hasSource
	if o.Kind() == appset.Kind {
		isComplete = spec["generators"] != nil && spec["template"] != nil
	}
	if isComplete || !argocd.IsApp(o) {
		return false
	}
	unknown, _ := schema.Admit(parse(render.Encode(o))) // A patch may have wrong types.
	isDirective := func(field string) bool { return strings.Contains(field, "$") }
	return len(slices.DeleteFunc(unknown, isDirective)) == 0
}
