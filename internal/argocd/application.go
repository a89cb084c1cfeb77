// Package argocd holds Argo CD's own rules: how an Application, or a call of a
// plugin, becomes a render request.
package argocd

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
)

// IsApp reports whether an object is an Application or an ApplicationSet.
func IsApp(o manifest.Object) bool {
	return o.Group() == "argoproj.io" && (o.Kind() == "Application" || o.Kind() == appset.Kind)
}

// Destination is where an Application's objects go.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Cluster names the cluster, with one name for Argo CD's own.
func (d Destination) Cluster() string {
	if d.Server == appset.LocalServer {
		return appset.LocalName
	}
	return cmp.Or(d.Name, d.Server)
}

// Spec is an Application's.
type Spec struct {
	Project        string
	Destination    Destination
	Source         manifest.Map
	Sources        []manifest.Map
	SourceHydrator *struct {
		DrySource  manifest.Map
		SyncSource struct{ RepoURL, TargetBranch, Path string }
	}
	// Revisions, if set, has for each source the exact revision that Argo CD has resolved targetRevision to.
	Revisions []string `json:"-"`
}

// sources returns them raw, as override files have yet to be merged in. The
// hydrator's branch will hold what its dry source renders, so that is taken,
// unless the branch itself is under review.
func (s Spec) sources(underReview func(url, branch string) bool) ([]manifest.Map, error) {
	sources := s.Sources
	switch h := s.SourceHydrator; {
	case h != nil:
		sources = []manifest.Map{h.DrySource}
		url := cmp.Or(h.SyncSource.RepoURL, manifest.Text(h.DrySource, "repoURL"))
		if manifest.Text(h.DrySource, "path") == "" || underReview(url, h.SyncSource.TargetBranch) {
			sources[0] = manifest.Map{"repoURL": url, "targetRevision": h.SyncSource.TargetBranch, "path": h.SyncSource.Path}
		}
	case len(sources) == 0 && s.Source == nil:
		return nil, errors.New("it has no source")
	case len(sources) == 0:
		sources = []manifest.Map{s.Source}
	}
	for _, source := range sources {
		appset.Normalize(source)
	}
	return sources, nil
}

// Location is where a source is.
type Location struct{ RepoURL, Path, TargetRevision, Chart string }

// Locations returns those of all its sources.
func (s Spec) Locations() (all []Location) {
	sources, _ := s.sources(func(string, string) bool { return false }) // Rendering reports that it has none.
	for _, raw := range sources {
		all = append(all, Location{manifest.Text(raw, "repoURL"), manifest.Text(raw, "path"), manifest.Text(raw, "targetRevision"), manifest.Text(raw, "chart")})
	}
	return all
}

// source is an Application's spec.source.
type source struct {
	RepoURL, Path, TargetRevision, Chart, Ref, TagPrefix string
	// resolved, if set, is read in place of TargetRevision.
	resolved string

	Helm      *helmSource
	Kustomize *kustomizeSource
	Directory *directorySource
	Plugin    *pluginSource
}

type pluginSource struct {
	Name       string
	Env        []namedValue
	Parameters []json.RawMessage
}

type namedValue struct {
	Name, Value, Path string
	ForceString, Code bool
}

// helmSource has no Version: Argo CD ignores that field, and runs the Helm that it bundles.
type helmSource struct {
	ReleaseName, Namespace, KubeVersion                                string
	Values                                                             string `setting:"-"`
	ValuesObject                                                       json.RawMessage
	ValueFiles                                                         []string
	APIVersions                                                        []string `setting:"apiVersions"`
	Parameters, FileParameters                                         []namedValue
	IgnoreMissingValueFiles, SkipCrds, SkipTests, SkipSchemaValidation bool
	PassCredentials                                                    bool `setting:"-"`
}

type kustomizeSource struct {
	NamePrefix, NameSuffix, Namespace, Version, KubeVersion string
	Images, Components                                      []string
	APIVersions                                             []string `setting:"apiVersions"`
	CommonLabels, CommonAnnotations                         map[string]string
	Patches                                                 []json.RawMessage
	Replicas                                                []struct {
		Name  string
		Count json.Number
	}
	ForceCommonLabels, LabelWithoutSelector, LabelIncludeTemplates             bool
	ForceCommonAnnotations, CommonAnnotationsEnvsubst, IgnoreMissingComponents bool
}

type directorySource struct {
	Recurse, DisableExtensionFilter bool
	Include, Exclude                string
	Jsonnet                         struct {
		ExtVars, TLAs []namedValue
		Libs          []string
	}
}
