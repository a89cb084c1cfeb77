package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Verdict is what a check found, and what it could not look at. Its lists and maps are never nil, so that its JSON has no nulls.
type Verdict struct {
	Findings []Finding `json:"findings"`
	Checked  int       `json:"checked"`
	// NoSchema counts the objects of each type that has no schema.
	NoSchema map[string]int `json:"noSchema"`
	// NoProject counts the apps of each AppProject that was not seen.
	NoProject map[string]int `json:"noProject"`
	// NotApplied counts the objects that Argo CD never applies, and WithPlaceholders those whose values were not checked.
	NotApplied       int       `json:"notApplied"`
	WithPlaceholders int       `json:"withPlaceholders"`
	Failures         []Failure `json:"failures"`
	// Earlier is set by Since. It holds what the earlier revision has too, which is left out of the other fields.
	Earlier  *Earlier `json:"earlier,omitempty"`
	Warnings []string `json:"warnings"`
}

// Finding is one reason why the cluster or Argo CD would refuse an object.
type Finding struct {
	App  string `json:"app,omitempty"`
	File string `json:"file"`
	// InCheckout is false for a file of a remote chart or of another repository.
	InCheckout bool   `json:"inCheckout"`
	Object     string `json:"object"`
	Field      string `json:"field"`
	Message    string `json:"message"`

	// owner is the app that renders the object, if any, and index is the object's position in that app's output.
	owner *fleet.App
	index int
	// appID is the ID of the owner, or of the Application that the finding is about.
	appID string
}

func (f Finding) String() string {
	parts := slices.DeleteFunc([]string{f.File, f.Object, f.Field, f.Message}, func(part string) bool { return part == "" })
	text := strings.Join(parts, ": ")
	if f.App != "" {
		text += " (" + f.App + ")"
	}
	return text
}

// Failure is an app that could not be rendered, and so was not checked.
type Failure struct {
	App   string `json:"app"`
	Error string `json:"error"`

	appID string
}

func newVerdict() *Verdict {
	return &Verdict{
		Findings:  []Finding{},
		NoSchema:  map[string]int{},
		NoProject: map[string]int{},
		Failures:  []Failure{},
		Warnings:  []string{},
	}
}

func (v *Verdict) add(more *Verdict) {
	v.Findings = append(v.Findings, more.Findings...)
	v.Failures = append(v.Failures, more.Failures...)
	v.Checked += more.Checked
	v.NotApplied += more.NotApplied
	v.WithPlaceholders += more.WithPlaceholders
	for kind, n := range more.NoSchema {
		v.NoSchema[kind] += n
	}
	for project, n := range more.NoProject {
		v.NoProject[project] += n
	}
}

// Err names every app that could not be rendered.
func (v *Verdict) Err() error {
	var problems []error
	for _, f := range v.Failures {
		problems = append(problems, fmt.Errorf("%s: %s", f.App, f.Error))
	}
	return errors.Join(problems...)
}

// AppsWithFindings returns the apps whose rendered objects have findings, for fleet.Loader.ObjectFiles.
func (v *Verdict) AppsWithFindings() (apps []*fleet.App) {
	for _, f := range v.Findings {
		// An ApplicationSet is not rendered from files, so its own file is already the exact one.
		if f.owner != nil && f.owner.Kind != appset.Kind {
			apps = append(apps, f.owner)
		}
	}
	return slices.Compact(apps)
}

// SetFiles points each finding at its object's exact file, given the result of fleet.Loader.ObjectFiles.
func (v *Verdict) SetFiles(files map[*fleet.App][]string) {
	for i, f := range v.Findings {
		if names := files[f.owner]; names != nil {
			v.Findings[i].File = names[f.index]
		}
	}
}
