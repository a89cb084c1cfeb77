package schema

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

func checkContainer(c checker, container *corev1.Container, volumes seen[string]) {
	// Even a patch needs the name, by which containers are merged.
	c.refuse(container.Name == "" && c.partial, "name", "is required")
	c.requireFormat("name", container.Name, validation.IsDNS1123Label)
	c.require(container.Image != "", "image")
	oneOf(c, "imagePullPolicy", container.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	oneOf(c, "terminationMessagePolicy", container.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	names := seen[string]{}
	for i, port := range container.Ports {
		at := c.item("ports", i)
		at.format("name", port.Name, validation.IsValidPortName)
		names.unique(at, "name", port.Name)
		checkPortNumber(at, "containerPort", port.ContainerPort)
		between(at, "hostPort", &port.HostPort, 0, 65535)
		checkProtocol(at, port.Protocol)
	}
	checkEnv(c, container)
	checkMounts(c, container, volumes)
	checkResources(c.at("resources"), container.Resources)
	checkProbe(c.at("readinessProbe"), container.ReadinessProbe, true)
	checkProbe(c.at("livenessProbe"), container.LivenessProbe, false)
	checkProbe(c.at("startupProbe"), container.StartupProbe, false)
	if hooks := container.Lifecycle; hooks != nil {
		checkHook(c.at("lifecycle.postStart"), hooks.PostStart)
		checkHook(c.at("lifecycle.preStop"), hooks.PreStop)
	}
	checkContainerSecurity(c.at("securityContext"), container.SecurityContext)
}

func checkProtocol(c checker, protocol corev1.Protocol) {
	oneOf(c, "protocol", protocol, "TCP", "UDP", "SCTP")
}

// checkPortNumber checks a required port.
func checkPortNumber(c checker, name string, port int32) {
	if port != 0 || !c.partial {
		between(c, name, &port, 1, 65535)
	}
}

// checkPort checks a required port that may be a name.
func checkPort(c checker, name string, port intstr.IntOrString) {
	switch {
	case port.Type == intstr.Int:
		checkPortNumber(c, name, port.IntVal)
	case port.StrVal != "" && strings.Trim(port.StrVal, "0123456789") == "":
		c.add(name, "is a number in quotes, which is taken for a port's name; remove the quotes", BadValue)
	default:
		c.requireFormat(name, port.StrVal, validation.IsValidPortName)
	}
}

// hostPort is what two containers of a pod cannot share.
type hostPort struct {
	ip       string
	port     int32
	protocol corev1.Protocol
}

func checkHostPorts(c checker, ports []corev1.ContainerPort, hostNetwork bool, taken seen[hostPort]) {
	for i, p := range ports {
		if p.HostPort != 0 {
			at := c.item("ports", i)
			taken.unique(at, "hostPort", hostPort{p.HostIP, p.HostPort, cmp.Or(p.Protocol, corev1.ProtocolTCP)})
			at.refuse(hostNetwork && p.HostPort != p.ContainerPort, "hostPort", "must equal containerPort with hostNetwork")
		}
	}
}

func checkResources(c checker, r corev1.ResourceRequirements) {
	checkContainerQuantities(c.at("limits"), r.Limits)
	checkContainerQuantities(c.at("requests"), r.Requests)
	for name, request := range r.Requests {
		at := c.at("requests").at(string(name))
		limit, limited := r.Limits[name]
		// The API server rounds both up to thousandths before it compares them.
		request.RoundUp(-3)
		limit.RoundUp(-3)
		isExtended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
		if isExtended || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			at.refuse(limited && request.Cmp(limit) != 0, "", "must equal the limit, as this resource cannot be overcommitted")
			c.at("limits").requireFor(limited, string(name), "as this resource cannot be overcommitted")
		} else {
			at.refuse(limited && request.Cmp(limit) > 0, "", "must not be above the limit")
		}
	}
}

func checkContainerQuantities(c checker, list corev1.ResourceList) {
	checkQuantities(c, list)
	for name := range list {
		isStandard := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
			strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		const message = "must be cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain"
		c.refuse(!isStandard && !strings.Contains(string(name), "/"), string(name), message)
	}
}

func checkQuantities(c checker, list corev1.ResourceList) {
	for name, quantity := range list {
		c.refuse(quantity.Sign() < 0, string(name), "must not be negative")
	}
}

func checkProbe(c checker, probe *corev1.Probe, isReadiness bool) {
	if probe == nil {
		return
	}
	c.exactlyOne(countSet(probe.ProbeHandler), "exec, httpGet, tcpSocket and grpc")
	checkActions(c, probe.Exec, probe.HTTPGet, probe.TCPSocket)
	if probe.GRPC != nil {
		checkPortNumber(c, "grpc.port", probe.GRPC.Port)
	}
	atLeast(c, "initialDelaySeconds", &probe.InitialDelaySeconds, 0)
	atLeast(c, "timeoutSeconds", &probe.TimeoutSeconds, 0)
	atLeast(c, "periodSeconds", &probe.PeriodSeconds, 0)
	atLeast(c, "successThreshold", &probe.SuccessThreshold, 0)
	atLeast(c, "failureThreshold", &probe.FailureThreshold, 0)
	c.refuse(!isReadiness && probe.SuccessThreshold > 1, "successThreshold", "must be 1, except in a readiness probe")
	hasGrace := probe.TerminationGracePeriodSeconds != nil
	c.refuse(isReadiness && hasGrace, "terminationGracePeriodSeconds", "is not allowed in a readiness probe")
}

func checkHook(c checker, hook *corev1.LifecycleHandler) {
	if hook != nil {
		c.exactlyOne(countSet(*hook), "exec, httpGet, tcpSocket and sleep")
		checkActions(c, hook.Exec, hook.HTTPGet, hook.TCPSocket)
	}
}

func checkActions(c checker, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
	if exec != nil {
		c.require(len(exec.Command) > 0, "exec.command")
	}
	if get != nil {
		checkPort(c, "httpGet.port", get.Port)
		oneOf(c, "httpGet.scheme", get.Scheme, "HTTP", "HTTPS")
		for i, header := range get.HTTPHeaders {
			c.item("httpGet.httpHeaders", i).requireFormat("name", header.Name, validation.IsHTTPHeaderName)
		}
	}
	if socket != nil {
		checkPort(c, "tcpSocket.port", socket.Port)
	}
}
