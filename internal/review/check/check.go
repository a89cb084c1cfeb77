// Package check says whether the cluster and Argo CD would accept a fleet. It does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/schema"
)

// Options describe the cluster.
type Options struct {
	// KubeVersion may be "", and then no API is taken to be too new or too old.
	KubeVersion string
	// CRDs take precedence over those that the apps render.
	CRDs []manifest.Object
}

// checker holds what the apps are checked against.
type checker struct {
	fleet *fleet.Fleet
	// clusters has an entry for each destination that gets CRDs of its own. The entry for "" serves all others.
	clusters map[string]*schema.Cluster
	projects projects
}

// Run checks the objects of the root files, and each selected app.
func Run(f *fleet.Fleet, options Options) (*Verdict, error) {
	clusters, err := clustersOf(f, options)
	if err != nil {
		return nil, err
	}
	c := checker{fleet: f, clusters: clusters, projects: projectsOf(f)}
	verdict := newVerdict()
	if err := c.checkObjects(nil, f.RootObjects(), verdict); err != nil {
		return nil, err
	}
	parts, err := generators.Collect(slices.Collect(f.Apps.Selected().All()), func(app *fleet.App) ([]*Verdict, error) {
		part, err := c.checkApp(app)
		return []*Verdict{part}, err
	})
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		verdict.add(part)
	}
	return verdict, nil
}

// clustersOf gives each cluster all the CRDs that are known. Where two define one kind,
// a given CRD wins, and then a CRD that is deployed to that cluster.
func clustersOf(f *fleet.Fleet, options Options) (map[string]*schema.Cluster, error) {
	var kubeVersion *version.Version
	if options.KubeVersion != "" {
		parsed, err := version.ParseGeneric(options.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("--kube-version: %w", err)
		}
		kubeVersion = parsed
	}
	var rendered []fleet.Object
	byCluster := map[string][]fleet.Object{"": nil}
	for app := range f.Apps.All() {
		crds, err := app.Output.CRDs()
		if err != nil {
			return nil, err
		}
		for _, crd := range crds {
			rendered = append(rendered, crd)
			byCluster[crd.ID.Cluster] = append(byCluster[crd.ID.Cluster], crd)
		}
	}
	clusters := map[string]*schema.Cluster{}
	for name, own := range byCluster {
		cluster := &schema.Cluster{Version: kubeVersion}
		for _, crd := range options.CRDs {
			cluster.Add(crd)
		}
		for _, crd := range slices.Concat(own, rendered) {
			crd.Install(cluster)
		}
		clusters[name] = cluster
	}
	return clusters, nil
}

func (c checker) checkApp(app *fleet.App) (*Verdict, error) {
	v := newVerdict()
	// Unknown and invalid fields of the app's definition are findings in the file or app that
	// defines it, so they are not repeated here. With --only, that file or app may not be checked.
	v.Warnings = app.Messages(slices.Concat(app.Outcome.Warnings, app.Outcome.VaryingWarnings()))
	reportedElsewhere := app.Outcome.Status == fleet.Invalid && !c.fleet.Partial
	if problem := app.Outcome.Problem; problem != "" && !reportedElsewhere {
		v.Failures = append(v.Failures, Failure{App: app.String(), Error: problem})
	}
	if err := c.checkObjects(app, app.Output, v); err != nil {
		return nil, err
	}
	c.projects.checkApplication(app, v)
	return v, nil
}

// checkObjects checks an app's objects, or those of the root files if app is nil.
func (c checker) checkObjects(app *fleet.App, output fleet.Output, v *Verdict) error {
	objects, err := output.Objects()
	if err != nil {
		return err
	}
	cluster := cmp.Or(c.clusters[output.Cluster()], c.clusters[""])
	for i, o := range objects {
		problems, known := o.Validate(cluster)
		if known {
			v.Checked++
		} else {
			v.NoSchema[o.Type()]++
		}
		if o.HasPlaceholder() {
			// A placeholder has the type of the real value, but not its form.
			problems = slices.DeleteFunc(problems, isAboutAValue)
		}
		var appName string
		if app != nil {
			appName = app.String()
			problems = append(problems, c.projects.checkObject(app, o, cluster)...)
		}
		for _, p := range problems {
			v.Findings = append(v.Findings, Finding{
				App: appName, File: o.Source, InCheckout: output.InCheckout, Object: o.String(), Field: p.Field, Message: p.Message,
				owner: app, index: i,
			})
		}
	}
	return nil
}

func isAboutAValue(p schema.Problem) bool {
	return p.Message != schema.UnknownField && p.Field != "apiVersion"
}
