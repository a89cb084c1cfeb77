package schema

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/slipway/slipway/internal/manifest"
)

func (c *changes) compareStatefulSets(was, is *appsv1.StatefulSetSpec) {
	for _, s := range []*appsv1.StatefulSetSpec{was, is} {
		setValue(&s.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		for i := range s.VolumeClaimTemplates {
			claim := &s.VolumeClaimTemplates[i]
			claim.TypeMeta = metav1.TypeMeta{} // The API server ignores a template's apiVersion and kind.
			setPointer(&claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
			setValue(&claim.Status.Phase, corev1.ClaimPending)
		}
	}
	compare(c, "spec.selector", was.Selector, is.Selector)
	compare(c, "spec.serviceName", was.ServiceName, is.ServiceName)
	compare(c, "spec.podManagementPolicy", was.PodManagementPolicy, is.PodManagementPolicy)
	compare(c, "spec.volumeClaimTemplates", was.VolumeClaimTemplates, is.VolumeClaimTemplates)
}

// compareUpdateStrategies takes the new strategy as it is written. A StatefulSet that named no type got a rollingUpdate
// by default. Applying leaves that in place unless it is set to null, and the type OnDelete does not allow it.
func (c *changes) compareUpdateStrategies(was appsv1.StatefulSetUpdateStrategy, is manifest.Map) {
	_, mentioned := is["rollingUpdate"]
	hadDefault := was.Type == "" && was.RollingUpdate == nil
	c.addIf(hadDefault && !mentioned && manifest.Text(is, "type") == "OnDelete", "spec.updateStrategy.type")
}

func (c *changes) compareJobs(was, is *batchv1.JobSpec) {
	for _, job := range []*batchv1.JobSpec{was, is} {
		setPodDefaults(&job.Template.Spec)
		setFailurePolicyDefaults(job.PodFailurePolicy)
	}
	if ptr.Deref(was.Suspend, false) {
		// While a Job has not started, where its pods will run may still change.
		for _, template := range []*corev1.PodTemplateSpec{&was.Template, &is.Template} {
			template.Labels, template.Annotations = nil, nil
			clearPlacement(&template.Spec)
			template.Spec.Tolerations, template.Spec.SchedulingGates = nil, nil
		}
	}
	compare(c, "spec.template", was.Template, is.Template)
	compare(c, "spec.selector", was.Selector, is.Selector)
	compareOr(c, "spec.completionMode", was.CompletionMode, is.CompletionMode, batchv1.NonIndexedCompletion)
	compare(c, "spec.podFailurePolicy", was.PodFailurePolicy, is.PodFailurePolicy)
	compare(c, "spec.successPolicy", was.SuccessPolicy, is.SuccessPolicy)
	compare(c, "spec.backoffLimitPerIndex", was.BackoffLimitPerIndex, is.BackoffLimitPerIndex)
	compare(c, "spec.managedBy", was.ManagedBy, is.ManagedBy)
	c.compareCompletions(was, is)
}

// compareCompletions follows an odd default: completions becomes 1 only while parallelism is unset too.
func (c *changes) compareCompletions(was, is *batchv1.JobSpec) {
	old, now := was.Completions, is.Completions
	if old == nil && was.Parallelism == nil {
		old = new(int32(1))
		now = cmp.Or(now, old) // Applying leaves alone what neither manifest sets.
	}
	if now == nil && was.Parallelism != nil && is.Parallelism == nil {
		now = new(int32(1))
	}
	isIndexed := ptr.Deref(is.CompletionMode, "") == batchv1.IndexedCompletion
	if isIndexed && ptr.Equal(now, new(ptr.Deref(is.Parallelism, 1))) {
		return // An Indexed Job may change completions together with parallelism.
	}
	compare(c, "spec.completions", old, now)
}

func clearPlacement(pod *corev1.PodSpec) {
	pod.NodeSelector = nil
	setPointer(&pod.Affinity, corev1.Affinity{})
	pod.Affinity.NodeAffinity = nil
}

func (c *changes) comparePods(was, is *corev1.PodSpec) {
	undoAllowedChanges(was, is)
	for _, pod := range []*corev1.PodSpec{was, is} {
		setPodDefaults(pod)
		setDefaultsOfRealPod(pod)
	}
	compareFields(c, "spec", *was, *is)
}

// undoAllowedChanges takes out each change that a Pod allows, so that any difference that is left is refused.
func undoAllowedChanges(was, is *corev1.PodSpec) {
	for i := range min(len(was.Containers), len(is.Containers)) {
		is.Containers[i].Image = was.Containers[i].Image
	}
	for i := range min(len(was.InitContainers), len(is.InitContainers)) {
		is.InitContainers[i].Image = was.InitContainers[i].Image
	}
	if deadline := is.ActiveDeadlineSeconds; deadline != nil && *deadline <= ptr.Deref(was.ActiveDeadlineSeconds, *deadline) {
		is.ActiveDeadlineSeconds = was.ActiveDeadlineSeconds
	}
	isRemoved := func(old corev1.Toleration) bool {
		return !slices.ContainsFunc(is.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&old) })
	}
	if !slices.ContainsFunc(was.Tolerations, isRemoved) {
		is.Tolerations = was.Tolerations
	}
	isAdded := func(gate corev1.PodSchedulingGate) bool { return !slices.Contains(was.SchedulingGates, gate) }
	if !slices.ContainsFunc(is.SchedulingGates, isAdded) {
		is.SchedulingGates = was.SchedulingGates
	}
	if len(was.SchedulingGates) > 0 {
		clearPlacement(was)
		clearPlacement(is)
	}
	// The scheduler and the admission plugins choose these.
	setValue(&was.NodeName, is.NodeName)
	was.Priority = cmp.Or(was.Priority, is.Priority)
	was.PreemptionPolicy = cmp.Or(was.PreemptionPolicy, is.PreemptionPolicy)
}
