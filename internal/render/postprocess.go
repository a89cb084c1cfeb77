package render

import (
	"context"
	"fmt"
	"path"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/patch"
)

// postSteps come after the cache, as their results must be neither stale nor stored.
type postSteps struct {
	PinDigests bool
	Filters    []string
	Check      outputCheck
}

func (l postSteps) pending() bool { return l.PinDigests || len(l.Filters) > 0 }

// finish does those steps. Init leaves them to generate, and so returns no manifests.
func (w *workspace) finish(ctx context.Context, in *generators.Input, d draft) (Result, error) {
	r := d.Result
	r.Decrypted = r.Decrypted || len(d.Post.Filters) > 0 // Most filters fetch secrets.
	if w.req.Host.Phase == Init {
		r.Manifests = nil
		return r, nil
	}
	if r.Reused {
		in.Restore(r.Warnings, r.Volatile)
	}
	if len(d.Post.Filters) > 0 {
		in.NoteSecretValues()
	}
	if in.HasDecoys() {
		d.Post.Filters = nil // The placeholders that a filter would replace serve as the decoys of its secrets.
	}
	objects, err := Objects(r.Manifests)
	if err == nil && d.Post.PinDigests {
		in.Step("pin digests")
		err = patch.PinDigests(ctx, in, objects)
	}
	for i := 0; err == nil && i < len(d.Post.Filters); i++ {
		objects, err = w.filter(ctx, in, d.Post.Filters[i], objects, d.Post.Check.AllowEmpty)
	}
	if err != nil {
		return r, err
	}
	final, err := d.Post.Check.run(in, objects, false)
	r.Manifests, r.Warnings = final.Manifests, final.Warnings
	return r, err
}

func (w *workspace) filter(
	ctx context.Context, in *generators.Input, name string, objects []manifest.Object, allowEmpty bool,
) (_ []manifest.Object, err error) {
	in.Step("filter " + name)
	f := patch.Filter{Name: name, Self: w.self(), AllowEmpty: allowEmpty}
	f.Argv, err = w.project.Filter(name)
	if err == nil && in.NoSecrets && path.Base(f.Argv[0]) == avp.Program {
		return objects, replaceVaultPlaceholders(in, objects)
	}
	if err == nil {
		f.Dir, err = w.tempDir()
	}
	if err != nil {
		return nil, fmt.Errorf("filter %s: %w", name, err)
	}
	return f.Apply(ctx, in, objects)
}

// replaceVaultPlaceholders does the work of a filter that is argocd-vault-plugin, with no secret store.
func replaceVaultPlaceholders(in *generators.Input, objects []manifest.Object) error {
	standIn := func(r avp.Reference) (string, error) { return in.StandIn(generators.NewVaultValue(r, "")), nil }
	for _, o := range objects {
		if err := avp.Replace(o.Data, standIn); err != nil {
			return fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
	}
	return nil
}
