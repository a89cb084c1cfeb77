package fleet

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// attempt is one render of an app: with its real secrets, or with decoys.
type attempt struct {
	err error
	// unknownFields lists the fields of the definition that the cluster would drop.
	unknownFields []string
	// spec is the Application's. An ApplicationSet and a plain directory have only a destination.
	spec      argocd.Spec
	generator string
	manifests []render.Manifest
	warnings  []string
	// requests has one entry for each source. results stops before the first source
	// that failed, and inputs stops after it, if that source could say what it had read.
	requests []argocd.Request
	results  []*render.Result
	inputs   []*render.Inputs
	// opened holds what an ApplicationSet's generators read.
	opened []openedRepository
	// secrets covers all sources, and the repositories that were opened for them.
	secrets render.SecretUse
	took    time.Duration
}

// sourceRenderer renders one source, and says how long that took.
type sourceRenderer func(argocd.Request) (*render.Result, time.Duration, error)

// renderSources renders each of the attempt's requests, and joins the results.
func (a *attempt) renderSources(renderSource sourceRenderer) error {
	var generators []string
	for _, req := range a.requests {
		result, took, err := renderSource(req)
		a.took += took
		if failure, ok := errors.AsType[*render.Failure](err); ok {
			a.note(&failure.Progress.Inputs, failure.Progress.Secrets)
		} else if result != nil {
			a.note(result.Inputs, result.Secrets)
		}
		if err != nil {
			return err
		}
		generator := result.Generator
		if req.Native {
			generator = "native " + generator
		}
		generators = append(generators, generator)
		a.results = append(a.results, result)
		a.manifests = append(a.manifests, result.Manifests...)
		a.warnings = append(a.warnings, result.Warnings...)
	}
	a.generator = strings.Join(slices.Compact(generators), ", ")
	if len(a.manifests) == 0 && slices.ContainsFunc(a.requests, func(req argocd.Request) bool { return req.Native }) {
		a.warn(a.requests[0].Render.App.Path + ": gives no objects, so Argo CD may delete all that it has")
	}
	if len(a.requests) < 2 {
		return nil
	}
	objects, err := render.Objects(a.manifests)
	if err != nil {
		return err
	}
	// If two sources give the same object, Argo CD takes the later source's.
	for i := range objects {
		objects[i].Lenient = true
	}
	objects, err = manifest.Dedupe(objects, a.spec.Destination.Namespace, a.warn)
	a.manifests = render.EncodeAll(objects)
	return err
}

func (a *attempt) warn(warning string) { a.warnings = append(a.warnings, warning) }

func (a *attempt) note(inputs *render.Inputs, use render.SecretUse) {
	a.inputs = append(a.inputs, inputs)
	a.secrets.HasValues = a.secrets.HasValues || use.HasValues
	a.secrets.RefusedDownload = a.secrets.RefusedDownload || use.RefusedDownload
	a.secrets.Placeholders = append(a.secrets.Placeholders, use.Placeholders...)
	a.secrets.Downloads = append(a.secrets.Downloads, use.Downloads...)
}

// output returns the objects, of which a failed attempt has none.
func (a *attempt) output() []render.Manifest {
	if a == nil || a.err != nil {
		return nil
	}
	return a.manifests
}

func (a *attempt) anyResult(matches func(*render.Result) bool) bool {
	return slices.ContainsFunc(a.results, matches)
}

// isVolatile reports whether the same input could give another output.
func (a *attempt) isVolatile() bool {
	return a.anyResult(func(r *render.Result) bool { return len(r.Volatile) > 0 })
}

// isBuild reports whether a source may have run programs, even if it then failed.
func (a *attempt) isBuild() bool {
	isHosted := func(req argocd.Request) bool { return req.Render.App.Plugin.Hosted() }
	return a.isVolatile() || slices.ContainsFunc(a.requests, isHosted)
}

// readsIn returns what the app's sources or generators read in a repository, even if they then failed.
func (a *attempt) readsIn(repository *argocd.Repository) (reads []repo.Read) {
	for i, inputs := range a.inputs {
		if a.requests[i].Repository == repository {
			reads = append(reads, inputs.Reads...)
		}
	}
	for _, opened := range a.opened {
		if opened.repository == repository {
			reads = append(reads, opened.reads...)
		}
	}
	for _, req := range a.requests {
		for _, ref := range req.Refs {
			if ref.Repository == repository {
				reads = append(reads, repo.Read{Op: repo.OpRead, Name: ref.Location.Path})
			}
		}
	}
	return reads
}
