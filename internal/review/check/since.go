package check

import (
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/review/fleet"
)

// Earlier is what a change has not caused.
type Earlier struct {
	Findings int `json:"findings"`
	// Failures are the apps that fail on both sides in the same way, and so were not checked.
	Failures []Failure `json:"failures"`
}

// Since is Run for the later of two fleets, without the findings and failures that the earlier has too.
func Since(before, after *fleet.Fleet, options Options) (*Verdict, error) {
	v, err := Run(after, options)
	if err != nil {
		return nil, err
	}
	v.Earlier = &Earlier{Failures: []Failure{}}
	if len(v.Findings)+len(v.Failures) == 0 {
		return v, nil
	}
	hasProblem := map[string]bool{}
	for _, f := range v.Findings {
		hasProblem[f.appID] = true
	}
	for _, f := range v.Failures {
		hasProblem[f.appID] = true
	}
	apps := slices.DeleteFunc(slices.Collect(before.Apps.All()), func(app *fleet.App) bool { return !hasProblem[app.ID] })
	earlier, err := run(before, apps, options)
	if err != nil {
		return nil, err
	}

	counts := map[findingKey]int{}
	for _, f := range earlier.Findings {
		counts[keyOf(f)]++
	}
	v.Findings = slices.DeleteFunc(v.Findings, func(f Finding) bool {
		counts[keyOf(f)]--
		isOld := counts[keyOf(f)] >= 0
		if isOld {
			v.Earlier.Findings++
		}
		return isOld
	})
	v.Failures = slices.DeleteFunc(v.Failures, func(f Failure) bool {
		isOld := slices.Contains(earlier.Failures, f)
		if isOld {
			v.Earlier.Failures = append(v.Earlier.Failures, f)
		}
		return isOld
	})
	return v, nil
}

// findingKey stays the same when an object moves to another file, an item moves in its list, or a generated name gets a new hash.
type findingKey struct{ app, object, field, message string }

var listIndex = regexp.MustCompile(`\[\d+\]`)

func keyOf(f Finding) findingKey {
	return findingKey{f.appID, fleet.NameWithoutHash(f.Object), listIndex.ReplaceAllString(f.Field, "[]"), f.Message}
}
