// Package diff compares two fleets, and reports the objects that differ. It does no I/O.
package diff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Report is what a comparison found. Its lists are never nil, so that its JSON has no nulls.
type Report struct {
	Revision string `json:"revision"`
	Status   Status `json:"status"`
	// Placeholders means that encrypted values were replaced by placeholders.
	Placeholders bool     `json:"placeholders"`
	Apps         []App    `json:"apps"`
	Changes      []Change `json:"changes"`
	// Unknown holds the objects that may change or may not, depending on values that were left encrypted.
	Unknown  []Change  `json:"unknown"`
	Failures []Failure `json:"failures"`
	// Incomplete holds the apps that the change may affect, and that could not be examined.
	Incomplete []Gap `json:"incomplete"`
	// Files accounts for every changed file, in the order of their names.
	Files []fleet.ChangedFile `json:"files"`
	// Assumptions says what the review had to assume, such as the version of Helm.
	Assumptions []string `json:"assumptions"`
	Warnings    []string `json:"warnings"`

	// owners maps a changed file to the apps that it may belong to, and that could not be examined.
	owners map[string][]string
}

// Status sums up a report.
type Status string

// The statuses, from the best to the worst.
const (
	StatusUnchanged Status = "unchanged"
	// StatusChanged also covers a repaired app, and an object whose encrypted values have changed.
	StatusChanged    Status = "changed"
	StatusIncomplete Status = "incomplete"
	StatusBroken     Status = "broken"
)

// App is an app that was compared.
type App struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
}

// Failure is an app that could not be rendered.
type Failure struct {
	App    string `json:"app"`
	Side   Side   `json:"side"`
	Effect Effect `json:"effect"`
	Error  string `json:"error"`
}

// Side says where an app failed.
type Side string

// The sides.
const (
	Before Side = "before"
	After  Side = "after"
	Both   Side = "both"
)

// Effect says what the change does to an app that fails.
type Effect string

// The effects.
const (
	// Broken means that the app rendered before the change, or is new.
	Broken Effect = "broken"
	// Repaired means that the app renders after the change.
	Repaired Effect = "repaired"
	// StillFailing means that the app fails on both sides. If the change may affect the app, Report.Incomplete has it too.
	StillFailing Effect = "stillFailing"
)

// Gap is an app that the change may affect, and that could not be examined.
type Gap struct {
	App string `json:"app"`
	// Reason says why the app could not be examined, and what would help.
	Reason string `json:"reason"`
	// Files are the changed files that may belong to the app. There are none if only its definition has changed.
	Files []string `json:"files"`
	// Accepted means that --skip-unsupported keeps the gap from failing the command.
	Accepted bool `json:"accepted,omitempty"`
}

func (g Gap) String() string {
	if len(g.Files) == 0 {
		return fmt.Sprintf("%s has changed, and was not examined: %s", g.App, g.Reason)
	}
	return fmt.Sprintf("%s may depend on %s, and was not examined: %s", g.App, phrase.SomeOf(g.Files, 3), g.Reason)
}

// Describe returns a failure as one message.
func (r *Report) Describe(f Failure) string {
	where := map[Side]string{Before: "at " + r.Revision, After: "in the working tree", Both: "on both sides"}
	return fmt.Sprintf("%s, %s: %s", f.App, where[f.Side], f.Error)
}

// Err names each app that the change breaks, and the first app that makes the review incomplete.
func (r *Report) Err() error {
	var problems []error
	for _, f := range r.Failures {
		if f.Effect == Broken {
			problems = append(problems, errors.New(r.Describe(f)))
		}
	}
	gaps := slices.DeleteFunc(slices.Clone(r.Incomplete), func(gap Gap) bool { return gap.Accepted })
	if len(gaps) > 0 {
		problems = append(problems, errors.New("the review is incomplete: "+gaps[0].String()))
	}
	if len(gaps) > 1 {
		problems = append(problems, fmt.Errorf("the report names %s that could not be examined", phrase.Count(len(gaps), "app")))
	}
	return errors.Join(problems...)
}
