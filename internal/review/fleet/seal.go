package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/mask"
)

// seal turns a finished walk into a Fleet. Every text that it copies from a node is the shown version.
func (l *Loader) seal(s *side, scopes scopes) *Fleet {
	sealer := sealer{loader: l, side: s, scopes: scopes, reason: l.reason}
	sealer.controller = sync.OnceValue(func() *controller.Controller { return controllerOf(s) })
	for _, file := range s.roots.files {
		if file.err != nil {
			sealer.brokenFiles = append(sealer.brokenFiles, file.name)
		}
	}
	own := argocd.Destination{Name: appset.LocalName, Namespace: s.argoNamespace}
	f := &Fleet{
		Apps:        sealer.apps(s.top, nil),
		Partial:     l.options.Choice.IsSet(),
		BrokenFiles: sealer.brokenFiles,
		CRDs:        slices.Concat(s.given.crds, s.given.live.crds),
		FolderCRDs:  s.given.folder.crds,
		Warnings:    s.setupWarnings(),
		rootFiles:   Output{InCheckout: true, placement: sealer.placement(own, own)},
	}
	for _, file := range s.roots.files {
		for i, o := range file.objects {
			d := definition{kind: o.Kind(), namespace: cmp.Or(o.Namespace(), s.argoNamespace), name: o.Name(), object: o}
			if l.isChosen(&node{definition: d}) {
				f.rootFiles.entries = append(f.rootFiles.entries, file.entries[i])
			}
		}
	}
	return f
}

type sealer struct {
	loader      *Loader
	side        *side
	scopes      scopes
	reason      mask.Reason
	controller  func() *controller.Controller
	brokenFiles []string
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
	d, spec := n.definition, n.actual.spec
	shown := d.shown()
	// field returns a text of the definition as it may be shown, or else the default that the render used.
	field := func(used string, path ...string) string {
		if d.object.Text(path...) == "" {
			return used
		}
		return shownText(s.reason, d.object, shown, path...)
	}
	// A definition with no namespace gets its parent's destination.
	namespace := d.namespace
	if parent != nil && d.namespace == n.parent.actual.spec.Destination.Namespace {
		namespace = parent.Output.placement.shown.Namespace
	}
	namespace = field(namespace, "metadata", "namespace")
	destination := argocd.Destination{
		Server:    field(spec.Destination.Server, "spec", "destination", "server"),
		Name:      field(spec.Destination.Name, "spec", "destination", "name"),
		Namespace: field(spec.Destination.Namespace, "spec", "destination", "namespace"),
	}
	if d.kind == appset.Kind {
		destination.Namespace = namespace
	}
	name := mask.Display(d.shownName)
	readsAnotherRepository := func(req argocd.Request) bool { return req.Repository != s.side.checkout }
	app := &App{
		Kind:      d.kind,
		Namespace: mask.Display(namespace),
		Name:      name,
		ID:        mask.Secret.Fingerprint(d.id()),
		Key:       mask.Secret.Fingerprint(d.key),
		Origin: Origin{
			Parent: parent, File: d.file, Chain: mask.Secret.Fingerprint(n.origin()), Object: d.kind + "/" + name, Source: shown.Source,
			Assumed: s.isAssumed(n),
		},
		Selected: s.loader.selects(n),
		Project:  mask.Display(field(spec.Project, "spec", "project")),
		Destination: argocd.Destination{
			Server: mask.Display(destination.Server), Name: mask.Display(destination.Name), Namespace: mask.Display(destination.Namespace),
		},
		Generator: n.actual.generator,
		Native:    slices.ContainsFunc(n.actual.requests, func(req argocd.Request) bool { return req.Native }),
		Output: Output{
			InCheckout: !slices.ContainsFunc(n.actual.requests, readsAnotherRepository),
			entries:    n.entries,
			results:    n.actual.results,
			placement:  s.placement(spec.Destination, destination),
		},
		ChangedFiles: n.changedFiles,
		UnseenFiles:  n.unseenFiles,
		InputKey:     func() string { return s.inputKey(n) },
		node:         n,
		side:         s.side,
		controller:   s.controller,
	}
	app.Outcome = s.outcome(n, app.Output)
	app.rules = sync.OnceValue(func() *controller.App {
		if !app.IsApplication() {
			return controller.New(controller.Install{}).App(manifest.Object{}, "")
		}
		return s.controller().App(d.object, d.namespace)
	})
	return app
}

// isAssumed reports whether an app's definition was taken from the other side of a comparison.
func (s sealer) isAssumed(n *node) bool {
	if n.parent != nil {
		return n.parent.status != Rendered || s.isAssumed(n.parent)
	}
	return n.definition.entry != nil && slices.Contains(s.brokenFiles, n.definition.file)
}

func (s sealer) placement(actual, shown argocd.Destination) placement {
	cluster := cmp.Or(actual.Server, s.side.clusters.servers[actual.Name], actual.Name)
	info, _ := s.side.clusters.infoAt(actual)
	return placement{
		cluster: cluster, kubeVersion: info.KubeVersion, namespace: actual.Namespace, shown: shown, scopes: s.scopes, reason: s.reason,
	}
}

func (s sealer) outcome(n *node, output Output) Outcome {
	o := Outcome{Status: n.status, Reason: n.reason, Doubt: n.doubt, Warnings: n.warnings, Took: n.took}
	o.UnknownFields = s.loader.maskedTexts(n, &n.actual, func(a *attempt) []string { return a.unknownFields })
	o.MaskedSecrets, o.Unverified = n.maskedSecrets, n.unverified
	if n.status == Rendered {
		o.Varying = output.varyingObjects()
	}
	switch {
	case o.Status.IsFailure():
		o.Problem = o.Reason
	case o.Status == Unsupported && !s.loader.options.SkipUnsupported:
		o.Problem = "is not rendered: " + o.Reason + "; --skip-unsupported accepts that"
	}
	return o
}

func (s sealer) inputKey(n *node) string {
	d := n.definition
	inputs := manifest.AppendJSON(nil, d.object.Data["spec"])
	for _, req := range n.actual.requests {
		isWithheld := slices.Contains(s.side.given.withheld, req.Render.App.Plugin.Name)
		inputs = fmt.Append(inputs, keyOf(req, s.side.checkout).request, isWithheld)
	}
	if d.needsClusters() {
		for _, cluster := range s.side.clusters.secrets {
			inputs = append(inputs, cluster.actual.JSON...)
		}
	}
	if d.kind == appset.Kind && appset.NeedsAnswers(d.object) {
		for _, answer := range s.side.given.answers() {
			inputs = manifest.AppendJSON(inputs, answer.Data["spec"])
		}
	}
	return mask.Secret.Fingerprint(string(inputs))
}
