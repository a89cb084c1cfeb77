package controller

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/schema"
)

// ProjectSeen reports whether the app's project and its global projects were seen. If not, no rule of a project is checked.
func (a *App) ProjectSeen() bool { return len(a.controller.projects.byName[a.spec.Project]) > 0 }

// projectRefuses reports whether the app's project was seen, and no version of the project allows something.
func (a *App) projectRefuses(allows func(project) bool) bool {
	for p := range a.controller.projects.versions(a.spec.Project) {
		if allows(p) {
			return false
		}
	}
	return a.ProjectSeen()
}

// Problems returns why the controller would refuse the Application itself. A message may quote the Application's values.
func (a *App) Problems() (problems []schema.Problem) {
	report := func(field, message string) {
		if message != "" {
			problems = append(problems, schema.Problem{Field: field, Message: message})
		}
	}
	report("metadata.namespace", a.namespaceProblem())
	for _, url := range a.repositories() {
		if a.projectRefuses(func(p project) bool { return p.rules.AllowsSource(url) }) {
			report("repoURL", a.notIn(fetch.Redact(url), "sourceRepos"))
		}
	}
	report("spec.destination", a.destinationProblem())
	for i, rule := range a.ignores {
		for j, text := range rule.JQPathExpressions {
			if _, valid := compile(text); !valid {
				field := fmt.Sprintf("spec.ignoreDifferences[%d].jqPathExpressions[%d]", i, j)
				report(field, "is not valid jq, so Argo CD cannot compare the app")
			}
		}
	}
	return problems
}

func (a *App) notIn(what, list string) string {
	return fmt.Sprintf("%s is not in the %s of the project %s", what, list, a.spec.Project)
}

// repositories returns each URL that the app uses, once.
func (a *App) repositories() (urls []string) {
	add := func(url string) {
		// Rendering reports a source that has no URL.
		if url != "" && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	for _, location := range a.spec.Locations() {
		add(location.RepoURL)
	}
	if h := a.spec.SourceHydrator; h != nil {
		add(manifest.Text(h.DrySource, "repoURL"))
		add(h.SyncSource.RepoURL)
	}
	return urls
}

// namespaceProblem checks an Application that is outside Argo CD's namespace.
func (a *App) namespaceProblem() string {
	c := a.controller
	if a.namespace == c.namespace {
		return ""
	}
	watched, known := c.config[argocd.ApplicationNamespaces]
	if known && !c.projects.namespaces[a.namespace] && !listsNamespace(commaList(watched), a.namespace) {
		return a.namespace + " is not in application.namespaces in argocd-cmd-params-cm, so Argo CD ignores the app"
	}
	if a.projectRefuses(func(p project) bool {
		return p.namespace == a.namespace || listsNamespace(p.sourceNamespaces, a.namespace)
	}) {
		return a.notIn(a.namespace, "sourceNamespaces")
	}
	return ""
}

// listsNamespace matches globs, and regular expressions between slashes. Argo CD's regular
// expressions have more syntax than Go's, such as lookahead, so an expression that Go cannot compile is taken to match.
// So is an expression that would take too much memory to compile.
func listsNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if len(pattern) < 2 || !strings.HasPrefix(pattern, "/") || !strings.HasSuffix(pattern, "/") {
			return argocd.Match(pattern, namespace)
		}
		if isCostlyRegexp(pattern) {
			return true
		}
		matched, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
		return matched || err != nil
	})
}

func (a *App) destinationProblem() string {
	d := a.spec.Destination
	switch {
	case a.targetProblem != "":
		return a.targetProblem
	case a.refusesNamespace(d.Namespace):
		return a.notIn(fetch.Redact(d.Cluster())+"/"+d.Namespace, "destinations")
	case a.projectRefuses(a.allowsScope):
		const format = "the project %s has permitOnlyProjectScopedClusters, and %s has no Secret that names that project"
		return fmt.Sprintf(format, a.spec.Project, fetch.Redact(d.Cluster()))
	}
	return ""
}

// refusesNamespace reports whether the project keeps the app from a namespace of its cluster.
func (a *App) refusesNamespace(namespace string) bool {
	return a.projectRefuses(func(p project) bool {
		return slices.ContainsFunc(a.targets, func(c cluster) bool { return p.rules.AllowsDestination(c.destination(namespace)) })
	})
}

// allowsScope applies permitOnlyProjectScopedClusters. A cluster whose Secret was not seen may belong to the project.
func (a *App) allowsScope(p project) bool {
	return !p.onlyScopedClusters || slices.ContainsFunc(a.targets, func(c cluster) bool {
		isSame := func(scoped cluster) bool { return scoped.name == c.name || scoped.server == c.server }
		return !c.seen || slices.ContainsFunc(p.scopedClusters, isSame)
	})
}

// ObjectProblems returns why the controller would refuse to sync one of the app's objects.
// If the object's scope is not known, a problem is one that both scopes have.
func (a *App) ObjectProblems(o manifest.Object, namespaced, scopeIsKnown bool) (problems []schema.Problem) {
	handling := a.Handling(o)
	if handling.Skipped != "" || handling.OnlyOnDelete {
		return nil
	}
	if handling.ServerSide && annotationHas(o, optionsAnnotation, "Force=true") {
		const message = "has Force=true, which fails a sync that uses ServerSideApply=true"
		problems = append(problems, schema.Problem{Field: "metadata.annotations." + optionsAnnotation, Message: message})
	}
	var list string
	allowsKind := func(p project) bool {
		refusedBy := p.rules.RefusedBy(o, namespaced)
		list = cmp.Or(list, refusedBy)
		return refusedBy == "" || !scopeIsKnown && p.rules.RefusedBy(o, !namespaced) == ""
	}
	if a.projectRefuses(allowsKind) {
		message := fmt.Sprintf("the %s of the project %s does not allow it", list, a.spec.Project)
		problems = append(problems, schema.Problem{Field: "kind", Message: message})
	}
	if !scopeIsKnown || !namespaced {
		return problems
	}
	// App.Problems checks the destination's namespace, so only another namespace is checked here.
	own, inherited := o.Namespace(), a.spec.Destination.Namespace
	switch {
	case own == "" && inherited == "" && !handling.Hook:
		problems = append(problems, schema.Problem{Field: "metadata.namespace", Message: "is missing, and the app's destination has none"})
	case own != "" && own != inherited && a.refusesNamespace(own):
		problems = append(problems, schema.Problem{Field: "metadata.namespace", Message: a.notIn(own, "destinations")})
	}
	return problems
}
