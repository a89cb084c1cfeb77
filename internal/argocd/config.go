package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// Config holds the keys of argocd-cm and argocd-cmd-params-cm. It is nil if neither was seen.
type Config map[string]string

const buildOptions = "kustomize.buildOptions"

// ApplicationNamespaces is the key that lists where Applications may be, besides Argo CD's own namespace.
// A Config has this key, perhaps empty, if argocd-cmd-params-cm or the operator's resource was seen.
const ApplicationNamespaces = "application.namespaces"

// PartialAnnotation marks an argocd-cm that has only the keys which Argo CD's API tells. A Config that was read from it has this key.
const PartialAnnotation = "slipway/partial"

// IsWhole reports whether a key that is missing from argocd-cm is known to have its default.
func (c Config) IsWhole() bool { return c != nil && !c.On(PartialAnnotation) }

// Off reports whether a setting that is on by default is turned off.
func (c Config) Off(key string) bool { return c[key] == "false" }

// On reports whether a setting that is off by default is turned on.
func (c Config) On(key string) bool { return c[key] == "true" }

var liftsRestrictor = regexp.MustCompile(`--load[-_]restrictor[= ]+(LoadRestrictionsNone|none)`)

// Admit returns why Argo CD would fail on a native source that slipway has rendered.
// Without argocd-cm, the one option that few installs have is a warning.
func (c Config) Admit(req Request, r *render.Result, warn func(string)) error {
	options, known := c[buildOptions]
	for _, flag := range r.Needs {
		given := strings.Contains(strings.ReplaceAll(options, "_", "-"), flag)
		if flag == "--load-restrictor" {
			flag, given = flag+" LoadRestrictionsNone", liftsRestrictor.MatchString(options)
			if !known {
				warn(fmt.Sprintf("it needs %s in %s, and no argocd-cm was seen; --argocd-config names one", flag, buildOptions))
			}
		}
		if known && !given {
			return fmt.Errorf("Argo CD will fail on it, as %s in argocd-cm lacks %s", buildOptions, flag) //nolint:staticcheck // It is a name.
		}
	}
	const sizeKey = "reposerver.max.combined.directory.manifests.size"
	most, err := resource.ParseQuantity(cmp.Or(c[sizeKey], "10M"))
	if err != nil || most.IsZero() || r.Generator != "directory" {
		return nil
	}
	var size int64
	for _, m := range r.Manifests {
		size += int64(len(m.JSON))
	}
	// The files are seldom smaller than their objects, or four times as large.
	if size > most.Value()/4 && req.sizeOf(r.Inputs.Files()) > most.Value() {
		return fmt.Errorf("its files are over Argo CD's limit of %s; raise %s in argocd-cmd-params-cm", &most, sizeKey)
	}
	return nil
}

func (req Request) sizeOf(names []string) (size int64) {
	for _, name := range names {
		if data, _ := req.Repository.Files.ReadFile(name); manifest.HasExtension(name) {
			size += int64(len(data))
		}
	}
	return size
}

// check refuses what a native source may name only if argocd-cm allows it.
func (c Config) check(s source) error {
	if _, known := c[buildOptions]; !known {
		return nil
	}
	if k := s.Kustomize; k != nil && k.Version != "" && c["kustomize.path."+k.Version]+c["kustomize.version."+k.Version] == "" {
		return fmt.Errorf("kustomize.version: argocd-cm has no kustomize.path.%s", k.Version)
	}
	schemes, given := c["helm.valuesFileSchemes"]
	if !given && !c.IsWhole() {
		return nil
	}
	if !given {
		schemes = "https, http"
	}
	for _, name := range cmp.Or(s.Helm, &helmSource{}).ValueFiles {
		scheme, _, isURL := strings.Cut(name, "://")
		if isURL && !slices.Contains(strings.Fields(strings.ReplaceAll(schemes, ",", " ")), scheme) {
			return fmt.Errorf("helm.valueFiles: helm.valuesFileSchemes in argocd-cm does not list %s", scheme)
		}
	}
	return nil
}
