package generators

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/sops"
)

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
	// Secret is set once anything has been decrypted, or read from a cluster. The result is then never stored.
	Secret atomic.Bool

	mu       sync.Mutex
	warnings []string
	volatile []string
	lookups  []string
	needs    []string
	step     string
	charts   ChartNotes

	secretValues atomic.Bool
	placeholders []Placeholder
	decrypted    sops.Redactor
	// hiddenAnswers holds each lookup.Query whose answer is among the decrypted values.
	hiddenAnswers sync.Map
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

// Debugf writes a line that only --verbose shows.
func (r *Report) Debugf(format string, args ...any) { fmt.Fprintf(r, format+"\n", args...) }

// Warn records a problem that does not stop the render.
func (r *Report) Warn(message string) { r.add(&r.warnings, message) }

// Warnf is Warn with a format.
func (r *Report) Warnf(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) }

// Volatile notes why the same input could give another result.
func (r *Report) Volatile(reason string) { r.add(&r.volatile, reason) }

// UnansweredLookup notes that a chart called lookup, and the app names no source for the answer.
func (r *Report) UnansweredLookup(where string) { r.add(&r.lookups, where) }

// UnansweredLookups returns what was given to UnansweredLookup.
func (r *Report) UnansweredLookups() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.lookups))
}

// Need notes a flag that the tool's own program would need for this render.
func (r *Report) Need(flag string) { r.add(&r.needs, flag) }

// Needs returns what was given to Need.
func (r *Report) Needs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.needs))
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

// Restore takes up the notes of a render that came from the cache.
func (r *Report) Restore(warnings, volatile []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings, r.volatile = warnings, volatile
}
