package plugin

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// check is the one check that every app's output passes.
type check struct {
	Dir, Namespace               string
	AllowEmpty, Strict, Recursed bool
	// Native makes a warning of all that Argo CD would accept.
	Native bool
}

// run checks the objects, and encodes them into result. If they are only
// provisional, a filter may yet mend one, so their fields are not judged.
func (c check) run(result *Result, objects []manifest.Object, report *generators.Report, provisional bool, most limit.Size) (err error) {
	switch {
	case c.Native:
		err = manifest.Tolerate(objects, report.Warn)
		if c.AllowEmpty = true; len(objects) == 0 {
			report.Warnf("%s: gives no objects, so Argo CD may delete all that it has", c.Dir)
		}
	case !provisional:
		err = manifest.Validate(objects)
	}
	if err == nil {
		objects, err = manifest.Dedupe(objects, c.Namespace, report.Warn)
	}
	if err != nil {
		return err
	}
	result.Warnings, result.Volatile = report.Notes()
	if len(objects) == 0 && !c.AllowEmpty {
		message := fmt.Sprintf("%s: the %s generator gave no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant", c.Dir, result.Generator)
		if result.Generator == useDirectory && !c.Recursed {
			message += ", or directory.recurse to read subdirectories"
		}
		return errors.New(strings.Join(append([]string{message}, result.Warnings...), "\n"))
	}
	if c.Strict && len(result.Warnings) > 0 {
		return errors.New("strict makes these warnings errors:\n" + strings.Join(result.Warnings, "\n"))
	}
	var size atomic.Int64
	result.Manifests, err = generators.Collect(objects, func(o manifest.Object) ([]Manifest, error) {
		text := manifest.AppendJSON(make([]byte, 0, 512), o.Data)
		if limit.Over(limit.Size(size.Add(int64(len(text)))), most) {
			return nil, limit.Exceeded(c.Dir+": the output", most, limit.OutputVariable)
		}
		return []Manifest{{o.Source, string(text)}}, nil
	})
	return err
}
