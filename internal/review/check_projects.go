package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/schema"
)

// readProjects returns the forms that each AppProject may have, by its name. Several
// installs of Argo CD may each have their own.
func (w *walk) readProjects() map[string][]argocd.Project {
	objects := w.settings
	if slices.ContainsFunc(w.ArgoCD, argocd.IsProject) {
		objects = w.ArgoCD
	}
	type found struct {
		manifest.Object
		spec argocd.Project
	}
	var all []found
	specs := map[string]argocd.Project{}
	for _, o := range objects {
		var p argocd.Project
		if argocd.IsProject(o) && manifest.Decode(o.Data["spec"], &p) == nil { // Its schema reports the rest.
			all, specs[o.Name()] = append(all, found{o, p}), p
		}
	}
	unused := maps.Clone(specs)
	for n := range w.top.All() {
		delete(unused, n.Project)
	}
	projects := map[string][]argocd.Project{}
	for _, o := range all {
		p, globals := o.spec, w.config.GlobalsOf(o.Object)
		if slices.ContainsFunc(globals, func(name string) bool { _, seen := specs[name]; return !seen }) {
			continue
		}
		for _, name := range globals {
			p = p.With(specs[name])
		}
		projects[o.Name()] = append(projects[o.Name()], p)
		// With no argocd-cm, any project that has no apps may be a global one, which selects by labels.
		if w.config == nil && len(manifest.Fields(o.Data, "metadata", "labels")) > 0 {
			for _, global := range unused {
				projects[o.Name()] = append(projects[o.Name()], p.With(global))
			}
		}
	}
	return projects
}

// refuses reports whether an app's project was seen, and no version of it allows something.
func (c checker) refuses(n *Node, allows func(argocd.Project) bool) bool {
	return len(c.projects[n.Project]) > 0 && !slices.ContainsFunc(c.projects[n.Project], allows)
}

// destination returns an app's with both its name and its server, if its cluster is known.
func (c checker) destination(n *Node) argocd.Destination {
	d := n.Destination
	known := []argocd.Destination{{Name: appset.LocalName, Server: appset.LocalServer}}
	for _, secret := range c.clusters {
		name, _ := secret.SecretText("name") // A broken one matches nothing.
		server, _ := secret.SecretText("server")
		known = append(known, argocd.Destination{Name: name, Server: server})
	}
	for _, cluster := range slices.Backward(known) {
		if d.Name == "" && d.Server == cluster.Server || d.Server == "" && d.Name == cluster.Name {
			d.Name, d.Server = cluster.Name, cluster.Server
		}
	}
	return d
}

func (c checker) checkApp(n *Node, v *Verdict) {
	if n.Project == "" {
		return
	}
	find := func(field, message string) {
		v.Findings = append(v.Findings, Finding{File: n.object.Source, InCheckout: true, Object: n.object.String(), Field: field, Message: message})
	}
	if d := n.Destination; (d.Name == "") == (d.Server == "") {
		find("spec.destination", "must have either a name or a server")
		return
	}
	if len(c.projects[n.Project]) == 0 {
		v.NoProject[n.Project]++
	}
	for _, at := range n.spec.Locations() {
		if c.refuses(n, func(p argocd.Project) bool { return p.AllowsSource(at.RepoURL) }) {
			find("repoURL", fmt.Sprintf("%s is not in the sourceRepos of the project %s", fetch.Redact(at.RepoURL), n.Project))
		}
	}
	if c.refuses(n, func(p argocd.Project) bool { return p.AllowsDestination(c.destination(n)) }) {
		find("spec.destination", fmt.Sprintf("%s/%s is not in the destinations of the project %s", n.Destination.Cluster(), n.Destination.Namespace, n.Project))
	}
}

func (c checker) checkResource(n *Node, o manifest.Object, cluster *schema.Cluster) (problems []schema.Problem) {
	namespaced, known := cluster.IsNamespaced(o)
	var list string
	if c.refuses(n, func(p argocd.Project) bool {
		refusal := p.RefusedBy(o, namespaced)
		list = cmp.Or(list, refusal)
		return refusal == "" || !known && p.RefusedBy(o, !namespaced) == ""
	}) {
		problems = append(problems, schema.Problem{Field: "kind", Message: fmt.Sprintf("the %s of the project %s does not allow it", list, n.Project)})
	}
	if known && namespaced && o.Namespace() != "" && o.Namespace() != n.Destination.Namespace && c.refuses(n, func(p argocd.Project) bool {
		d := c.destination(n)
		d.Namespace = o.Namespace()
		return p.AllowsDestination(d)
	}) {
		problems = append(problems, schema.Problem{Field: "metadata.namespace", Message: fmt.Sprintf("%s is not in the destinations of the project %s", o.Namespace(), n.Project)})
	}
	return problems
}
