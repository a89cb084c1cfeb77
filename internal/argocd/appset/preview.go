package appset

import (
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/stable"
)

// randomness makes the random functions repeat their results, so that both sides of a diff get the same values.
// A value depends on the Application that gets it, and not on the set's other Applications.
// A nil randomness leaves the functions to Sprig.
type randomness struct {
	key stable.Key
	now time.Time
	// subject names what is being rendered, such as an Application.
	subject []string
	// named counts the Applications that have had each provisional name.
	named map[string]int
}

// newRandomness returns nil outside a preview, and for a set that names no random function.
func newRandomness(preview generators.Preview, set manifest.Object) *randomness {
	if !preview.IsSet() || !namesRandomFunction(string(manifest.AppendJSON(nil, set.Data["spec"]))) {
		return nil
	}
	return &randomness{
		key:   preview.Seed.Derive(Kind, set.Namespace(), set.Name()),
		now:   time.Unix(0, preview.Time),
		named: map[string]int{},
	}
}

func namesRandomFunction(text string) bool {
	return slices.ContainsFunc(stable.Functions, func(name string) bool { return strings.Contains(text, name) })
}

func (r *randomness) setSubject(subject ...string) {
	if r != nil {
		r.subject = subject
	}
}

// prepare gives a template its random functions for one execution.
func (r *randomness) prepare(t *template.Template, text string) {
	if r != nil && namesRandomFunction(text) {
		t.Funcs(stable.InCallOrder(r.key.Derive(r.subject...), r.now))
	}
}

// beginApplication makes an Application the subject. Its name may be random too, so the subject is
// a provisional name, for which all Applications get the same random values, and a count.
func (r *renderer) beginApplication(nameTemplate string, p params) {
	if r.random == nil {
		return
	}
	r.random.setSubject("name")
	name, _ := r.text(nameTemplate, p) // Rendering the Application reports the error.
	r.random.named[name]++
	r.random.setSubject("Application", name, strconv.Itoa(r.random.named[name]))
}

// clockFuncs returns those of Sprig's functions that read the clock, with the clock stopped.
func clockFuncs(now time.Time) template.FuncMap {
	sprigs := stable.HelmFuncs()
	format, _ := sprigs["dateInZone"].(func(string, manifest.Value, string) string)
	round, _ := sprigs["durationRound"].(func(manifest.Value) string)
	// Sprig takes a date of any other type for the present.
	timeOf := func(date manifest.Value) time.Time {
		switch date := date.(type) {
		case time.Time:
			return date
		case int:
			return time.Unix(int64(date), 0)
		case int64:
			return time.Unix(date, 0)
		}
		return now
	}
	inZone := func(layout string, date manifest.Value, zone string) string {
		return format(layout, timeOf(date), zone)
	}
	return template.FuncMap{
		"now":            func() time.Time { return now },
		"ago":            func(date manifest.Value) string { return now.Sub(timeOf(date)).Round(time.Second).String() },
		"date":           func(layout string, date manifest.Value) string { return inZone(layout, date, "Local") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date manifest.Value) string { return inZone(time.DateOnly, date, "Local") },
		"htmlDateInZone": func(date manifest.Value, zone string) string { return inZone(time.DateOnly, date, zone) },
		"durationRound": func(duration manifest.Value) string {
			if since, isTime := duration.(time.Time); isTime {
				return round(int64(now.Sub(since)))
			}
			return round(duration)
		},
	}
}
