package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
)

const inertInRelease = `interval timeout suspend dependsOn storageNamespace maxHistory serviceAccountName
	persistentClient driftDetection healthCheckExprs waitStrategy kubeConfig chart.metadata chart.spec.interval
	rollback uninstall.timeout uninstall.keepHistory uninstall.disableWait uninstall.deletionPropagation
	test.timeout test.ignoreFailures test.filters
	install.timeout install.strategy install.remediation install.replace install.serverSideApply
	install.disableWait install.disableWaitForJobs install.disableOpenAPIValidation install.disableTakeOwnership
	upgrade.timeout upgrade.strategy upgrade.remediation upgrade.force upgrade.cleanupOnFail upgrade.serverSideApply
	upgrade.disableWait upgrade.disableWaitForJobs upgrade.disableOpenAPIValidation upgrade.disableTakeOwnership
	upgrade.chartNameChangeStrategy`

type releaseSpec struct {
	Chart *struct {
		Spec chartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef        *reference        `json:"chartRef"`
	ReleaseName     string            `json:"releaseName"`
	TargetNamespace string            `json:"targetNamespace"`
	Values          json.RawMessage   `json:"values"`
	ValuesFrom      []valuesReference `json:"valuesFrom"`
	CommonMetadata  commonMetadata    `json:"commonMetadata"`
	PostRenderers   []struct {
		Kustomize *edits `json:"kustomize"`
	} `json:"postRenderers"`
	PostRenderStrategy string `json:"postRenderStrategy"`
	Install            struct {
		action
		CreateNamespace bool `json:"createNamespace"`
		SkipCRDs        bool `json:"skipCRDs"`
	} `json:"install"`
	Upgrade struct {
		action
		PreserveValues bool `json:"preserveValues"`
	} `json:"upgrade"`
	Uninstall action `json:"uninstall"`
	Test      struct {
		Enable bool `json:"enable"`
	} `json:"test"`
}

type action struct {
	CRDs                    string `json:"crds"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
}

func (s releaseSpec) check() error {
	switch {
	case (s.Chart == nil) == (s.ChartRef == nil):
		return errors.New("give either spec.chart or spec.chartRef")
	case s.Upgrade.PreserveValues:
		return errors.New("spec.upgrade.preserveValues is not supported, as it needs Helm's history; put the values in spec.values")
	case !slices.Contains([]string{"", "combined", "separate", "nohooks"}, s.PostRenderStrategy):
		return fmt.Errorf("spec.postRenderStrategy is %q; it must be combined, separate or nohooks", s.PostRenderStrategy)
	}
	for _, policy := range []string{s.Install.CRDs, s.Upgrade.CRDs} {
		if !slices.Contains([]string{"", "Skip", "Create", "CreateReplace"}, policy) {
			return fmt.Errorf("crds is %q; it must be Skip, Create or CreateReplace", policy)
		}
	}
	return nil
}

// name returns the release's name, shortened as Flux does to Helm's limit.
func (s releaseSpec) name(own string) string {
	if s.TargetNamespace != "" {
		own = s.TargetNamespace + "-" + own
	}
	if len(own) > 53 {
		own = fmt.Sprintf("%s-%.6x", own[:40], sha256.Sum256([]byte(own)))
	}
	return cmp.Or(s.ReleaseName, own)
}

// wantsCRDs reports whether an installation or an upgrade would apply crds/.
func (s releaseSpec) wantsCRDs(o manifest.Object) bool {
	// Only the beta versions read skipCRDs.
	skips := s.Install.CRDs == "Skip" || s.Install.CRDs == "" && s.Install.SkipCRDs && strings.Contains(o.Text("apiVersion"), "beta")
	return !skips || strings.HasPrefix(s.Upgrade.CRDs, "Create")
}

func hookOf(o manifest.Object) string { return annotation(o, "helm.sh/hook") }

// isDisabled reports whether o is a hook, and Flux would run it at none of its events.
func (s releaseSpec) isDisabled(o manifest.Object) bool {
	// Nothing rolls back under Argo CD.
	disabled := map[string]bool{
		"install": s.Install.DisableHooks, "upgrade": s.Upgrade.DisableHooks, "delete": s.Uninstall.DisableHooks,
		"rollback": true, "test": !s.Test.Enable, "test-success": !s.Test.Enable,
	}
	for event := range strings.SplitSeq(strings.ToLower(hookOf(o)), ",") {
		if !disabled[strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(event), "pre-"), "post-")] {
			return false
		}
	}
	return true
}

func (e *expansion) release(ctx context.Context, u *unit) error {
	spec, err := decodeSpec[releaseSpec](u.object, inertInRelease)
	if err = cmp.Or(err, spec.check()); err != nil {
		return err
	}
	u.namespace = cmp.Or(spec.TargetNamespace, u.key.Namespace)
	crds, docs, err := e.template(ctx, u, spec)
	if err != nil {
		return err
	}
	objects, err := e.postRender(ctx, u, spec, docs)
	if err != nil {
		return err
	}
	for _, o := range crds {
		labelOwner(o, helmGroup, u.key)
	}
	u.objects = objects
	if spec.Install.CreateNamespace && spec.TargetNamespace != "" {
		u.ifAbsent = append(u.ifAbsent, manifest.Object{Source: u.object.Source, Data: manifest.Map{
			"apiVersion": "v1", "kind": "Namespace",
			"metadata": manifest.Map{"name": u.namespace, "labels": manifest.Map{"name": u.namespace}},
		}})
	}
	if spec.Install.CRDs == "CreateReplace" || spec.Upgrade.CRDs == "CreateReplace" {
		u.objects = append(crds, u.objects...)
	} else {
		u.ifAbsent = append(u.ifAbsent, crds...)
	}
	return nil
}

// template renders the chart, and returns what is in crds/ apart from the rest.
func (e *expansion) template(ctx context.Context, u *unit, spec releaseSpec) (crds []manifest.Object, rest []helm.Document, err error) {
	values, err := e.values(ctx, spec, u.key.Namespace)
	if err != nil {
		return nil, nil, err
	}
	var c *chart.Chart
	if spec.Chart != nil {
		c, err = e.chart(ctx, spec.Chart.Spec, u.key.Namespace, nil)
	} else {
		c, err = e.referredChart(ctx, spec.ChartRef.from(u.key.Namespace))
	}
	if err != nil {
		return nil, nil, err
	}
	release := helm.Release{
		Name: spec.name(u.key.Name), Namespace: u.namespace, Values: values,
		IncludeCRDs: spec.wantsCRDs(u.object), Untrimmed: true,
		SkipSchemaValidation: spec.Install.DisableSchemaValidation || spec.Upgrade.DisableSchemaValidation,
	}
	release.UseCluster(e.in.Env)
	e.in.Step("helm template " + u.key.String())
	docs, err := helm.Render(ctx, e.in, c, c.Name(), release)
	if err != nil {
		return nil, nil, err
	}
	inCRDs := map[string]bool{}
	for _, crd := range c.CRDObjects() {
		inCRDs[crd.Filename] = true
	}
	for _, doc := range docs {
		if !inCRDs[doc.Template] {
			rest = append(rest, doc)
			continue
		}
		for _, o := range doc.Objects {
			if o.Kind() == kindCRD {
				crds = append(crds, o)
			}
		}
	}
	return crds, rest, nil
}
