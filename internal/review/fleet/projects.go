package fleet

import (
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// Project is an AppProject. Its rules are patterns, which fingerprints would not match,
// so its methods judge the real values and return only the verdict.
type Project struct {
	// ID is the project's name, which may hold fingerprints.
	ID string
	// Globals holds the IDs of the global projects that select this project.
	Globals   []string
	HasLabels bool

	rules argocd.Project
}

func (s sealer) projects() (projects []Project) {
	objects := s.side.settings
	if given := s.loader.options.ArgoCD; slices.ContainsFunc(given, argocd.IsProject) {
		objects = given
	}
	for _, o := range objects {
		var rules argocd.Project
		if !argocd.IsProject(o) || manifest.Decode(o.Data["spec"], &rules) != nil {
			continue // The check of the project's schema reports a malformed spec.
		}
		p := Project{ID: s.secrets.conceal(o.Name()), HasLabels: len(manifest.Fields(o.Data, "metadata", "labels")) > 0, rules: rules}
		for _, name := range s.side.config.GlobalsOf(o) {
			p.Globals = append(p.Globals, s.secrets.conceal(name))
		}
		projects = append(projects, p)
	}
	return projects
}

// With returns the project with the rules of a global project added.
func (p Project) With(global Project) Project {
	p.rules = p.rules.With(global.rules)
	return p
}

// AllowsRepository reports whether an app of the project may use a repository.
func (p Project) AllowsRepository(r Repository) bool { return p.rules.AllowsSource(r.plainURL) }

// AllowsDestination reports whether the project allows an app's destination.
func (p Project) AllowsDestination(app *App) bool {
	return p.rules.AllowsDestination(app.fullDestination)
}

// AllowsNamespace reports whether the project allows an object's own namespace, in its app's cluster.
func (p Project) AllowsNamespace(app *App, o Object) bool {
	destination := app.fullDestination
	destination.Namespace = o.plain.Namespace()
	return p.rules.AllowsDestination(destination)
}

// RefusedBy returns the name of the project's list that forbids an object, or "".
func (p Project) RefusedBy(o Object, namespaced bool) string {
	return p.rules.RefusedBy(o.plain, namespaced)
}

// ProjectID returns the ID of the app's project, or "" if the app is no Application.
func (a *App) ProjectID() string { return a.Output.secrets.conceal(a.node.spec.Project) }

// Repository is where one of an app's sources is.
type Repository struct {
	URL      string
	plainURL string
}

// Repositories returns the repository of each of the app's sources.
func (a *App) Repositories() (repositories []Repository) {
	for _, location := range a.node.spec.Locations() {
		url := location.RepoURL
		repositories = append(repositories, Repository{URL: a.Output.secrets.hide(fetch.Redact(url)), plainURL: url})
	}
	return repositories
}
