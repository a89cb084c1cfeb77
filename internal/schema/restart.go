package schema

import (
	"encoding/json"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/slipway/slipway/internal/manifest"
)

// rollingKinds replace their pods when their template changes.
var rollingKinds = []string{
	"apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "argoproj.io/Rollout", "apps.openshift.io/DeploymentConfig",
}

// Restarts reports whether a workload replaces its pods when after is applied in place of before.
// A null, an empty list or a default that is written out changes no pod.
func Restarts(before, after manifest.Object) bool {
	spec := after.Data["spec"]
	isIdle := manifest.Get(spec, "paused") == true || manifest.Get(spec, "replicas") == json.Number("0")
	isManual := manifest.Text(spec, "updateStrategy", "type") == "OnDelete"
	if !slices.Contains(rollingKinds, after.Group()+"/"+after.Kind()) || isIdle || isManual {
		return false
	}
	writtenBefore, writtenAfter := manifest.Get(before.Data, "spec", "template"), manifest.Get(spec, "template")
	was, is := decodePodTemplate(writtenBefore), decodePodTemplate(writtenAfter)
	if was == nil || is == nil {
		return !reflect.DeepEqual(writtenBefore, writtenAfter)
	}
	return !equality.Semantic.DeepEqual(was, is)
}

// decodePodTemplate returns a template with its defaults, or nil if a value has the wrong type.
func decodePodTemplate(template manifest.Value) *corev1.PodTemplateSpec {
	holder := manifest.Object{Data: manifest.Map{"apiVersion": "v1", "kind": "PodTemplate", "template": template}}
	decoded, ok := decodeBuiltIn(holder).(*corev1.PodTemplate)
	if !ok {
		return nil
	}
	setPodDefaults(&decoded.Template.Spec)
	return &decoded.Template
}
