package controller

import (
	"iter"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// project is an AppProject, with what its scoped Secrets and its global projects add.
type project struct {
	object    manifest.Object
	rules     argocd.Project
	namespace string
	hasLabels bool
	// A global project adds nothing to the fields below.
	sourceNamespaces   []string
	onlyScopedClusters bool
	scopedClusters     []cluster
}

// projects holds every version that a project may have, by its name.
// A name can have several versions, because each install of Argo CD may have its own AppProject.
type projects struct {
	byName map[string][]project
	// namespaces holds each namespace that has an AppProject, and so may have an Argo CD.
	namespaces map[string]bool
	// possibleGlobals are the projects that have no apps, if the whole of argocd-cm was not seen.
	possibleGlobals []argocd.Project
}

func readProjects(install Install, known clusters) projects {
	all := projects{byName: map[string][]project{}, namespaces: map[string]bool{}}
	var inOrder []project
	declared := map[string][]project{}
	repositories := map[string][]manifest.Object{}
	for _, o := range install.Objects {
		if isRepository(o) {
			name := o.SecretField("project")
			repositories[name] = append(repositories[name], o)
		} else if p, ok := readProject(o); ok {
			inOrder = append(inOrder, p)
			declared[o.Name()] = append(declared[o.Name()], p)
		}
	}
	used := map[string]bool{}
	for _, name := range install.UsedProjects {
		used[name] = true
	}
	for _, p := range inOrder {
		o := p.object
		all.namespaces[p.namespace] = true
		if !install.Config.IsWhole() && !used[o.Name()] {
			all.possibleGlobals = append(all.possibleGlobals, p.rules)
		}
		p = p.withScoped(repositories[o.Name()], known.byProject[o.Name()])
		if p, ok := p.withGlobals(install.Config.GlobalsOf(o), declared); ok {
			all.byName[o.Name()] = append(all.byName[o.Name()], p)
		}
	}
	return all
}

// readProject passes over a malformed AppProject, which the check of its schema reports.
func readProject(o manifest.Object) (_ project, ok bool) {
	var spec struct {
		argocd.Project
		SourceNamespaces                []string
		PermitOnlyProjectScopedClusters bool
	}
	if !argocd.IsProject(o) || manifest.Decode(o.Data["spec"], &spec) != nil {
		return project{}, false
	}
	return project{
		object: o, rules: spec.Project, namespace: o.Namespace(), hasLabels: len(manifest.Fields(o.Data, "metadata", "labels")) > 0,
		sourceNamespaces: spec.SourceNamespaces, onlyScopedClusters: spec.PermitOnlyProjectScopedClusters,
	}, true
}

// mayBeIn reports whether the project may be in the same namespace as another object, as Argo CD reads only its own namespace.
func (p project) mayBeIn(namespace string) bool {
	return p.namespace == "" || namespace == "" || p.namespace == namespace
}

// withScoped adds the repositories and clusters whose Secrets name the project.
func (p project) withScoped(repositories []manifest.Object, scoped []cluster) project {
	var more argocd.Project
	for _, secret := range repositories {
		if p.mayBeIn(secret.Namespace()) {
			more.SourceRepos = append(more.SourceRepos, secret.SecretField("url"))
		}
	}
	for _, c := range scoped {
		if !p.mayBeIn(c.secretNamespace) {
			continue
		}
		p.scopedClusters = append(p.scopedClusters, c)
		namespaces := c.namespaces
		if len(namespaces) == 0 {
			namespaces = []string{"*"}
		}
		for _, namespace := range namespaces {
			more.Destinations = append(more.Destinations, argocd.Destination{Server: c.server, Namespace: namespace})
		}
	}
	p.rules = p.rules.With(more)
	return p
}

// withGlobals adds the rules of the named global projects. Known is false if one of those was not seen.
func (p project) withGlobals(names []string, declared map[string][]project) (_ project, known bool) {
	for _, name := range names {
		i := slices.IndexFunc(declared[name], func(global project) bool { return p.mayBeIn(global.namespace) })
		if i < 0 {
			return p, false
		}
		p.rules = p.rules.With(declared[name][i].rules)
	}
	return p, true
}

// versions yields every set of rules that a project may have.
func (all projects) versions(name string) iter.Seq[project] {
	return func(yield func(project) bool) {
		for _, p := range all.byName[name] {
			if !yield(p) {
				return
			}
			if !p.hasLabels {
				continue // A global project selects others by their labels.
			}
			for _, global := range all.possibleGlobals {
				combined := p
				combined.rules = p.rules.With(global)
				if !yield(combined) {
					return
				}
			}
		}
	}
}
