package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/schema"
)

// renderBatch renders apps side by side. doneBefore counts the apps of earlier batches.
func (l *Loader) renderBatch(ctx context.Context, s *side, batch nodes, doneBefore int) {
	var done atomic.Int64
	l.inParallel(len(batch), func(i int) {
		defer done.Add(1)
		n := batch[i]
		if l.options.Progress != nil {
			l.options.Progress(doneBefore+int(done.Load()), len(s.byKey), n.definition.name)
		}
		began := time.Now()
		if err := l.renderApp(ctx, s, n); err != nil {
			n.fail(err)
		}
		n.took += time.Since(began)
	})
}

// renderApp does what the API server, the controllers and the repo-server would do with an app's definition.
func (l *Loader) renderApp(ctx context.Context, s *side, n *node) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// Admit changes the object, and the original has yet to be compared and checked.
	copies, err := render.Objects([]render.Manifest{render.Encode(n.definition.object)})
	if err != nil {
		return err
	}
	admitted := copies[0]
	n.unknownFields, err = schema.Admit(admitted)
	if err != nil {
		return invalidApp{err}
	}
	server := argocd.RepoServer{
		Base:         l.options.Base,
		Config:       s.config,
		Repositories: l.sources.Repositories(s.checkout, !s.config.Off("reposerver.enable.git.submodule")),
		Plugins:      l.options.Plugins,
		Discover:     l.renderer.Discover,
	}
	if n.definition.kind == appset.Kind {
		return expand(ctx, s, n, admitted, server)
	}

	var spec argocd.Spec
	if err := manifest.Decode(admitted.Data["spec"], &spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	spec.Project = cmp.Or(spec.Project, "default")
	n.spec = spec
	if n.parent != nil {
		server.Base.App.Params = nil
	}
	name := n.definition.name
	if n.definition.namespace != s.argoNamespace {
		name = n.definition.namespace + "_" + name
	}
	requests, err := server.Requests(ctx, name, spec)
	if err != nil {
		return err
	}
	return l.renderSources(ctx, s, n, requests)
}

// expand gives an ApplicationSet its Applications.
func expand(ctx context.Context, s *side, n *node, set manifest.Object, server argocd.RepoServer) error {
	n.spec.Destination = argocd.Destination{Name: appset.LocalName, Namespace: n.definition.namespace}
	apps, err := appset.Expand(ctx, set, appset.World{
		Clusters:          s.clusters,
		HiddenDirectories: s.config.On("reposerver.include.hidden.directories"),
		NewGlobbing:       s.config.On("applicationsetcontroller.enable.new.git.file.globbing"),
		Repo: func(ctx context.Context, url, revision string) (*repo.FS, error) {
			repository, err := server.At(ctx, url, revision, "")
			if err != nil {
				return nil, err
			}
			return repository.Files, nil
		},
	})
	if err != nil {
		return err
	}
	if len(apps) == 0 {
		n.output.warnings = []string{"it generates no Applications"}
	}
	n.output.manifests = encodeAll(apps)
	return manifest.Validate(apps)
}

func encodeAll(objects []manifest.Object) (manifests []render.Manifest) {
	for _, o := range objects {
		manifests = append(manifests, render.Encode(o))
	}
	return manifests
}

// renderSources fills an app's output, from the memo where that is possible.
func (l *Loader) renderSources(ctx context.Context, s *side, n *node, requests []argocd.Request) error {
	return n.output.fill(requests, n.spec.Destination.Namespace, func(req argocd.Request) (*render.Result, error) {
		result, err := l.memo.render(req, s.checkout, func() (*render.Result, error) {
			result, waited, err := l.renderer.Render(ctx, req.Render)
			n.took -= waited
			return result, err
		})
		if err == nil && req.Native {
			err = s.config.Admit(req, result, n.output.warn)
		}
		return result, err
	})
}

// renderAgain renders an app's sources without the memo. Change, if set, edits each request first.
func (l *Loader) renderAgain(ctx context.Context, n *node, change func(*render.Request)) (output, error) {
	var again output
	err := again.fill(n.output.requests, n.spec.Destination.Namespace, func(req argocd.Request) (*render.Result, error) {
		if change != nil {
			change(&req.Render)
		}
		result, _, err := l.renderer.Render(ctx, req.Render)
		return result, err
	})
	return again, err
}

func (o *output) warn(warning string) { o.warnings = append(o.warnings, warning) }

// fill renders each source, and joins the results. Namespace is the app's destination.
func (o *output) fill(requests []argocd.Request, namespace string, renderSource func(argocd.Request) (*render.Result, error)) error {
	o.requests = requests
	var generators []string
	for _, req := range requests {
		result, err := renderSource(req)
		if err != nil {
			return err
		}
		generator := result.Generator
		if req.Native {
			generator = "native " + generator
		}
		generators = append(generators, generator)
		o.results = append(o.results, result)
		o.manifests = append(o.manifests, result.Manifests...)
		o.warnings = append(o.warnings, result.Warnings...)
	}
	o.generator = strings.Join(slices.Compact(generators), ", ")
	if len(requests) < 2 {
		return nil
	}
	objects, err := render.Objects(o.manifests)
	if err != nil {
		return err
	}
	// If two sources give the same object, Argo CD takes the later source's.
	for i := range objects {
		objects[i].Lenient = true
	}
	objects, err = manifest.Dedupe(objects, namespace, o.warn)
	o.manifests = encodeAll(objects)
	return err
}
