// Package generators is the contract between slipway and the ways of making
// manifests. Each has a package below this one, and a line in the list in all.
// None of them is a public API.
package generators

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is a generator's entry in the list.
type Spec struct {
	// Name is its value of the setting generator, and the group of its settings.
	Name string
	// New returns it with no settings given.
	New func() Generator
	// AlsoTakes names the settings of other generators that have an effect on it.
	AlsoTakes []string
	// OwnParameters means that a parameter which is no setting is a variable for it, and no mistake.
	OwnParameters bool
	// Replaces holds the variables that other plugins read from plugin.env for this tool.
	Replaces []Replacement
	// Stoppable means that Generate cleans up and returns once its context ends.
	// Any other generator is left running.
	Stoppable bool
}

// Replacement says what to set in place of the variables whose names match a pattern.
type Replacement struct{ Pattern, With string }

// Generator makes an app's objects. It may also implement the interfaces below.
type Generator interface {
	// Settings declares its settings, each bound to the field that it fills.
	Settings() settings.Table
	// Generate returns all the objects, or an error.
	//
	// The result may depend only on the settings and on what it takes from the
	// Input, which records that, or it must call Input.Volatile. It reads no
	// process environment and writes nothing to the repository.
	Generate(ctx context.Context, in *Input) ([]manifest.Object, error)
}

// Detector is a generator that can be chosen without being named.
type Detector interface {
	// Detect says why evidence of this strength shows that the app is its own, or returns "".
	//
	// Detect is a query: it changes no generator and nothing in the Input, and it reports no
	// warning. Only its reads are recorded, as any are. A generator that must act differently
	// when it was detected rather than named asks Input.Detected.
	Detect(in *Input, evidence Evidence) (why string, err error)
}

// Evidence is a kind of reason to choose a generator.
type Evidence int

// The kinds, strongest first. Within one, the order of the list decides.
const (
	Request     Evidence = iota // the source is Input.File, or the app's Input.Plugin is hosted
	Setting                     // a setting that only this generator has
	Wrapper                     // the file of a tool that runs other tools
	Marker                      // any other file that marks a tool
	Guess                       // a file that often means something else
	NothingElse                 // no other generator took the app
)

// Describer is a generator for which the zero Description does not fit.
type Describer interface {
	// Describe is a query, as Detector.Detect is.
	Describe(in *Input) Description
}

// Description is what messages and the form say of the chosen generator.
type Description struct {
	// Title stands in for its name.
	Title string
	// Takes reports whether a generator's setting has any effect. By default
	// its own do, and those in its Spec.
	Takes func(setting string) bool
	// EmptyHint ends the error for an app with no objects.
	EmptyHint string
}

// Taking returns a Takes for these groups and single settings.
func Taking(names ...string) func(setting string) bool {
	return func(setting string) bool {
		return slices.Contains(names, setting) || slices.Contains(names, settings.Group(setting))
	}
}

// Preparer has settings that also apply to other generators, through the Input.
type Preparer interface {
	Prepare(in *Input)
}

// FileNamer has settings that name files, which are then no manifests.
type FileNamer interface {
	// NamedFiles returns paths and globs as they were written. It does not change the generator.
	NamedFiles() []string
}

// Verifier checks its part of an app against the objects of the whole.
type Verifier interface {
	Verify(in *Input, app []manifest.Object) error
}

// FormFiller shows the form more than a setting's declaration can.
type FormFiller interface {
	// Fields returns what stands in for the field of one of its settings. It is a query, as Detector.Detect is.
	Fields(in *Input, field settings.Field) []settings.Field
}
