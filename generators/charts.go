package generators

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/stable"
)

// ChartSettings are the settings helm.stable and helm.lookup*, which cover every chart, whichever generator renders it.
type ChartSettings struct {
	Stable bool
	Salt   string
	// LookupObjects holds globs relative to LookupDir, the directory whose settings gave them.
	LookupObjects []string
	LookupDir     string
	LookupCluster string
}

// Preview makes the charts of a dry run repeat their output. It is plain data, and is zero outside a dry run.
type Preview struct {
	// Seed is made for one command, and takes the place of the operator's seed and of chance.
	Seed stable.Key
	// Time is when the command started, in Unix nanoseconds.
	Time int64
}

// IsSet reports whether the render is a preview.
func (p Preview) IsSet() bool { return p != Preview{} }

// Contrast asks for a render that differs from a preview in one respect. A comparison of the two shows the fields that depend on it.
type Contrast int

// The contrasts.
const (
	NoContrast Contrast = iota
	// ContrastVarying changes the time, and the random values of charts without helm.stable.
	ContrastVarying
	// ContrastDerived changes the random values of charts with helm.stable.
	ContrastDerived
)

// Randomness says what a chart's random functions and its clock return. It is plain data, and its zero value leaves them to Helm.
type Randomness struct {
	Source RandomSource
	// Key is the app's own. It reveals neither the seed nor another app's values.
	Key stable.Key
	// Stable means that the values do not vary under Argo CD.
	Stable bool
	// Time, unless it is zero, is the result of the function now, in Unix nanoseconds.
	Time int64
}

// RandomSource says where random values come from.
type RandomSource int

// The sources.
const (
	FromHelm RandomSource = iota
	FromSeed
	FromThrowawaySeed
	FromContrast
)

// contrastShift changes every part of a date, from the year to the fraction of a second.
const contrastShift = 400*24*time.Hour + time.Hour + time.Minute + 1111111111*time.Nanosecond

// OpenCharts sets Randomness and Lookup from the Input's ChartSettings. It fails if the operator has not provided what those need.
func (in *Input) OpenCharts() (err error) {
	in.Randomness, err = in.randomness()
	if err != nil {
		return fmt.Errorf("helm.stable: %w", err)
	}
	if len(in.Charts.LookupObjects) == 0 && in.Charts.LookupCluster == "" {
		return nil
	}
	files, err := in.lookupFiles()
	if err != nil {
		return fmt.Errorf("helm.lookupObjects: %w", err)
	}
	cluster, err := in.lookupCluster()
	if err != nil {
		return fmt.Errorf("helm.lookupCluster: %w", err)
	}
	in.Lookup = files.Over(cluster)
	return nil
}

func (in *Input) randomness() (r Randomness, err error) {
	r.Stable = in.Charts.Stable
	seed := in.Preview.Seed
	switch {
	case in.Preview.IsSet():
		r.Source, r.Time = FromThrowawaySeed, in.Preview.Time
	case r.Stable:
		r.Source = FromSeed
		seed, err = in.Seed()
	default:
		return r, nil
	}
	if r.Stable {
		r.Key = seed.ForApp(cmp.Or(in.Env.Get(ProjectName), "default"), in.Env.AppName(), in.Charts.Salt)
	} else {
		r.Key = seed.Derive("in place of chance")
	}
	if in.Contrast == ContrastVarying {
		r.Time += int64(contrastShift)
	}
	if in.Contrast == ContrastVarying && !r.Stable || in.Contrast == ContrastDerived && r.Stable {
		r.Source = FromContrast
	}
	return r, err
}

func (in *Input) lookupFiles() (lookup.Files, error) {
	var objects []manifest.Object
	err := in.EachFile(in.Charts.LookupDir, in.Charts.LookupObjects, func(name string, data []byte) error {
		if slices.ContainsFunc(objects, func(o manifest.Object) bool { return o.Source == name }) {
			return nil // Two globs match the file.
		}
		plain, err := in.Decrypt(name, data)
		if err != nil {
			return err
		}
		more, err := in.Parser.Parse(name, plain)
		if err == nil && len(more) == 0 {
			// A failed export leaves an empty file, whose empty answers would rotate passwords.
			return fmt.Errorf("%s: holds no object", name)
		}
		objects = append(objects, more...)
		return err
	})
	if err != nil {
		return lookup.Files{}, err
	}
	return lookup.NewFiles(objects)
}

// lookupCluster treats each answer as decrypted data. Even an absent object keeps the result out of the cache.
func (in *Input) lookupCluster() (lookup.Func, error) {
	if in.Charts.LookupCluster == "" {
		return nil, nil
	}
	ask, err := in.Cluster(in.Charts.LookupCluster)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, q lookup.Query) (manifest.Map, error) {
		in.NoteSecretValues()
		answer, err := ask(ctx, q)
		if err != nil {
			return nil, err
		}
		if in.HasDecoys() {
			answer = lookup.WithDecoys(q, answer, in.Decoys.Maker)
		}
		in.hideAnswer(q, answer)
		return answer, nil
	}, nil
}
