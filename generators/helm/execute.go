package helm

import (
	"context"
	"maps"
	"strings"
	"text/template"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/stable"
)

// engineFunc runs Helm's engine, with these functions in place of Helm's own. Each call starts from the same values.
type engineFunc func(template.FuncMap) (files map[string]string, err error)

// execute renders a chart's templates, with random values from where the Input says.
func execute(ctx context.Context, in *generators.Input, c *chart.Chart, dir string, r Release, run engineFunc) (map[string]string, error) {
	f := &functions{ctx: ctx, in: in, chart: c, dir: dir, callers: map[string]string{}}
	random := in.Randomness
	if random.Source == generators.FromHelm {
		return run(f.withHelmsRandom())
	}
	out, err := f.executeDerived(r, run)
	if random.Source == generators.FromSeed {
		in.Hide(out.Secrets...)
	}
	if err != nil && !random.Stable {
		// The app has not asked for derived values, so only a failure of Helm's own functions counts.
		return run(f.withHelmsRandom())
	}
	notes := generators.ChartNotes{Renewal: out.Renewal}
	for _, name := range out.Called {
		if random.Stable {
			notes.Derived = true
		} else {
			notes.Random, notes.Varying = true, append(notes.Varying, f.describeCall(name))
		}
	}
	in.NoteChart(notes)
	return out.Files, err
}

func (f *functions) executeDerived(r Release, run engineFunc) (stable.Output, error) {
	random, now := f.in.Randomness, time.Now()
	funcs := f.withHelmsRandom()
	if random.Time == 0 {
		funcs["now"] = f.clockAt(now) // A clock that moved between two probes would pass for a random value.
	}
	prepared := stable.Chart{
		Release:   r.Name,
		Namespace: r.options().Namespace,
		Execute: func(replacements template.FuncMap) (map[string]string, error) {
			maps.Copy(funcs, replacements)
			return run(funcs)
		},
		Parse: f.parseFile,
	}
	if random.Source == generators.FromContrast {
		return stable.Contrast(prepared, now)
	}
	return stable.Render(prepared, stable.Options{Key: random.Key, Now: now, Throwaway: random.Source == generators.FromThrowawaySeed})
}

// parseFile returns the objects of one rendered template. It leaves warnings to the parsing of the final output.
func (f *functions) parseFile(name, text string) ([]manifest.Object, error) {
	if strings.HasSuffix(name, notesFile) {
		return nil, nil
	}
	docs := appendSplit(nil, name, text, f.in.HelmVersion)
	for i := range docs {
		if err := docs[i].parse(f.in.Parser.Lenient(nil), f.dir); err != nil {
			return nil, err
		}
	}
	return Objects(docs), nil
}
