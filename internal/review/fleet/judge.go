package fleet

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/schema"
)

// The API server's and the controller's rules must see real values. The methods
// in this file apply them, and return verdicts in which no secret is left.

func controllerOf(s *side) *controller.Controller {
	g := s.given
	objects := g.settingsWith(s.settings)
	install := controller.Install{
		Config: s.config, Namespace: s.argoNamespace, Clusters: s.clusters.infos, ClustersKnown: s.clusters.areKnown(),
	}
	areGiven := len(g.clusters)+len(g.live.clusters)+len(g.folder.clusters)+len(s.clusters.infos) > 0
	for _, e := range s.clusters.secrets {
		objects = append(objects, parse(e.actual))
		install.ClustersKnown = install.ClustersKnown && !mask.IsUnknown(e.shown.JSON)
	}
	install.Objects = objects
	for n := range s.top.all() {
		install.UsedProjects = append(install.UsedProjects, n.actual.spec.Project)
		// An app that was not rendered may have the Secrets of further clusters.
		install.ClustersKnown = install.ClustersKnown && (n.status == Rendered || areGiven)
	}
	return controller.New(install)
}

// ProjectSeen reports whether the app is an Application whose AppProject is known.
func (a *App) ProjectSeen() bool { return a.IsApplication() && a.rules().ProjectSeen() }

// Problems returns why the controller would refuse the Application itself.
func (a *App) Problems() []schema.Problem {
	d := a.node.definition
	if !a.IsApplication() || mask.IsUnknown(d.entry.shown.JSON) && a.hasUnknownPlace() {
		return nil
	}
	return a.maskedProblems(nil, func(rules *controller.App, _ manifest.Object) []schema.Problem { return rules.Problems() })
}

func (a *App) hasUnknownPlace() bool {
	at := a.Destination
	return strings.Contains(a.Project+a.Namespace+at.Name+at.Server+at.Namespace, mask.Unknown) || a.Outcome.Status != Rendered
}

// ObjectProblems returns why the controller would refuse to sync one of the app's objects.
func (a *App) ObjectProblems(o Object, cluster *schema.Cluster) []schema.Problem {
	if !a.IsApplication() || o.ID.IsUnknown() {
		return nil
	}
	namespaced, scopeIsKnown := cluster.IsNamespaced(o.plain)
	return a.maskedProblems(o.entry, func(rules *controller.App, version manifest.Object) []schema.Problem {
		return rules.ObjectProblems(version, namespaced, scopeIsKnown)
	})
}

// maskedProblems asks the controller about the app and one of its objects, and again about their decoys. Object may be nil.
func (a *App) maskedProblems(object *entry, ask func(*controller.App, manifest.Object) []schema.Problem) []schema.Problem {
	if object == nil {
		object = &entry{}
	}
	d := a.node.definition
	problems := ask(a.rules(), parse(object.actual))
	if len(problems) == 0 || !d.hasSecrets() && !object.hasSecrets {
		return problems
	}
	askAbout := func(definition, version render.Manifest) []schema.Problem {
		return ask(a.controller().App(parse(definition), a.Namespace), parse(version))
	}
	shown := d.entry.shown.JSON + object.shown.JSON
	return maskProblems(problems, askAbout(d.entry.decoy, object.decoy), askAbout(d.entry.extra, object.extra), shown)
}

var fieldName = regexp.MustCompile(`[^.\[\]]*[A-Za-z][^.\[\]]*`)

// maskProblems hides what the problems of the decoys lack. A field's path is also shown if the shown object has each key in it.
func maskProblems(actual, decoys, extras []schema.Problem, shownJSON string) []schema.Problem {
	messagesAbout := func(field string, problems []schema.Problem) (messages []string) {
		for _, p := range problems {
			if p.Field == field {
				messages = append(messages, p.Message)
			}
		}
		return messages
	}
	shown := slices.Clone(actual)
	for i, p := range actual {
		others := messagesAbout(p.Field, decoys)
		if len(others) > 0 {
			shown[i].Message = mask.Secret.Message(p.Message, others, messagesAbout(p.Field, extras))
			continue
		}
		shown[i].Message = "is refused, for a reason that depends on a secret"
		shown[i].Field = fieldName.ReplaceAllStringFunc(p.Field, func(key string) string {
			if strings.Contains(shownJSON, key) {
				return key
			}
			return mask.Hidden
		})
	}
	slices.SortStableFunc(shown, func(a, b schema.Problem) int { return strings.Compare(a.Field+" "+a.Message, b.Field+" "+b.Message) })
	return slices.Compact(shown)
}

// Handling returns what the controller does with one of the app's objects. App may be nil, for a root file.
func (a *App) Handling(o Object) controller.Handling {
	if a == nil {
		return controller.Handling{WritesLastApplied: true}
	}
	handling := a.rules().Handling(o.plain)
	if handling.Skipped != "" && o.entry.hasSecrets && a.rules().Handling(parse(o.entry.decoy)).Skipped != handling.Skipped {
		handling.Skipped = "Argo CD never applies it"
	}
	return handling
}

// IgnoredDifferences says which changes to one of the app's objects Argo CD ignores.
// A rule is a program that the branch wrote, so it is given no secret to look at.
func (a *App) IgnoredDifferences(before, after Object) controller.Ignored {
	if !a.IsApplication() {
		return controller.Ignored{}
	}
	return a.rules().IgnoredDifferences(manifest.Object{Data: before.Data()}, manifest.Object{Data: after.Data()}, !after.isClusterScoped)
}

// Validate returns the reasons why a cluster would refuse the object. Known is false if the cluster has no schema for it.
func (o Object) Validate(cluster *schema.Cluster, how schema.Apply) (problems []schema.Problem, known bool) {
	problems, known = cluster.CheckAs(o.plain, how)
	if len(problems) > 0 && o.entry.hasSecrets {
		decoys, _ := cluster.CheckAs(parse(o.entry.decoy), how)
		extras, _ := cluster.CheckAs(parse(o.entry.extra), how)
		problems = maskProblems(problems, decoys, extras, o.entry.shown.JSON)
	}
	// A key of a Secret that is hidden may be a value.
	if len(problems) > 0 && strings.EqualFold(o.plain.Kind(), "Secret") {
		problems = withShownKeys(problems, o)
	}
	return problems, known
}

func withShownKeys(problems []schema.Problem, o Object) []schema.Problem {
	data := o.Data()
	for name, value := range o.plain.Data {
		keys := []string{name}
		if data[name] != nil {
			keys = slices.DeleteFunc(slices.Collect(maps.Keys(manifest.Fields(value))), func(key string) bool {
				return manifest.Get(data, name, key) != nil
			})
		}
		for _, key := range keys {
			for i := range problems {
				if key != "" && value != nil {
					problems[i].Field = strings.ReplaceAll(problems[i].Field, key, mask.Hidden)
				}
			}
		}
	}
	return slices.Compact(problems)
}

// ImmutableSince returns the fields whose change from an earlier version of the object the API server refuses.
func (o Object) ImmutableSince(before Object) []string {
	return schema.Immutable(before.plain, o.plain)
}

// RestartsSince reports whether the change from an earlier version of the object makes a workload replace its pods.
func (o Object) RestartsSince(before Object) bool { return schema.Restarts(before.plain, o.plain) }

// Install adds a CustomResourceDefinition to a cluster.
func (o Object) Install(cluster *schema.Cluster) { cluster.Add(o.plain) }
