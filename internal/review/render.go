package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/schema"
)

func (w *walk) renderAll(ctx context.Context, nodes []*Node) {
	// Twice as many as workers keeps those busy while others look up or download.
	var group errgroup.Group
	group.SetLimit(2 * workers())
	for _, n := range nodes {
		group.Go(func() error {
			defer w.done.Add(1)
			if w.Progress != nil {
				w.Progress(int(w.done.Load()), len(w.seen), n.Name)
			}
			began := time.Now()
			n.fail(w.renderNode(ctx, n))
			n.Took += time.Since(began)
			return nil
		})
	}
	_ = group.Wait() // Each failure is in its Node.
}

func (n *Node) fail(err error) {
	switch {
	case err == nil:
	case errors.Is(err, appset.ErrLive) || errors.Is(err, argocd.ErrOtherPlugin):
		n.Skipped, n.Manifests = err.Error(), nil
	default:
		n.Error, n.Manifests = err.Error(), nil
	}
}

func (w *walk) renderNode(ctx context.Context, n *Node) error {
	// Admit changes the object, and the original is still to be shown and checked.
	admitted, err := render.Objects([]render.Manifest{render.Encode(n.object)})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	n.unknown, err = schema.Admit(admitted[0])
	if err != nil {
		n.refused = true
		return err
	}
	server := argocd.RepoServer{Base: w.Base, Config: w.config, Repositories: w, Plugins: w.Plugins, Discover: w.pool.Discover}
	if n.Kind == appset.Kind {
		return w.expand(ctx, n, admitted[0], server)
	}
	if err := manifest.Decode(admitted[0].Data["spec"], &n.spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	n.spec.Project = cmp.Or(n.spec.Project, "default")
	n.Project, n.Destination = n.spec.Project, n.spec.Destination
	if n.depth > 0 {
		server.Base.Params = nil
	}
	name := n.Name
	if n.Namespace != w.argoNamespace {
		name = n.Namespace + "_" + name
	}
	requests, err := server.Requests(ctx, name, n.spec)
	if err != nil {
		return err
	}
	return w.renderRequests(ctx, n, requests)
}

func (w *walk) expand(ctx context.Context, n *Node, set manifest.Object, server argocd.RepoServer) error {
	n.Destination = argocd.Destination{Name: appset.LocalName, Namespace: n.Namespace}
	apps, err := appset.Expand(ctx, set, appset.World{
		Clusters:          w.clusters,
		HiddenDirectories: w.config.On("reposerver.include.hidden.directories"),
		NewGlobbing:       w.config.On("applicationsetcontroller.enable.new.git.file.globbing"),
		Repo: func(ctx context.Context, url, revision string) (*repo.FS, error) {
			p, err := server.At(ctx, url, revision, "")
			if err != nil {
				return nil, err
			}
			return p.Files, nil
		},
	})
	n.setObjects(apps)
	if err == nil && len(apps) == 0 {
		n.Warnings = []string{"it generates no Applications"}
	}
	return cmp.Or(err, manifest.Validate(apps))
}

func (w *walk) renderRequests(ctx context.Context, n *Node, requests []argocd.Request) error {
	return n.fill(requests, func(req argocd.Request) (*render.Result, error) {
		result, err := w.memory.recall(req, w.own, func() (*render.Result, error) {
			req.WantInputs = true
			result, trace, err := w.pool.Render(ctx, req.Request)
			n.Took -= trace.Wait
			return result, err
		})
		if err == nil && req.Native {
			err = w.config.Admit(req, result, n.warn)
		}
		return result, err
	})
}

// renderAgain renders an app afresh, with its requests changed.
func (s *Session) renderAgain(ctx context.Context, n *Node, change func(*render.Request)) (*Node, error) {
	again := &Node{Destination: n.Destination}
	return again, again.fill(n.requests, func(req argocd.Request) (*render.Result, error) {
		change(&req.Request)
		result, _, err := s.pool.Render(ctx, req.Request)
		return result, err
	})
}

func (n *Node) warn(warning string) { n.Warnings = append(n.Warnings, warning) }

// fill gives an app the objects of its sources.
func (n *Node) fill(requests []argocd.Request, run func(argocd.Request) (*render.Result, error)) error {
	n.requests = requests
	var generators []string
	for _, req := range requests {
		result, err := run(req)
		if err != nil {
			return err
		}
		name := result.Generator
		if req.Native {
			name = "native " + name
		}
		generators, n.results = append(generators, name), append(n.results, result)
		n.Manifests, n.Warnings = append(n.Manifests, result.Manifests...), append(n.Warnings, result.Warnings...)
	}
	n.Generator = strings.Join(slices.Compact(generators), ", ")
	if len(requests) < 2 {
		return nil
	}
	// Between sources, Argo CD lets the last one win.
	objects, err := n.objects()
	for i := range objects {
		objects[i].Lenient = true
	}
	if err == nil {
		objects, err = manifest.Dedupe(objects, n.Destination.Namespace, n.warn)
	}
	n.setObjects(objects)
	return err
}
