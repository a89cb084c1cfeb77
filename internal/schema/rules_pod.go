package schema

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

func checkPod(c checker, pod *corev1.PodSpec) {
	oneOf(c, "restartPolicy", pod.RestartPolicy, "Always", "OnFailure", "Never")
	checkPodSpec(c, pod, nil)
}

// checkPodSpec leaves restartPolicy to its caller. Claims names the volumes that a StatefulSet adds.
func checkPodSpec(c checker, pod *corev1.PodSpec, claims []string) {
	volumes := checkVolumes(c, pod.Volumes, claims)
	c.require(len(pod.Containers) > 0, "containers")
	names, hostPorts := seen[string]{}, seen[hostPort]{}
	for i := range pod.Containers {
		at, container := c.item("containers", i), &pod.Containers[i]
		names.unique(at, "name", container.Name)
		checkContainer(at, container, volumes)
		checkHostPorts(at, container.Ports, pod.HostNetwork, hostPorts)
	}
	for i := range pod.InitContainers {
		at, container := c.item("initContainers", i), &pod.InitContainers[i]
		names.unique(at, "name", container.Name)
		checkContainer(at, container, volumes)
		checkInitContainer(at, container)
	}
	c.format("serviceAccountName", pod.ServiceAccountName, validation.IsDNS1123Subdomain)
	c.format("priorityClassName", pod.PriorityClassName, validation.IsDNS1123Subdomain)
	c.format("hostname", pod.Hostname, validation.IsDNS1123Label)
	c.format("subdomain", pod.Subdomain, validation.IsDNS1123Label)
	if name := pod.RuntimeClassName; name != nil {
		c.refuse(len(validation.IsDNS1123Subdomain(*name)) > 0, "runtimeClassName", "must be a lower-case DNS name, or be left out")
	}
	between(c, "activeDeadlineSeconds", pod.ActiveDeadlineSeconds, 1, math.MaxInt32)
	oneOf(c, "dnsPolicy", pod.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	if pod.DNSPolicy == corev1.DNSNone {
		c.requireFor(pod.DNSConfig != nil && len(pod.DNSConfig.Nameservers) > 0, "dnsConfig.nameservers", "when dnsPolicy is None")
	}
	for i, alias := range pod.HostAliases {
		c.item("hostAliases", i).requireFormat("ip", alias.IP, isIP)
	}
	checkPodSecurity(c.at("securityContext"), pod.SecurityContext)
	checkScheduling(c, pod)
}

func checkInitContainer(c checker, container *corev1.Container) {
	if ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
		return
	}
	const message = "is allowed in an init container only with restartPolicy: Always"
	c.refuseIfWhole(container.Lifecycle != nil, "lifecycle", message)
	c.refuseIfWhole(container.LivenessProbe != nil, "livenessProbe", message)
	c.refuseIfWhole(container.ReadinessProbe != nil, "readinessProbe", message)
	c.refuseIfWhole(container.StartupProbe != nil, "startupProbe", message)
}

func checkPodSecurity(c checker, s *corev1.PodSecurityContext) {
	if s == nil {
		return
	}
	between(c, "runAsUser", s.RunAsUser, 0, math.MaxInt32)
	between(c, "runAsGroup", s.RunAsGroup, 0, math.MaxInt32)
	between(c, "fsGroup", s.FSGroup, 0, math.MaxInt32)
	oneOf(c, "fsGroupChangePolicy", ptr.Deref(s.FSGroupChangePolicy, ""), "Always", "OnRootMismatch")
	checkSeccomp(c.at("seccompProfile"), s.SeccompProfile)
}

func checkContainerSecurity(c checker, s *corev1.SecurityContext) {
	if s == nil {
		return
	}
	between(c, "runAsUser", s.RunAsUser, 0, math.MaxInt32)
	between(c, "runAsGroup", s.RunAsGroup, 0, math.MaxInt32)
	checkSeccomp(c.at("seccompProfile"), s.SeccompProfile)
	if !ptr.Deref(s.AllowPrivilegeEscalation, true) {
		c.refuse(ptr.Deref(s.Privileged, false), "allowPrivilegeEscalation", "must not be false in a privileged container")
		isAdmin := s.Capabilities != nil && slices.Contains(s.Capabilities.Add, "CAP_SYS_ADMIN")
		c.refuse(isAdmin, "allowPrivilegeEscalation", "must not be false in a container that adds CAP_SYS_ADMIN")
	}
}

func checkSeccomp(c checker, profile *corev1.SeccompProfile) {
	if profile == nil {
		return
	}
	requireOneOf(c, "type", profile.Type, "RuntimeDefault", "Localhost", "Unconfined")
	if profile.Type == corev1.SeccompProfileTypeLocalhost {
		c.requireFor(profile.LocalhostProfile != nil, "localhostProfile", "for the type Localhost")
	}
}

func checkScheduling(c checker, pod *corev1.PodSpec) {
	checkLabels(c, "nodeSelector", pod.NodeSelector)
	for i, toleration := range pod.Tolerations {
		checkToleration(c.item("tolerations", i), toleration)
	}
	checkAffinity(c.at("affinity"), pod.Affinity)
	constraints := seen[[2]string]{}
	for i, spread := range pod.TopologySpreadConstraints {
		at := c.item("topologySpreadConstraints", i)
		at.refuse(spread.MaxSkew < 0 || spread.MaxSkew == 0 && !c.partial, "maxSkew", "must be at least 1")
		at.require(spread.TopologyKey != "", "topologyKey")
		requireOneOf(at, "whenUnsatisfiable", spread.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway")
		constraints.unique(at, "", [2]string{spread.TopologyKey, string(spread.WhenUnsatisfiable)})
		checkSelector(at, "labelSelector", spread.LabelSelector)
	}
}

func checkToleration(c checker, t corev1.Toleration) {
	c.format("key", t.Key, content.IsLabelKey)
	operators := []string{"Equal", "Exists"}
	if c.minor >= 35 {
		operators = append(operators, "Lt", "Gt") // A feature gate turns these on.
	}
	oneOf(c, "operator", t.Operator, operators...)
	oneOf(c, "effect", t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	c.refuse(t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute, "effect", "must be NoExecute with tolerationSeconds")
	switch t.Operator {
	case corev1.TolerationOpExists:
		c.refuse(t.Value != "", "value", "must be empty when the operator is Exists")
	case corev1.TolerationOpEqual, "":
		c.refuse(t.Key == "", "operator", "must be Exists when there is no key")
		c.format("value", t.Value, content.IsLabelValue)
	}
}
