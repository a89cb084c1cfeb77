// Package generators is the contract between slipway and the ways of making
// manifests, each of which has a package below this one.
// It is not a public API.
package generators

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sops"
)

// SettingsFile is the name of an app's settings, which is never a manifest.
const SettingsFile = "slipway.yaml"

// Generator makes an app's objects: all of them, or an error.
//
// Its result may depend on nothing but its own settings and what it takes from
// the Input, which records it, or it must call Input.Volatile. It reads no
// process environment and writes nothing to the repository.
type Generator interface {
	Generate(ctx context.Context, in *Input) ([]manifest.Object, error)
}

// Input is what a Generator works from.
type Input struct {
	Repo *repo.FS
	// Dir is the app's directory in Repo, with no link in it.
	Dir    string
	Env    *Env
	Remote *Remote
	// AgeKeys returns the texts of the project's key files. It is nil where the
	// user is the operator, whose keys are in SOPS's usual places.
	AgeKeys func() ([]string, error)
	// Filtered means that a filter comes after, and may decrypt what slipway cannot.
	Filtered bool
	// Named holds the files that settings name, such as patches, with links resolved.
	Named map[string]bool
	// HelmVersion renders every chart, whichever generator asks for it.
	HelmVersion HelmVersion
	*Report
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

// Path resolves a path from a setting to a name in Repo.
func (in *Input) Path(name string) string { return repo.Join(in.Dir, name) }

// IsNamed reports whether a setting names the file, which is then no manifest.
func (in *Input) IsNamed(name string) bool {
	if len(in.Named) == 0 {
		return false
	}
	resolved, _, err := in.Repo.Resolve(name)
	return err == nil && in.Named[resolved]
}

// IsSettings reports whether name is a settings file.
func IsSettings(name string) bool { return path.Base(name) == SettingsFile }

// maxWarnings bounds what a render can add to a log line.
const maxWarnings = 100

// Report takes what a render has to say besides its objects. The zero value
// is ready, and it is safe for concurrent use.
type Report struct {
	// OnStep, if set, is told when a piece of work starts.
	OnStep func(name string)
	// OnOutput, if set, is given a build's output and Jsonnet's traces.
	OnOutput func(text string)
	// Explaining asks for detail that a render would otherwise not spend time on.
	Explaining bool
	// Secret is set once anything has been decrypted. The result is then never stored.
	Secret atomic.Bool

	mu       sync.Mutex
	warnings []string
	volatile []string
	lookups  []string
	step     string

	keys      *sops.Keyring
	decrypted sops.Redactor
}

// Step announces a piece of work.
func (r *Report) Step(name string) {
	r.mu.Lock()
	r.step = name
	r.mu.Unlock()
	if r.OnStep != nil {
		r.OnStep(name)
	}
}

// CurrentStep returns the piece of work announced last.
func (r *Report) CurrentStep() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.step
}

// Write passes on output that is only of use when debugging.
func (r *Report) Write(p []byte) (int, error) {
	if r.OnOutput != nil {
		r.OnOutput(string(p))
	}
	return len(p), nil
}

// Warn notes something that the user should mend.
func (r *Report) Warn(message string) { r.add(&r.warnings, message) }

// Warnf is Warn with a format.
func (r *Report) Warnf(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) }

// Volatile notes why the same input could give another result.
func (r *Report) Volatile(reason string) { r.add(&r.volatile, reason) }

// Lookup notes that a chart asked the cluster, and found nothing.
func (r *Report) Lookup(where string) { r.add(&r.lookups, where) }

// Lookups returns what was given to Lookup.
func (r *Report) Lookups() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.lookups))
}

func (r *Report) add(list *[]string, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(*list) < maxWarnings && !slices.Contains(*list, message) {
		*list = append(*list, message)
	}
}

// Notes returns the warnings and the reasons given to Volatile, sorted.
func (r *Report) Notes() (warnings, volatile []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.warnings)), slices.Sorted(slices.Values(r.volatile))
}
