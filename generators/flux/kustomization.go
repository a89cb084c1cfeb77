package flux

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

const inertInKustomization = `interval retryInterval timeout prune deletionPolicy force wait healthChecks
	healthCheckExprs dependsOn suspend serviceAccountName ignore validation kubeConfig
	decryption.secretRef decryption.serviceAccountName`

type kustomizationSpec struct {
	edits
	SourceRef               reference      `json:"sourceRef"`
	Path                    string         `json:"path"`
	TargetNamespace         string         `json:"targetNamespace"`
	NamePrefix              string         `json:"namePrefix"`
	NameSuffix              string         `json:"nameSuffix"`
	Components              []string       `json:"components"`
	IgnoreMissingComponents bool           `json:"ignoreMissingComponents"`
	BuildMetadata           []string       `json:"buildMetadata"`
	CommonMetadata          commonMetadata `json:"commonMetadata"`
	PostBuild               *postBuild     `json:"postBuild"`
	Decryption              *decryption    `json:"decryption"`
}

func (e *expansion) kustomization(ctx context.Context, u *unit) error {
	spec, err := decodeSpec[kustomizationSpec](u.object, inertInKustomization)
	if err != nil {
		return err
	}
	vars, err := e.variables(ctx, spec.PostBuild, u.key.Namespace)
	if err != nil {
		return err
	}
	source, err := e.artifact(ctx, spec.SourceRef.from(u.key.Namespace))
	if err != nil {
		return err
	}
	objects, err := e.build(ctx, source, within(spec.Path), spec)
	if err != nil {
		return err
	}
	for i, o := range objects {
		o, err = e.substitute(o, vars)
		if err != nil {
			return err
		}
		// Labels that are no map would be lost below.
		if err := manifest.Validate([]manifest.Object{o}); err != nil {
			return err
		}
		labelOwner(o, kustomizeGroup, u.key)
		spec.CommonMetadata.apply(o)
		objects[i] = o
	}
	u.objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return !e.heedMarks(o) })
	return nil
}

// heedMarks says in Argo CD's terms what an object asks of Flux, and reports
// whether Flux would apply it.
func (e *expansion) heedMarks(o manifest.Object) bool {
	const options = "argocd.argoproj.io/sync-options"
	if isMarked(o, "reconcile", "disabled") || isMarked(o, "ssa", "Ignore") {
		e.in.Warnf("%s: %s is left out, as it is marked for Flux not to apply it", o.Source, o)
		return false
	}
	if isMarked(o, "ssa", "IfNotPresent") {
		e.in.Warnf("%s: %s is marked IfNotPresent, but Argo CD will also update it; list it in the Application's ignoreDifferences", o.Source, o)
	}
	if isMarked(o, "prune", "disabled") {
		for _, option := range []string{"Prune=", "Delete="} {
			if given := annotation(o, options); !strings.Contains(given, option) {
				annotate(o, options, strings.TrimPrefix(given+","+option+"false", ","))
			}
		}
	}
	return true
}

// build runs Kustomize on a directory of a source, and decrypts the result.
func (e *expansion) build(ctx context.Context, source artifact, dir string, spec kustomizationSpec) ([]manifest.Object, error) {
	e.in.Step("kustomize build " + source.label + dir)
	tree := newOverlay(source.tree)
	if err := e.prepare(tree, dir, spec); err != nil {
		return nil, fmt.Errorf("%s%w", source.label, err)
	}
	objects, err := kustomize.BuildAsFlux(ctx, e.in.At(repo.New(tree), dir))
	if err != nil {
		return nil, fmt.Errorf("%s%w", source.label, err)
	}
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool {
		return o.Group() == "kustomize.config.k8s.io" && o.Kind() == kindKustomization
	})
	for i, o := range objects {
		o.Source = source.label + o.Source
		objects[i], err = spec.Decryption.object(e.in, o)
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}
