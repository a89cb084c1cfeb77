package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/schema"
)

// Finding is one reason why the cluster or Argo CD would refuse an object.
type Finding struct {
	App  string `json:"app,omitempty"`
	File string `json:"file"`
	// InCheckout is false for a file of a chart or of another repository.
	InCheckout bool   `json:"inCheckout"`
	Object     string `json:"object"`
	Field      string `json:"field"`
	Message    string `json:"message"`

	// index is the object's place in its app.
	index int
}

// Verdict is what a check found, and what it could not look at.
type Verdict struct {
	Findings []Finding `json:"findings"`
	Checked  int       `json:"checked"`
	// NoSchema counts the objects of each kind that has none, and NoProject the apps of each AppProject that was not seen.
	NoSchema  map[string]int `json:"noSchema"`
	NoProject map[string]int `json:"noProject"`
	Failures  []Failure      `json:"failures"`
	Warnings  []string       `json:"warnings"`
}

// checker holds what an app is checked against.
type checker struct {
	*walk
	// schemas has a Cluster for each destination with CRDs of its own, and for "".
	schemas  map[string]*schema.Cluster
	projects map[string][]argocd.Project
}

// Check says whether the cluster and Argo CD would accept the apps. Crds come before those that the apps render.
func (s *Session) Check(ctx context.Context, crds []manifest.Object) (*Verdict, error) {
	w, err := s.walk(ctx, s.working, nil)
	if err != nil {
		return nil, err
	}
	c := checker{walk: w, projects: w.readProjects()}
	c.schemas, err = w.readSchemas(crds)
	if err := cmp.Or(err, s.checkOnly(w.top)); err != nil {
		return nil, err
	}
	nodes := slices.Concat([]*Node{w.rootObjects(func(string) bool { return true })}, slices.Collect(w.top.only(s.Only).All()))
	parts, err := generators.Collect(nodes, func(n *Node) ([]*Verdict, error) {
		v, err := c.check(ctx, n)
		return []*Verdict{v}, err
	})
	if err != nil {
		return nil, err
	}
	all, secrets := newVerdict(), secretsOf(w.top)
	for _, v := range parts {
		all.add(v, secrets)
	}
	return all, nil
}

func newVerdict() *Verdict {
	return &Verdict{Findings: []Finding{}, NoSchema: map[string]int{}, NoProject: map[string]int{}, Failures: []Failure{}, Warnings: []string{}}
}

func (v *Verdict) add(more *Verdict, s *secrets) {
	for _, f := range more.Findings {
		f.Object, f.Message = s.hide(f.Object, hiddenMark), s.hide(f.Message, hiddenMark)
		v.Findings = append(v.Findings, f)
	}
	for kind, n := range more.NoSchema {
		v.NoSchema[kind] += n
	}
	for project, n := range more.NoProject {
		v.NoProject[project] += n
	}
	v.Checked, v.Failures, v.Warnings = v.Checked+more.Checked, append(v.Failures, more.Failures...), append(v.Warnings, more.Warnings...)
}

func (w *walk) readSchemas(given []manifest.Object) (map[string]*schema.Cluster, error) {
	var kube *version.Version
	if text := w.Base.Env[generators.KubeVersion]; text != "" {
		parsed, err := version.ParseGeneric(text)
		if err != nil {
			return nil, fmt.Errorf("--kube-version: %w", err)
		}
		kube = parsed
	}
	var all []manifest.Object
	byCluster := map[string][]manifest.Object{"": nil}
	for n := range w.top.All() {
		objects, err := render.Objects(slices.DeleteFunc(slices.Clone(n.Manifests), func(m render.Manifest) bool {
			return !strings.Contains(m.JSON, `"kind":"CustomResourceDefinition"`)
		}))
		if err != nil {
			return nil, err
		}
		if name := n.Destination.Cluster(); len(objects) > 0 {
			all, byCluster[name] = append(all, objects...), append(byCluster[name], objects...)
		}
	}
	schemas := map[string]*schema.Cluster{}
	for name, own := range byCluster {
		schemas[name] = &schema.Cluster{Version: kube}
		for _, o := range slices.Concat(given, own, all) {
			if o.IsCRD() {
				schemas[name].Add(o)
			}
		}
	}
	return schemas, nil
}

func (c checker) check(ctx context.Context, n *Node) (*Verdict, error) {
	v := newVerdict()
	// What the cluster would drop or refuse in the app itself is a finding where it is defined.
	own := *n
	own.unknown, own.Children = nil, nil
	v.Warnings = Tree{&own}.Warnings()
	if problem := n.problem(c.SkipUnsupported); problem != "" && (!n.refused || len(c.Only) > 0) {
		v.Failures = append(v.Failures, Failure{App: n.String(), Error: problem})
	}
	objects, err := n.objects()
	cluster := cmp.Or(c.schemas[n.Destination.Cluster()], c.schemas[""])
	inCheckout := !slices.ContainsFunc(n.requests, func(r argocd.Request) bool { return r.Repository != c.own })
	for i, o := range objects {
		problems, known := cluster.Check(o)
		if known {
			v.Checked++
		} else {
			v.NoSchema[o.Text("apiVersion")+" "+o.Kind()]++
		}
		if o.Text("metadata", "annotations", render.StandInAnnotation) != "" {
			// A stand-in has the type of its value, but not the form.
			problems = slices.DeleteFunc(problems, func(p schema.Problem) bool { return p.Message != schema.UnknownField && p.Field != "apiVersion" })
		}
		for _, p := range append(problems, c.checkResource(n, o, cluster)...) {
			v.Findings = append(v.Findings, Finding{n.String(), o.Source, inCheckout, o.String(), p.Field, p.Message, i})
		}
	}
	if len(v.Findings) > 0 && len(n.requests) > 0 {
		c.findFiles(ctx, n, v.Findings)
	}
	c.checkApp(n, v)
	return v, err
}

// findFiles renders an app again to learn each object's own file, which a quick render does not track.
func (c checker) findFiles(ctx context.Context, n *Node, findings []Finding) {
	again, err := c.renderAgain(ctx, n, func(r *render.Request) { r.Explain = true })
	if err != nil || len(again.Manifests) != len(n.Manifests) {
		return
	}
	for i, f := range findings {
		findings[i].File = again.Manifests[f.index].Source
	}
}
