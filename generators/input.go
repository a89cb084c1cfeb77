package generators

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/sops"
	"github.com/slipway/slipway/internal/stable"
)

// Input is what a Generator works from.
type Input struct {
	Repo *repo.FS
	// Dir is the app's directory in Repo, with no link in it.
	Dir string
	// File, if set, is all that a source consists of.
	File   string
	Env    *Env
	Remote *Remote
	Dialect
	*Report

	// Given holds the settings, weakest first, and Generators every generator with them applied.
	Given      []settings.Assignment
	Generators []Generator
	// Named holds the files that settings name, such as patches, with links resolved.
	Named map[string]bool
	// Filtered means that a filter comes after, and may decrypt what slipway cannot.
	Filtered bool

	// Plugin is the operator's plugin that the app has named, if it has.
	Plugin Plugin
	// Keys returns the keys that decrypt the app's files.
	Keys func() *sops.Keyring
	// NoSecrets means that each secret gets a placeholder, so that no key and no secret store is needed.
	NoSecrets bool
	// Host returns where the repository's code may run, unless the operator forbids that.
	Host   func() (Host, error)
	Limits limit.Limits
	Parser manifest.Parser
	// HelmVersion renders every chart, whichever generator asks for it.
	HelmVersion HelmVersion
	// HelmIsForced keeps helm.version, and the machine's own helm program, from replacing HelmVersion.
	HelmIsForced bool
	// PlainJsonnet keeps go-jsonnet's own standard library, and PlainKustomize takes no shortcut.
	PlainJsonnet, PlainKustomize bool

	Charts   ChartSettings
	Preview  Preview
	Contrast Contrast
	Decoys   Decoys
	// Seed returns the operator's seed.
	Seed func() (stable.Key, error)
	// Cluster returns a cluster that the app may read.
	Cluster func(name string) (lookup.Func, error)

	// Randomness and Lookup are what charts use. OpenCharts sets both.
	Randomness Randomness
	// Lookup is nil if the app names no source for Helm's lookup.
	Lookup lookup.Func
}

// Dialect holds the rules that a request can change. The zero value is slipway's own.
type Dialect struct {
	NoSettingsFile bool
	// NoParameters takes no setting from plugin.env or plugin.parameters.
	NoParameters bool
	NoDecryption bool
	// ExpandAll replaces an unknown $NAME by nothing, and $$ by $.
	ExpandAll bool
	// LenientCheck only warns of no objects, and of those that only the cluster would refuse.
	LenientCheck bool
	// FirstDocumentDecides skips a YAML file whose first document is no object, and no JSON file.
	FirstDocumentDecides bool
	// BareJsonnet has no lib/, vendor/ or native functions, and takes one object or a flat array.
	BareJsonnet bool
	// AllEnvironments takes every inline Tanka environment of a file, where otherwise one must be chosen.
	AllEnvironments bool
	// NoJsonnet skips .jsonnet files.
	NoJsonnet bool
	// BareKustomize gives a chart in a kustomization no destination namespace, and
	// lifts the load restrictor where it is in the way, noting that with Need.
	BareKustomize bool
	// ShallowDependencies gets none for a chart that is itself a dependency, as Helm gets none.
	ShallowDependencies bool
}

// Host is what a build takes from the machine rather than from the app.
type Host struct {
	// Self is the slipway binary.
	Self string
	// Path is the search path for programs.
	Path string
	// TempDir is where the scratch copy goes: a directory in the work directory.
	TempDir string
	Sandbox sandbox.Config
	// NoDownloads keeps the tools from fetching: a URL can carry data out.
	NoDownloads bool
	// Withheld names the sidecar's variables that the plugin is not granted.
	Withheld []string
}

// At returns the same Input for another directory, perhaps of another tree.
func (in *Input) At(files *repo.FS, dir string) *Input {
	other := *in
	other.Repo, other.Dir = files, dir
	if files != in.Repo {
		other.Named = nil
	}
	return &other
}

// WithDefaultHelm returns the same Input with that version of Helm, unless one was chosen.
// The plugins that slipway stands in for ship Helm 3.
func (in *Input) WithDefaultHelm(version HelmVersion) *Input {
	other := *in
	other.HelmVersion = cmp.Or(in.HelmVersion, version)
	return &other
}

// Quiet returns the same Input with a Report that nothing reads. A query
// uses that Input to call code that may warn, and leaves the warning to Generate.
func (in *Input) Quiet() *Input {
	other := *in
	other.Report = &Report{}
	return &other
}

// Path resolves a path from a setting to a name in Repo.
func (in *Input) Path(name string) string { return repo.Join(in.Dir, name) }

// Has reports whether the app's directory lists a file by any of these names.
func (in *Input) Has(names ...string) bool {
	entries, _ := in.Repo.ReadDir(in.Dir) // Generating reports a directory that cannot be read.
	return slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Kind != repo.Dir && slices.Contains(names, e.Name) })
}

// EachFile reads the files that a setting's globs match in a directory. Each glob must match.
func (in *Input) EachFile(dir string, patterns []string, visit func(name string, data []byte) error) error {
	for _, pattern := range patterns {
		matches, err := in.Repo.Glob(dir, pattern)
		if err != nil {
			return err
		}
		if len(matches) == 0 {
			return fmt.Errorf("%s: no such file", repo.Join(dir, pattern))
		}
		for _, m := range matches {
			data, err := in.Repo.ReadFile(m.Name)
			if err == nil {
				err = visit(m.Name, data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// IsNamed reports whether a setting names the file, which is then no manifest.
func (in *Input) IsNamed(name string) bool {
	if len(in.Named) == 0 {
		return false
	}
	resolved, _, err := in.Repo.Resolve(name)
	return err == nil && in.Named[resolved]
}

// HasSettings reports whether any setting of a generator is given.
func (in *Input) HasSettings(group string) bool {
	return slices.ContainsFunc(in.Given, func(a settings.Assignment) bool { return settings.Group(a.Name) == group })
}

// Detected reports whether the generator is chosen by detection, as the setting generator names none.
func (in *Input) Detected() bool {
	for _, a := range slices.Backward(in.Given) {
		if a.Name == "generator" {
			return a.Value.Value == ""
		}
	}
	return true
}

// Peer returns another generator with the app's settings, for one that builds on it.
func Peer[G Generator](in *Input) (peer G) {
	for _, g := range in.Generators {
		if found, ok := g.(G); ok {
			return found
		}
	}
	return peer
}

// HelmVersion is the major version of Helm that renders charts. The zero value
// means Helm4.
type HelmVersion string

// The versions of Helm that are built in.
const (
	Helm3 HelmVersion = "v3"
	Helm4 HelmVersion = "v4"
)

// HelmVersionVariable sets the default for every chart, and passes the version
// on to a build's tools.
const HelmVersionVariable = "SLIPWAY_HELM_VERSION"

// ParseHelmVersion reads the value of HelmVersionVariable.
func ParseHelmVersion(text string) (HelmVersion, error) {
	version := HelmVersion(text)
	if version != Helm3 && version != Helm4 {
		return "", fmt.Errorf("%q is neither %s nor %s", text, Helm3, Helm4)
	}
	return version, nil
}
