package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/schema"
)

// version is one version of all that goes into an app's render: with the real secrets, or with decoys.
type version struct {
	definition        render.Manifest
	clusters, answers []manifest.Object
	secrecy           render.Secrecy
}

// attempt renders one version of an app.
func (l *Loader) attempt(ctx context.Context, s *side, n *node, v version) *attempt {
	a := &attempt{}
	a.err = context.Cause(ctx)
	switch {
	case a.err != nil:
	case n.definition.entry == nil:
		a.err = l.renderDirectory(ctx, s, v, a)
	default:
		a.err = l.renderDefinition(ctx, s, n, v, a)
	}
	if a.secrets.RefusedDownload {
		a.err = render.ErrSecretAddress // A build may have gone on without its download.
	}
	return a
}

// renderDirectory renders the directory that the user named, with no Application.
func (l *Loader) renderDirectory(ctx context.Context, s *side, v version, a *attempt) error {
	base := l.options.Base
	base.App.Secrecy = v.secrecy
	env := maps.Clone(base.App.Env)
	env[generators.AppName] = base.AppName()
	a.spec.Destination.Namespace = env[generators.AppNamespace]
	a.requests = []argocd.Request{s.checkout.Request(base, base.App.Path, env)}
	return a.renderSources(l.fromMemo(ctx, s, a))
}

// renderDefinition does what the API server, the controllers and the repo-server would do with an app's definition.
func (l *Loader) renderDefinition(ctx context.Context, s *side, n *node, v version, a *attempt) (err error) {
	admitted := parse(v.definition)
	a.unknownFields, err = schema.Admit(admitted)
	if err != nil {
		return invalidApp{err}
	}
	server := l.repoServer(s, n, v, a)
	namespace := cmp.Or(admitted.Namespace(), n.definition.namespace)
	if n.definition.kind == appset.Kind {
		a.spec.Destination = argocd.Destination{Name: appset.LocalName, Namespace: namespace}
		if appset.NeedsAnswers(admitted) {
			v.answers = s.given.answers()
		}
		if n.definition.needsClusters() {
			a.warnings = append(a.warnings, s.clusters.missingSecrets()...)
		}
		return l.expand(ctx, admitted, v, server, a)
	}

	if err := manifest.Decode(admitted.Data["spec"], &a.spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	a.spec.Project = cmp.Or(a.spec.Project, "default")
	a.spec.Revisions = l.revisions[n.definition.id()]
	// The source hydrator renders with no cluster.
	if cluster, found := s.clusters.infoAt(a.spec.Destination); found && a.spec.SourceHydrator == nil {
		server.Base.App.Env = withCapabilities(server.Base.App.Env, cluster)
	} else if !found && len(s.clusters.infos) > 0 {
		a.warn("no ClusterInfo describes its destination, so the cluster's version and APIs are unknown")
	}
	name := admitted.Name()
	if n.definition.namespace != s.argoNamespace {
		name = namespace + "_" + name
	}
	began := time.Now()
	a.requests, err = server.Requests(ctx, name, a.spec)
	a.took += time.Since(began)
	if err != nil {
		return err
	}
	if !l.isNeeded(s, n, a.requests) {
		return errLeftOut
	}
	for i, req := range a.requests {
		if plugin := req.Render.App.Plugin.Name; slices.Contains(s.given.withheld, plugin) {
			return fmt.Errorf("%s: %w", plugin, errGrantsDenied)
		}
		if req.Native && s.helm == generators.Helm3 {
			a.requests[i].Render.App.Policy.HelmVersion = s.helm
		}
	}
	return a.renderSources(l.fromMemo(ctx, s, a))
}

func (l *Loader) repoServer(s *side, n *node, v version, a *attempt) argocd.RepoServer {
	server := argocd.RepoServer{
		Base:         l.options.Base,
		Config:       s.config,
		Repositories: l.sources.Repositories(s.checkout, !s.config.Off("reposerver.enable.git.submodule")),
		Plugins:      s.plugins,
		Discover: func(ctx context.Context, req render.Request) (bool, error) {
			return l.memo.discover(req, s.checkout, func() (bool, error) { return l.renderer.Discover(ctx, req) })
		},
	}
	server.Base.App.Secrecy = v.secrecy
	if v.secrecy.Inherited {
		server.Repositories = &guardedRepositories{Repositories: server.Repositories, secrecy: v.secrecy, use: &a.secrets}
	}
	if n.parent != nil {
		server.Base.App.Params = nil
	}
	// No decoy stands in for the secrets that a plugin fetches with its grants, so any part of its output may be secret.
	for above := n.parent; above != nil; above = above.parent {
		if above.actual.anyResult(func(r *render.Result) bool { return r.Decrypted && !r.Secrets.HasValues }) {
			server.Base.Host.NoCache = true
		}
	}
	return server
}

// fromMemo renders each source only if the memo does not have it.
func (l *Loader) fromMemo(ctx context.Context, s *side, a *attempt) sourceRenderer {
	return func(req argocd.Request) (*render.Result, time.Duration, error) {
		done := l.memo.render(req, s.checkout, func() memoEntry { return l.renderSource(ctx, req) })
		if done.err == nil && req.Native {
			done.err = s.config.Admit(req, done.result, a.warn)
		}
		if done.err != nil && req.ByRenderedPlugin {
			done.err = fmt.Errorf("the plugin %s %w: %w", req.Render.App.Plugin.Name, errRenderedPlugin, done.err)
		}
		return done.result, done.took, done.err
	}
}

func (l *Loader) renderSource(ctx context.Context, req argocd.Request) memoEntry {
	began := time.Now()
	result, waited, err := l.renderer.Render(ctx, req.Render)
	return memoEntry{result: result, err: err, took: time.Since(began) - waited}
}

// renderAgain repeats an app's real render without the memo. Change, if set, edits each request first.
func (l *Loader) renderAgain(ctx context.Context, n *node, change func(*render.Request)) *attempt {
	again := &attempt{spec: n.actual.spec, requests: n.actual.requests}
	again.err = again.renderSources(func(req argocd.Request) (*render.Result, time.Duration, error) {
		if change != nil {
			change(&req.Render)
		}
		done := l.renderSource(ctx, req)
		return done.result, done.took, done.err
	})
	return again
}
