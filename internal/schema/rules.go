package schema

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The API server's own rules for built-in kinds are in no library. These are the
// ones that manifests break most often.

func checkMetadata(o manifest.Object) (problems []Problem) {
	var metadata metav1.ObjectMeta
	if manifest.Decode(o.Data["metadata"], &metadata) != nil {
		return nil // Decoding has reported it.
	}
	isValid := names.IsDNS1123Subdomain
	switch kind := o.Group() + "/" + o.Kind(); {
	case kind == "/Namespace" || kind == "/Service":
		isValid = names.IsDNS1123Label
	case o.Group() == "rbac.authorization.k8s.io", o.Group() == "certificates.k8s.io", kind == "networking.k8s.io/IPAddress", kind == "policy/PodDisruptionBudget":
		isValid = func(string) []string { return nil }
	}
	if reasons := isValid(metadata.Name); metadata.Name != "" && len(reasons) > 0 {
		problems = append(problems, Problem{"metadata.name", reasons[0]})
	}
	top := field.NewPath("metadata")
	for _, err := range append(metavalidation.ValidateLabels(metadata.Labels, top.Child("labels")), validation.ValidateAnnotations(metadata.Annotations, top.Child("annotations"))...) {
		problems = append(problems, Problem{err.Field, err.ErrorBody()})
	}
	return problems
}

var podSpecs = map[string]string{
	"/Pod": "spec", "apps/Deployment": "spec.template.spec", "apps/StatefulSet": "spec.template.spec", "apps/DaemonSet": "spec.template.spec",
	"apps/ReplicaSet": "spec.template.spec", "batch/Job": "spec.template.spec", "batch/CronJob": "spec.jobTemplate.spec.template.spec",
}

func checkRules(o manifest.Object) (problems []Problem) {
	refuse := func(when bool, field, message string) {
		if when {
			problems = append(problems, Problem{field, message})
		}
	}
	kind := o.Group() + "/" + o.Kind()
	if kind == "/Service" {
		ports := manifest.Items(o.Data, "spec", "ports")
		for i, port := range ports {
			number, _ := strconv.Atoi(fmt.Sprint(manifest.Get(port, "port")))
			refuse(len(names.IsValidPortNum(number)) > 0, fmt.Sprintf("spec.ports[%d].port", i), "must be from 1 to 65535")
			refuse(len(ports) > 1 && manifest.Text(port, "name") == "", fmt.Sprintf("spec.ports[%d].name", i), "is required where there are several ports")
		}
	}
	at, hasPods := podSpecs[kind]
	if !hasPods {
		return problems
	}
	pod := manifest.Get(o.Data, strings.Split(at, ".")...)
	refuse(len(manifest.Items(pod, "containers")) == 0, at+".containers", "is required")
	volumes := map[string]bool{}
	for _, v := range manifest.Items(pod, "volumes") {
		volumes[manifest.Text(v, "name")] = true
	}
	for _, claim := range manifest.Items(o.Data, "spec", "volumeClaimTemplates") {
		volumes[manifest.Text(claim, "metadata", "name")] = true
	}
	for _, list := range []string{"containers", "initContainers"} {
		for i, c := range manifest.Items(pod, list) {
			at := fmt.Sprintf("%s.%s[%d]", at, list, i)
			refuse(len(names.IsDNS1123Label(manifest.Text(c, "name"))) > 0, at+".name", "must be a lower-case DNS label")
			refuse(manifest.Text(c, "image") == "", at+".image", "is required")
			for j, mount := range manifest.Items(c, "volumeMounts") {
				refuse(!volumes[manifest.Text(mount, "name")], fmt.Sprintf("%s.volumeMounts[%d].name", at, j), "names no volume")
			}
		}
	}
	if o.Group() == "batch" {
		policy := manifest.Text(pod, "restartPolicy")
		refuse(policy != "Never" && policy != "OnFailure", at+".restartPolicy", "must be Never or OnFailure")
	}
	if o.Text("apiVersion") == "apps/v1" {
		var spec struct {
			Selector *metav1.LabelSelector
			Template struct{ Metadata struct{ Labels labels.Set } }
		}
		_ = manifest.Decode(o.Data["spec"], &spec) // It has been decoded strictly.
		selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
		refuse(err != nil || !selector.Matches(spec.Template.Metadata.Labels), "spec.selector", "must match the template's labels")
	}
	return problems
}
