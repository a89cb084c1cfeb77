package generators

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
)

// ChartNotes say how a render's charts depended on their Randomness.
type ChartNotes struct {
	// Varying holds the reasons why a preview, which repeats its output, would vary under Argo CD.
	Varying []string
	// Random means that a chart without helm.stable called a random function, and Derived that a chart with it did.
	Random, Derived bool
	// Renewal is when a derived certificate will first differ, or zero.
	Renewal time.Time
}

// NoteChart adds one chart's notes to those of the render.
func (r *Report) NoteChart(notes ChartNotes) {
	for _, reason := range notes.Varying {
		r.add(&r.charts.Varying, reason)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.charts.Random = r.charts.Random || notes.Random
	r.charts.Derived = r.charts.Derived || notes.Derived
	if r.charts.Renewal.IsZero() || !notes.Renewal.IsZero() && notes.Renewal.Before(r.charts.Renewal) {
		r.charts.Renewal = notes.Renewal
	}
}

// ChartNotes returns all that was given to NoteChart.
func (r *Report) ChartNotes() ChartNotes {
	r.mu.Lock()
	defer r.mu.Unlock()
	notes := r.charts
	notes.Varying = slices.Sorted(slices.Values(notes.Varying))
	return notes
}

// Hide keeps values out of errors and warnings, as if they had been decrypted.
func (r *Report) Hide(values ...string) {
	for _, value := range values {
		r.decrypted.Add(value)
	}
}

// hideAnswer hides a cluster's answer once, however often a chart asks.
func (r *Report) hideAnswer(q lookup.Query, answer manifest.Map) {
	if _, hidden := r.hiddenAnswers.LoadOrStore(q, true); !hidden {
		r.Hide(lookup.Confidential(q, answer)...)
	}
}
