package stable

import (
	"slices"
	"text/template"
	"time"

	"github.com/slipway/slipway/internal/manifest"
)

// Chart is a chart with its values, ready to be rendered many times.
type Chart struct {
	Release, Namespace string
	// Execute renders the templates with these functions in place of Helm's. Each call starts from the same values.
	Execute func(template.FuncMap) (files map[string]string, err error)
	// Parse returns the objects of one rendered file.
	Parse func(name, text string) ([]manifest.Object, error)
}

// Options say which values a chart gets.
type Options struct {
	// Key is the app's.
	Key Key
	// Now is a time at which the certificates must be valid.
	Now time.Time
	// Throwaway means that the values are only for a dry run. They then differ from those of Contrast wherever they can.
	Throwaway bool
}

// Output is a rendered chart.
type Output struct {
	Files map[string]string
	// Called names the random function of each call.
	Called []string
	// Secrets holds the passwords and keys that were made.
	Secrets []string
	// Renewal is when a certificate will first differ. It is zero if there is no certificate.
	Renewal time.Time
}

// Render renders a chart with derived values. A chart that calls no random function is executed only once.
func Render(chart Chart, options Options) (Output, error) {
	release := options.Key.Derive("release", chart.Namespace, chart.Release)
	dates := calendar{now: options.Now, offset: below(release.stream("renewal"), 1<<62)}
	first := probe(dates, firstSide)
	if err := first.run(chart); err != nil {
		return Output{}, err
	}
	if len(first.calls) == 0 {
		return first.output(), nil
	}
	places, err := findPlaces(chart, first)
	if err != nil {
		return Output{}, err
	}
	final := &pass{calendar: dates, expected: first.calls, sourceFor: func(call int) source {
		return derived{key: release.Derive(places[call]...), throwaway: options.Throwaway}
	}}
	err = final.run(chart)
	return final.output(), err
}

// Contrast renders a chart quickly, with public values that differ from any throwaway values.
// The output serves only for a comparison, which shows the fields that depend on a random function.
func Contrast(chart Chart, now time.Time) (Output, error) {
	p := probe(calendar{now: now}, secondSide)
	err := p.run(chart)
	return p.output(), err
}

func probe(dates calendar, side probeSide) *pass {
	return &pass{calendar: dates, sourceFor: func(call int) source { return probeValues{call: call, side: side} }}
}

func (p *pass) output() Output {
	out := Output{Files: p.files, Secrets: p.secrets}
	for _, c := range p.calls {
		out.Called = append(out.Called, c.function)
	}
	if len(p.renewals) > 0 {
		out.Renewal = slices.MinFunc(p.renewals, time.Time.Compare)
	}
	return out
}
