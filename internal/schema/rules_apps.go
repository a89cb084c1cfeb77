package schema

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

func checkDeployment(c checker, d *appsv1.DeploymentSpec) {
	checkTemplate(c, d.Selector, &d.Template)
	checkPodSpec(c.at("template.spec"), &d.Template.Spec, nil)
	atLeast(c, "replicas", d.Replicas, 0)
	atLeast(c, "minReadySeconds", &d.MinReadySeconds, 0)
	atLeast(c, "revisionHistoryLimit", d.RevisionHistoryLimit, 0)
	if d.ProgressDeadlineSeconds != nil || !c.partial {
		deadline := ptr.Deref(d.ProgressDeadlineSeconds, 600)
		c.refuse(deadline <= d.MinReadySeconds, "progressDeadlineSeconds", "must be above minReadySeconds")
	}
	oneOf(c, "strategy.type", d.Strategy.Type, "RollingUpdate", "Recreate")
	if update := d.Strategy.RollingUpdate; update != nil {
		at := c.at("strategy.rollingUpdate")
		at.refuse(d.Strategy.Type == appsv1.RecreateDeploymentStrategyType, "", "is not allowed when the type is Recreate")
		checkCountOrPercent(at, "maxUnavailable", update.MaxUnavailable, true)
		checkCountOrPercent(at, "maxSurge", update.MaxSurge, false)
		at.refuse(isZero(update.MaxUnavailable) && isZero(update.MaxSurge), "maxUnavailable", "must not be 0 when maxSurge is 0")
	}
}

func checkReplicaSet(c checker, r *appsv1.ReplicaSetSpec) {
	checkTemplate(c, r.Selector, &r.Template)
	checkPodSpec(c.at("template.spec"), &r.Template.Spec, nil)
	atLeast(c, "replicas", r.Replicas, 0)
}

func checkDaemonSet(c checker, d *appsv1.DaemonSetSpec) {
	checkTemplate(c, d.Selector, &d.Template)
	checkPodSpec(c.at("template.spec"), &d.Template.Spec, nil)
	atLeast(c, "minReadySeconds", &d.MinReadySeconds, 0)
	oneOf(c, "updateStrategy.type", d.UpdateStrategy.Type, "RollingUpdate", "OnDelete")
	update := d.UpdateStrategy.RollingUpdate
	if update == nil || d.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return
	}
	at := c.at("updateStrategy.rollingUpdate")
	checkCountOrPercent(at, "maxUnavailable", update.MaxUnavailable, true)
	checkCountOrPercent(at, "maxSurge", update.MaxSurge, true)
	if update.MaxUnavailable != nil && update.MaxSurge != nil || !c.partial {
		// By default, maxUnavailable is 1 and maxSurge is 0.
		noSurge := update.MaxSurge == nil || isZero(update.MaxSurge)
		at.refuse(isZero(update.MaxUnavailable) == noSurge, "", "must have exactly one of maxUnavailable and maxSurge at 0")
	}
}

func checkStatefulSet(c checker, s *appsv1.StatefulSetSpec) {
	checkTemplate(c, s.Selector, &s.Template)
	atLeast(c, "replicas", s.Replicas, 0)
	atLeast(c, "minReadySeconds", &s.MinReadySeconds, 0)
	oneOf(c, "podManagementPolicy", s.PodManagementPolicy, "OrderedReady", "Parallel")
	oneOf(c, "updateStrategy.type", s.UpdateStrategy.Type, "RollingUpdate", "OnDelete")
	if update := s.UpdateStrategy.RollingUpdate; update != nil {
		at := c.at("updateStrategy.rollingUpdate")
		at.refuse(s.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType, "", "is not allowed when the type is OnDelete")
		atLeast(at, "partition", update.Partition, 0)
	}
	if policy := s.PersistentVolumeClaimRetentionPolicy; policy != nil && c.minor >= 27 {
		oneOf(c, "persistentVolumeClaimRetentionPolicy.whenDeleted", policy.WhenDeleted, "Retain", "Delete")
		oneOf(c, "persistentVolumeClaimRetentionPolicy.whenScaled", policy.WhenScaled, "Retain", "Delete")
	}
	if c.minor >= 33 {
		c.format("serviceName", s.ServiceName, validation.IsDNS1123Label)
	}
	if c.minor < 34 {
		return // An older API server accepts any pod and any claim here, and only the controller fails.
	}
	var claims []string
	for i := range s.VolumeClaimTemplates {
		claim := &s.VolumeClaimTemplates[i]
		claims = append(claims, claim.Name)
		checkClaim(c.item("volumeClaimTemplates", i).at("spec"), &claim.Spec)
	}
	pod := s.Template.Spec
	pod.Hostname, pod.Subdomain = "", "" // The controller sets both.
	checkPodSpec(c.at("template.spec"), &pod, claims)
}

// checkTemplate checks what the kinds that keep pods running have in common.
func checkTemplate(c checker, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	checkLabelsAndAnnotations(c.at("template.metadata"), template)
	oneOf(c, "template.spec.restartPolicy", template.Spec.RestartPolicy, "Always")
	c.refuse(template.Spec.ActiveDeadlineSeconds != nil, "template.spec.activeDeadlineSeconds", "is allowed only in a Pod or a Job")
	c.require(selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0, "selector")
	checkSelector(c, "selector", selector)
	if parsed, err := metav1.LabelSelectorAsSelector(selector); selector != nil && err == nil {
		c.refuseIfWhole(!parsed.Matches(labels.Set(template.Labels)), "selector", "must match the template's labels")
	}
}

// checkCountOrPercent checks a number of pods or a percentage, unless it is nil.
func checkCountOrPercent(c checker, name string, amount *intstr.IntOrString, atMostAll bool) {
	switch {
	case amount == nil:
	case amount.Type == intstr.Int:
		atLeast(c, name, &amount.IntVal, 0)
	case len(validation.IsValidPercent(amount.StrVal)) > 0:
		c.add(name, "must be a number with no quotes, or a percentage", BadValue)
	default:
		percent, _ := strconv.Atoi(strings.TrimSuffix(amount.StrVal, "%"))
		c.refuse(atMostAll && percent > 100, name, "must not be above 100%")
	}
}

func isZero(amount *intstr.IntOrString) bool {
	return amount != nil && strings.Trim(amount.String(), "0%") == ""
}
