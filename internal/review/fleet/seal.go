package fleet

import (
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/render"
)

// seal turns a finished walk into a Fleet. This is where secrets are hidden: every
// text that is copied from a node passes through secrets, and so does every Output.
func (l *Loader) seal(s *side, secrets *secrets) *Fleet {
	sealer := sealer{loader: l, side: s, secrets: secrets, clusters: knownClusters(s)}
	f := &Fleet{
		Apps:        sealer.apps(s.top, nil),
		Partial:     len(l.options.Only) > 0,
		Projects:    sealer.projects(),
		HasSettings: s.config != nil,
		secrets:     secrets,
		rootFiles: Output{
			InCheckout:  true,
			destination: argocd.Destination{Name: appset.LocalName, Namespace: s.argoNamespace},
			secrets:     secrets,
		},
	}
	for _, file := range s.files {
		if file.err != nil {
			f.BrokenFiles = append(f.BrokenFiles, file.name)
		}
		for _, o := range file.objects {
			if matches(l.options.Only, o.Name()) {
				f.rootFiles.manifests = append(f.rootFiles.manifests, render.Encode(o))
			}
		}
	}
	return f
}

type sealer struct {
	loader   *Loader
	side     *side
	secrets  *secrets
	clusters []argocd.Destination
}

func (s sealer) apps(list nodes, parent *App) (apps Apps) {
	for _, n := range list {
		app := s.app(n, parent)
		app.Children = s.apps(n.children, app)
		apps = append(apps, app)
	}
	return apps
}

func (s sealer) app(n *node, parent *App) *App {
	hide := s.secrets.hide
	d, destination := n.definition, n.spec.Destination
	name := hide(d.name)
	if d.kind == "" {
		name = s.secrets.hideFileName(d.name)
	}
	readsAnotherRepository := func(req argocd.Request) bool { return req.Repository != s.side.checkout }
	return &App{
		Kind:      d.kind,
		Namespace: hide(d.namespace),
		Name:      name,
		ID:        s.secrets.conceal(d.id()),
		Key:       s.secrets.fingerprint(d.key),
		Origin: Origin{
			Parent: parent,
			File:   d.file,
			Chain:  s.secrets.conceal(n.origin()),
			Object: hide(d.object.String()),
			Source: s.secrets.hideFileName(d.object.Source),
		},
		Selected:    s.loader.selects(n),
		Project:     hide(n.spec.Project),
		Destination: argocd.Destination{Server: hide(destination.Server), Name: hide(destination.Name), Namespace: hide(destination.Namespace)},
		Generator:   n.output.generator,
		Outcome:     s.outcome(n),
		Output: Output{
			InCheckout:  !slices.ContainsFunc(n.output.requests, readsAnotherRepository),
			manifests:   n.output.manifests,
			results:     n.output.results,
			destination: destination,
			secrets:     s.secrets,
		},
		node:            n,
		fullDestination: complete(destination, s.clusters),
	}
}

func (s sealer) outcome(n *node) Outcome {
	o := Outcome{
		Status:        n.status,
		Reason:        s.secrets.hide(n.reason),
		Warnings:      s.secrets.hideEach(slices.Concat(n.warnings, n.output.warnings)),
		UnknownFields: s.secrets.hideEach(n.unknownFields),
		Varying:       s.varyingObjects(n),
		Took:          n.took,
	}
	switch {
	case o.Status.IsFailure():
		o.Problem = o.Reason
	case o.Status == Unsupported && !s.loader.options.SkipUnsupported:
		o.Problem = "is not rendered: " + o.Reason + "; --skip-unsupported accepts that"
	}
	return o
}

// knownClusters returns the name and server of Argo CD's own cluster, and of each cluster Secret.
func knownClusters(s *side) []argocd.Destination {
	known := []argocd.Destination{{Name: appset.LocalName, Server: appset.LocalServer}}
	for _, secret := range s.clusters {
		name, _ := secret.SecretText("name") // A broken Secret matches no destination.
		server, _ := secret.SecretText("server")
		known = append(known, argocd.Destination{Name: name, Server: server})
	}
	return known
}

// complete adds the name or the server that a destination lacks, if its cluster is known.
func complete(d argocd.Destination, known []argocd.Destination) argocd.Destination {
	for _, cluster := range slices.Backward(known) {
		if d.Name == "" && d.Server == cluster.Server || d.Server == "" && d.Name == cluster.Name {
			d.Name, d.Server = cluster.Name, cluster.Server
		}
	}
	return d
}
