// Package controller holds the rules of Argo CD's application controller: which apps and objects it
// refuses, how it applies an object, and which differences it ignores. It does no I/O.
//
// Where a rule depends on something that was not seen, the answer is the cautious one:
// nothing is refused, and nothing is said to be ignored.
package controller

import (
	"cmp"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
)

// Marks are texts to search for. The compact JSON of each object that Reads accepts has at least one of them.
var Marks = []string{`"kind":"AppProject"`, appset.SecretTypeLabel}

// Reads reports whether the rules depend on an object: an AppProject, or the Secret of a cluster or a
// repository. A repo-creds Secret is not among them, because it adds nothing to a project.
func Reads(o manifest.Object) bool {
	return argocd.IsProject(o) || appset.IsCluster(o) || isRepository(o)
}

func isRepository(o manifest.Object) bool {
	return o.Kind() == "Secret" && o.Text("metadata", "labels", appset.SecretTypeLabel) == "repository"
}

// Install is what is known about an Argo CD.
type Install struct {
	Config argocd.Config
	// Namespace is where Argo CD runs.
	Namespace string
	// Objects holds the objects that Reads accepts. Any other object in it is ignored.
	Objects []manifest.Object
	// Clusters names further clusters, whose Secrets Objects may lack.
	Clusters []argocd.ClusterInfo
	// ClustersKnown means that Objects or Clusters has every cluster.
	ClustersKnown bool
	// UsedProjects names the projects that have apps. Without a Config, any other project may be a global project.
	UsedProjects []string
}

// Controller judges the apps of an Install. It is safe for concurrent use, and so are its Apps.
type Controller struct {
	config    argocd.Config
	namespace string
	clusters  clusters
	projects  projects
	filter    resourceFilter
	ignores   ignoreSettings
	jq        *jqRunner
}

// New reads an Install. It changes none of the objects.
func New(install Install) *Controller {
	known := readClusters(install)
	return &Controller{
		config:    install.Config,
		namespace: install.Namespace,
		clusters:  known,
		projects:  readProjects(install, known),
		filter:    readResourceFilter(install.Config),
		ignores:   readIgnoreSettings(install.Config),
		jq:        newJQRunner(install.Config),
	}
}

// App is an Application under a Controller.
type App struct {
	controller *Controller
	namespace  string
	spec       argocd.Spec
	options    []string
	ignores    []ignoreRule
	// targets holds each cluster that the destination may mean. It is never empty.
	targets []cluster
	// targetProblem says why Argo CD finds no cluster for the destination, or is "".
	targetProblem string
}

// App reads an Application. Namespace is where the Application goes if its metadata has no namespace.
func (c *Controller) App(application manifest.Object, namespace string) *App {
	a := &App{controller: c, namespace: cmp.Or(application.Namespace(), namespace, c.namespace)}
	// A field of the wrong type stays empty here. The check of the Application's schema reports it.
	spec := application.Data["spec"]
	_ = manifest.Decode(spec, &a.spec)
	_ = manifest.Decode(manifest.Get(spec, "syncPolicy", "syncOptions"), &a.options)
	_ = manifest.Decode(manifest.Get(spec, "ignoreDifferences"), &a.ignores)
	a.spec.Project = cmp.Or(a.spec.Project, "default")
	a.targets, a.targetProblem = c.clusters.find(a.spec.Destination)
	return a
}
