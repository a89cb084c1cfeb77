// Package check says whether the cluster and Argo CD would accept a fleet. It does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/schema"
)

// Options describe the cluster.
type Options struct {
	// KubeVersion overrides each destination's own. With neither, no API is taken to be too new or too old.
	KubeVersion string
}

// checker holds what the apps are checked against.
type checker struct {
	fleet *fleet.Fleet
	// clusters has an entry for each destination that has a version or CRDs of its own. The entry for "" serves all others.
	clusters map[string]*schema.Cluster
}

// Run checks the objects of the root files, and each selected app.
func Run(f *fleet.Fleet, options Options) (*Verdict, error) {
	return run(f, slices.Collect(f.Apps.Selected().All()), options)
}

func run(f *fleet.Fleet, apps []*fleet.App, options Options) (*Verdict, error) {
	clusters, err := clustersOf(f, options)
	if err != nil {
		return nil, err
	}
	c := checker{fleet: f, clusters: clusters}
	verdict := newVerdict()
	verdict.Warnings = append(verdict.Warnings, f.Warnings...)
	c.checkObjects(nil, f.RootObjects(), verdict)
	parts, _ := generators.Collect(apps, func(app *fleet.App) ([]*Verdict, error) { return []*Verdict{c.checkApp(app)}, nil })
	var warnings []fleet.Warning
	for i, part := range parts {
		verdict.add(part)
		// Unknown fields of the app's definition are findings in the file or app that defines it.
		outcome := apps[i].Outcome
		warnings = append(warnings, apps[i].Warnings(slices.Concat(outcome.Warnings, outcome.VaryingWarnings()))...)
	}
	verdict.Warnings = append(verdict.Warnings, fleet.Messages(warnings)...)
	return verdict, nil
}

// clustersOf gives each cluster all the CRDs that are known. Where two define one kind,
// a given CRD wins, then a CRD that is deployed to that cluster, and a CRD of .slipway/ comes last.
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
	versions := map[string]*version.Version{}
	noteVersion := func(output fleet.Output) {
		if known, err := version.ParseGeneric(output.KubeVersion()); err == nil {
			versions[output.Cluster()], byCluster[output.Cluster()] = known, nil
		}
	}
	noteVersion(f.RootObjects())
	for app := range f.Apps.All() {
		noteVersion(app.Output)
	}
	for app := range f.Apps.All() {
		for _, crd := range app.Output.CRDs() {
			rendered = append(rendered, crd)
			byCluster[app.Output.Cluster()] = append(byCluster[app.Output.Cluster()], crd)
		}
	}
	clusters := map[string]*schema.Cluster{}
	for name, own := range byCluster {
		cluster := &schema.Cluster{Version: cmp.Or(kubeVersion, versions[name])}
		for _, crd := range f.CRDs {
			cluster.Add(crd)
		}
		for _, crd := range slices.Concat(own, rendered) {
			crd.Install(cluster)
		}
		for _, crd := range f.FolderCRDs {
			cluster.Add(crd)
		}
		clusters[name] = cluster
	}
	return clusters, nil
}

func (c checker) checkApp(app *fleet.App) *Verdict {
	v := newVerdict()
	// Invalid fields of the app's definition are findings in the file or app that defines
	// it, so they are not repeated here. With --only, that file or app may not be checked.
	reportedElsewhere := app.Outcome.Status == fleet.Invalid && !c.fleet.Partial
	if problem := app.Outcome.Problem; problem != "" && !reportedElsewhere {
		v.Failures = append(v.Failures, Failure{App: app.String(), Error: problem, appID: app.ID})
	}
	c.checkObjects(app, app.Output, v)
	if app.Project == "" {
		return v
	}
	if !app.ProjectSeen() {
		v.NoProject[app.Project]++
	}
	for _, p := range app.Problems() {
		v.Findings = append(v.Findings, Finding{
			File: app.Origin.Source, InCheckout: true, Object: app.Origin.Object, Field: p.Field, Message: p.Message, appID: app.ID,
		})
	}
	return v
}

// checkObjects checks an app's objects, or those of the root files if app is nil.
func (c checker) checkObjects(app *fleet.App, output fleet.Output, v *Verdict) {
	cluster := cmp.Or(c.clusters[output.Cluster()], c.clusters[""])
	for i, o := range output.Objects() {
		handling := app.Handling(o)
		if handling.Skipped != "" {
			v.NotApplied++
			continue
		}
		problems, known := validate(app, o, handling, cluster)
		if known {
			v.Checked++
		} else {
			v.NoSchema[o.Type()]++
		}
		if o.HasPlaceholder() {
			problems = certainProblems(problems, o, handling, cluster)
			v.WithPlaceholders++
		}
		finding := Finding{File: o.Source, InCheckout: output.InCheckout, Object: o.String(), owner: app, index: i}
		if app != nil {
			finding.App, finding.appID = app.String(), app.ID
			problems = append(problems, app.ObjectProblems(o, cluster)...)
		}
		for _, p := range problems {
			finding.Field, finding.Message = p.Field, p.Message
			v.Findings = append(v.Findings, finding)
		}
	}
}

func wayToApply(handling controller.Handling) schema.Apply {
	return schema.Apply{Partial: handling.Partial, ClientSide: handling.WritesLastApplied}
}

// validate judges an object as it will be applied. Without an Application's sync options, only a problem of both ways to apply counts.
func validate(app *fleet.App, o fleet.Object, handling controller.Handling, cluster *schema.Cluster) (_ []schema.Problem, known bool) {
	problems, known := o.Validate(cluster, wayToApply(handling))
	if app.IsApplication() || !handling.WritesLastApplied || len(problems) == 0 {
		return problems, known
	}
	serverSide, _ := o.Validate(cluster, schema.Apply{})
	return slices.DeleteFunc(problems, func(p schema.Problem) bool {
		return !slices.ContainsFunc(serverSide, func(other schema.Problem) bool { return other.Field == p.Field && other.Fault == p.Fault })
	}), known
}
