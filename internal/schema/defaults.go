package schema

import (
	"cmp"
	"maps"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// The API server fills in defaults before it compares a pod with its earlier form, so writing out a default is no change.

func setValue[T comparable](field *T, fallback T) { *field = cmp.Or(*field, fallback) }

func setPointer[T any](field **T, fallback T) {
	if *field == nil {
		*field = &fallback
	}
}

func setPodDefaults(pod *corev1.PodSpec) {
	setValue(&pod.DNSPolicy, corev1.DNSClusterFirst)
	setValue(&pod.RestartPolicy, corev1.RestartPolicyAlways)
	setValue(&pod.SchedulerName, corev1.DefaultSchedulerName)
	setPointer(&pod.SecurityContext, corev1.PodSecurityContext{})
	setPointer(&pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	setValue(&pod.ServiceAccountName, pod.DeprecatedServiceAccount)
	pod.DeprecatedServiceAccount = ""
	for _, container := range containersOf(pod) {
		setContainerDefaults(container)
	}
	for i := range pod.Volumes {
		setVolumeDefaults(&pod.Volumes[i].VolumeSource)
	}
}

// setDefaultsOfRealPod fills in what a Pod gets, and a template does not.
func setDefaultsOfRealPod(pod *corev1.PodSpec) {
	setValue(&pod.ServiceAccountName, "default")
	setPointer(&pod.EnableServiceLinks, true)
	for _, container := range containersOf(pod) {
		requests := corev1.ResourceList{}
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		container.Resources.Requests = requests
	}
}

func containersOf(pod *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func setContainerDefaults(c *corev1.Container) {
	setValue(&c.ImagePullPolicy, defaultPullPolicy(c.Image))
	setValue(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	setValue(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		setValue(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil {
			setFieldRefDefaults(variable.ValueFrom.FieldRef)
		}
	}
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			setProbeDefaults(probe)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil {
			setHTTPDefaults(hook.HTTPGet)
		}
	}
}

func defaultPullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !hasTag && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func setProbeDefaults(probe *corev1.Probe) {
	setValue(&probe.TimeoutSeconds, 1)
	setValue(&probe.PeriodSeconds, 10)
	setValue(&probe.SuccessThreshold, 1)
	setValue(&probe.FailureThreshold, 3)
	setHTTPDefaults(probe.HTTPGet)
	if probe.GRPC != nil {
		setPointer(&probe.GRPC.Service, "")
	}
}

func setHTTPDefaults(get *corev1.HTTPGetAction) {
	if get != nil {
		setValue(&get.Path, "/")
		setValue(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func setFieldRefDefaults(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		setValue(&ref.APIVersion, "v1")
	}
}

func setVolumeDefaults(v *corev1.VolumeSource) {
	const mode = 0o644
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case countSet(*v) == 0:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.ConfigMap != nil:
		setPointer(&v.ConfigMap.DefaultMode, mode)
	case v.Secret != nil:
		setPointer(&v.Secret.DefaultMode, mode)
	case v.HostPath != nil:
		setPointer(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		setPointer(&v.Ephemeral.VolumeClaimTemplate.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case v.DownwardAPI != nil:
		setPointer(&v.DownwardAPI.DefaultMode, mode)
		files = v.DownwardAPI.Items
	case v.Projected != nil:
		setPointer(&v.Projected.DefaultMode, mode)
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				setPointer(&source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
			if source.DownwardAPI != nil {
				files = append(files, source.DownwardAPI.Items...)
			}
		}
	}
	for _, file := range files {
		setFieldRefDefaults(file.FieldRef)
	}
}

func setFailurePolicyDefaults(policy *batchv1.PodFailurePolicy) {
	if policy == nil {
		return
	}
	for _, rule := range policy.Rules {
		for i := range rule.OnPodConditions {
			setValue(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}
