// Package argocd holds Argo CD's own rules: how an Application, or a call of a
// plugin, becomes a render request.
package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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
		DrySource  struct{ RepoURL string }
		SyncSource struct{ TargetBranch, Path string }
	}
}

// sources returns them raw, as override files have yet to be merged in.
func (s Spec) sources() ([]manifest.Map, error) {
	sources := s.Sources
	switch h := s.SourceHydrator; {
	case h != nil:
		sources = []manifest.Map{{"repoURL": h.DrySource.RepoURL, "targetRevision": h.SyncSource.TargetBranch, "path": h.SyncSource.Path}}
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

// source is an Application's spec.source.
type source struct {
	RepoURL, Path, TargetRevision, Chart, Ref string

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

// ReadApps returns the objects of a file that holds Applications or ApplicationSets.
func ReadApps(name string, data []byte) ([]manifest.Object, error) {
	objects, err := manifest.Parse(name, data)
	if err == nil {
		err = manifest.Validate(objects)
	}
	if err == nil && !slices.ContainsFunc(objects, IsApp) {
		err = fmt.Errorf("%s: holds no Application or ApplicationSet", name)
	}
	return objects, err
}
