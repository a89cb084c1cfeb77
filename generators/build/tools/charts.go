package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
)

// A build's tools get an app's chart settings from the worker, through the relay for
// downloads. The worker keeps the seed and the clusters' logins, and the build gets only the app's own key.

// chartQuestion is the kind of Ref whose URL is a question in JSON.
const chartQuestion fetch.Kind = "chart settings"

// ChartsRequired is the variable that makes a tool fail if it cannot reach the worker.
const ChartsRequired = "SLIPWAY_TOOL_CHARTS_REQUIRED"

// question has one field set, or none to ask for the chartSetup.
type question struct {
	Lookup *lookup.Query
	Notes  *generators.ChartNotes
}

type chartSetup struct {
	Randomness generators.Randomness
	HasLookup  bool
}

// AnswerAboutCharts is the worker's side. It reports whether ref is a question about charts.
func AnswerAboutCharts(ctx context.Context, in *generators.Input, ref fetch.Ref) (answer []byte, isQuestion bool, err error) {
	if ref.Kind != chartQuestion {
		return nil, false, nil
	}
	var q question
	if err := json.Unmarshal([]byte(ref.URL), &q); err != nil {
		return nil, true, err
	}
	switch {
	case q.Notes != nil:
		in.NoteChart(*q.Notes)
	case q.Lookup != nil && in.Lookup != nil:
		var found manifest.Map
		if found, err = in.Lookup(ctx, *q.Lookup); found != nil {
			answer = manifest.AppendJSON(nil, found)
		}
	default:
		answer, err = json.Marshal(chartSetup{Randomness: in.Randomness, HasLookup: in.Lookup != nil})
	}
	return answer, true, err
}

// worker is a tool's side.
type worker struct{ relay fetch.Getter }

func (w worker) ask(ctx context.Context, q question) ([]byte, error) {
	text, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	answer, err := w.relay.Get(ctx, fetch.Ref{Kind: chartQuestion, URL: string(text)})
	return answer.Data, err
}

// setUpCharts gives a tool's Input the Randomness and the Lookup of the app's.
func (w worker) setUpCharts(in *generators.Input) error {
	answer, err := w.ask(context.Background(), question{})
	if err != nil && os.Getenv(ChartsRequired) == "" {
		return nil
	}
	if err != nil {
		return errors.New("helm.stable and helm.lookup* cannot apply, as the calling program closed the build's file descriptors")
	}
	var setup chartSetup
	if err := json.Unmarshal(answer, &setup); err != nil {
		return err
	}
	in.Randomness = setup.Randomness
	if setup.HasLookup {
		in.Lookup = w.lookup
	}
	return nil
}

func (w worker) lookup(ctx context.Context, q lookup.Query) (manifest.Map, error) {
	answer, err := w.ask(ctx, question{Lookup: &q})
	if err != nil || len(answer) == 0 {
		return nil, err
	}
	found, err := manifest.FromJSON(string(answer))
	return manifest.Fields(found), err
}

// sendNotes tells the worker how the tool's charts depended on their Randomness.
func (w worker) sendNotes(in *generators.Input) error {
	notes := in.ChartNotes()
	if !notes.Derived && len(notes.Varying) == 0 {
		return nil
	}
	_, err := w.ask(context.Background(), question{Notes: &notes})
	return err
}
