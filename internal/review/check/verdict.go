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
	Failures  []Failure      `json:"failures"`
	Warnings  []string       `json:"warnings"`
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
	v.Warnings = append(v.Warnings, more.Warnings...)
	v.Checked += more.Checked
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

// Without removes the findings and failures that an earlier verdict also has.
func (v *Verdict) Without(earlier *Verdict) {
	v.Findings = slices.DeleteFunc(v.Findings, func(f Finding) bool {
		return slices.ContainsFunc(earlier.Findings, func(old Finding) bool { return old.String() == f.String() })
	})
	v.Failures = slices.DeleteFunc(v.Failures, func(f Failure) bool { return slices.Contains(earlier.Failures, f) })
}
