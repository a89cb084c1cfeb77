// Package render turns a request into checked manifests. Every command, the
// server and the Go API go through Run.
package render

import (
	"cmp"
	"context"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/settings"
)

// Run returns all of an app's manifests, or an error. It works in the calling process.
func Run(ctx context.Context, req Request) (*Result, error) {
	ctx, cancel := req.Policy.WithTimeout(ctx)
	defer cancel()
	if deadline, ok := ctx.Deadline(); ok {
		req.Deadline = deadline
	}
	w, err := Open(req)
	if err != nil {
		return nil, err
	}
	defer w.Close()

	d, cached := w.lookUp(ctx)
	in, err := w.input()
	if err := cmp.Or(err, w.refused()); err != nil {
		return nil, err
	}
	if !cached {
		d, err = pipeline(ctx, in, w.layers)
		err = cmp.Or(w.refused(), err)
		if err == nil {
			d, err = w.store(d)
		}
	}
	if err == nil && d.Post.pending() {
		d.Result, err = w.finish(ctx, in, d)
	}
	if err != nil {
		return nil, cause.Reword(err, in.Redact(err.Error()))
	}
	if req.WantInputs || req.Placeholders {
		d.Result.Secrets, d.Result.StandIns = in.Secrets()
	}
	if req.Placeholders {
		err = markStandIns(d.Result.Manifests)
	}
	return &d.Result, err
}

// draft is as much of a render as may be cached.
type draft struct {
	// Result is final and checked, unless Post is pending.
	Result Result
	Post   postSteps
}

// pipeline is the whole render. Each stage is in the file of its name.
func pipeline(ctx context.Context, in *generators.Input, layers settings.Layers) (draft, error) {
	app, err := readSettings(ctx, in, layers)
	if err != nil {
		return draft{}, err
	}
	app, err = detect(app, app.settings)
	if err != nil {
		return draft{}, err
	}
	outputs, err := generate(ctx, app)
	if err != nil {
		return draft{}, err
	}
	objects, err := join(app, outputs)
	if err != nil {
		return draft{}, err
	}
	objects, err = applyPatches(ctx, app, objects)
	if err != nil {
		return draft{}, err
	}
	return check(app, objects)
}
