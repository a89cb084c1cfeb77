// Package render turns a request into checked manifests. Every command, the
// server and the Go API go through Run.
package render

import (
	"context"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/settings"
)

// Run returns all of an app's manifests, or an error. It works in the calling process.
// The caller applies the policy's time limit, through ctx or by ending the process.
func Run(ctx context.Context, req Request) (*Result, error) {
	if deadline, ok := ctx.Deadline(); ok {
		req.Host.Deadline = deadline
	}
	w, err := open(req)
	if err != nil {
		return nil, err
	}
	defer w.close()

	result, err := w.run(ctx)
	if req.Host.Phase != DryRun {
		return result, err
	}
	if err != nil {
		inputs, _ := w.inputs()
		return nil, &Failure{Err: err, Progress: Progress{Inputs: inputs, Secrets: w.secretUse()}}
	}
	result.Secrets = w.secretUse()
	return result, nil
}

func (w *workspace) run(ctx context.Context) (*Result, error) {
	d, cached := w.lookUp(ctx)
	in, err := w.input()
	if err != nil {
		return nil, err
	}
	if err := w.deniedDownload(); err != nil {
		return nil, err
	}
	if !cached {
		d, err = w.renderAndStore(ctx, in)
	}
	if err == nil && d.Post.pending() {
		d.Result, err = w.finish(ctx, in, d)
	}
	if err != nil {
		return nil, cause.Reword(err, in.Redact(err.Error()))
	}
	// A review marks each field that depends on a placeholder, so a preview needs no annotation.
	if w.req.App.Placeholders && !w.req.App.Preview.IsSet() {
		err = annotatePlaceholders(d.Result.Manifests)
	}
	return &d.Result, err
}

func (w *workspace) renderAndStore(ctx context.Context, in *generators.Input) (draft, error) {
	d, err := pipeline(ctx, in, w.layers)
	if err == nil && w.req.App.Preview.IsSet() && !in.HasDecoys() {
		d.Result.Variation, err = w.findVariation(ctx, in, d.Result.Manifests)
	}
	if denied := w.deniedDownload(); denied != nil {
		return draft{}, denied
	}
	if err != nil {
		return draft{}, err
	}
	return w.store(d, in.ChartNotes())
}

// draft is as much of a render as may be cached.
type draft struct {
	// Result is final and checked, unless Post is pending.
	Result Result
	Post   postSteps
}

// pipeline is the whole render. Each stage has a file of its own.
func pipeline(ctx context.Context, in *generators.Input, layers settings.Layers) (draft, error) {
	app, err := readSettings(ctx, in, layers)
	if err != nil {
		return draft{}, err
	}
	app, err = detect(app, app.settings)
	if err != nil {
		return draft{}, err
	}
	if err := openCharts(app); err != nil {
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
