package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/schema"
)

// projects holds every version that an AppProject may have, by the project's ID.
// There can be several, because each install of Argo CD may have its own.
type projects map[string][]fleet.Project

func projectsOf(f *fleet.Fleet) projects {
	byID := map[string]fleet.Project{}
	for _, p := range f.Projects {
		byID[p.ID] = p
	}
	unused := maps.Clone(byID)
	for app := range f.Apps.All() {
		delete(unused, app.ProjectID())
	}
	all := projects{}
	for _, p := range f.Projects {
		full, known := withGlobals(p, byID)
		if !known {
			continue
		}
		all[p.ID] = append(all[p.ID], full)
		// Without argocd-cm, any project that has no apps may be a global project, which selects others by their labels.
		if !f.HasSettings && p.HasLabels {
			for _, global := range unused {
				all[p.ID] = append(all[p.ID], full.With(global))
			}
		}
	}
	return all
}

// withGlobals adds the rules of a project's global projects. Known is false if one of those was not seen.
func withGlobals(p fleet.Project, byID map[string]fleet.Project) (_ fleet.Project, known bool) {
	for _, id := range p.Globals {
		global, seen := byID[id]
		if !seen {
			return p, false
		}
		p = p.With(global)
	}
	return p, true
}

// refuse reports whether an app's project was seen, and no version of the project allows something.
func (all projects) refuse(app *fleet.App, allows func(fleet.Project) bool) bool {
	versions := all[app.ProjectID()]
	return len(versions) > 0 && !slices.ContainsFunc(versions, allows)
}

// checkApplication checks an Application's repositories and destination.
func (all projects) checkApplication(app *fleet.App, v *Verdict) {
	if app.Project == "" {
		return
	}
	report := func(field, message string) {
		finding := Finding{File: app.Origin.Source, InCheckout: true, Object: app.Origin.Object, Field: field, Message: message}
		v.Findings = append(v.Findings, finding)
	}
	destination := app.Destination
	if (destination.Name == "") == (destination.Server == "") {
		report("spec.destination", "must have either a name or a server")
		return
	}
	if len(all[app.ProjectID()]) == 0 {
		v.NoProject[app.Project]++
	}
	for _, repository := range app.Repositories() {
		if all.refuse(app, func(p fleet.Project) bool { return p.AllowsRepository(repository) }) {
			report("repoURL", fmt.Sprintf("%s is not in the sourceRepos of the project %s", repository.URL, app.Project))
		}
	}
	if all.refuse(app, func(p fleet.Project) bool { return p.AllowsDestination(app) }) {
		report("spec.destination", notInDestinations(destination.Cluster()+"/"+destination.Namespace, app))
	}
}

// checkObject checks an object's kind and namespace.
func (all projects) checkObject(app *fleet.App, o fleet.Object, cluster *schema.Cluster) (problems []schema.Problem) {
	namespaced, scopeIsKnown := o.IsNamespaced(cluster)
	var list string
	allowsKind := func(p fleet.Project) bool {
		refusedBy := p.RefusedBy(o, namespaced)
		list = cmp.Or(list, refusedBy)
		return refusedBy == "" || !scopeIsKnown && p.RefusedBy(o, !namespaced) == ""
	}
	if all.refuse(app, allowsKind) {
		message := fmt.Sprintf("the %s of the project %s does not allow it", list, app.Project)
		problems = append(problems, schema.Problem{Field: "kind", Message: message})
	}
	namespace := o.OtherNamespace()
	allowsNamespace := func(p fleet.Project) bool { return p.AllowsNamespace(app, o) }
	if scopeIsKnown && namespaced && namespace != "" && all.refuse(app, allowsNamespace) {
		problems = append(problems, schema.Problem{Field: "metadata.namespace", Message: notInDestinations(namespace, app)})
	}
	return problems
}

func notInDestinations(destination string, app *fleet.App) string {
	return fmt.Sprintf("%s is not in the destinations of the project %s", destination, app.Project)
}
