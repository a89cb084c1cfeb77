package schema

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

func checkService(c checker, s *corev1.ServiceSpec) {
	oneOf(c, "type", s.Type, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	oneOf(c, "sessionAffinity", s.SessionAffinity, "None", "ClientIP")
	oneOf(c, "externalTrafficPolicy", s.ExternalTrafficPolicy, "Cluster", "Local")
	oneOf(c, "internalTrafficPolicy", ptr.Deref(s.InternalTrafficPolicy, ""), "Cluster", "Local")
	oneOf(c, "ipFamilyPolicy", ptr.Deref(s.IPFamilyPolicy, ""), "SingleStack", "PreferDualStack", "RequireDualStack")
	for i, family := range s.IPFamilies {
		oneOf(c.item("ipFamilies", i), "", family, "IPv4", "IPv6")
	}
	checkLabels(c, "selector", s.Selector)
	if s.ClusterIP != corev1.ClusterIPNone {
		c.format("clusterIP", s.ClusterIP, isIP)
	}
	for i, ip := range s.ExternalIPs {
		c.item("externalIPs", i).requireFormat("", ip, isIP)
	}
	for i, block := range s.LoadBalancerSourceRanges {
		c.item("loadBalancerSourceRanges", i).requireFormat("", strings.TrimSpace(block), isCIDR)
	}
	checkServicePorts(c, s.Ports)
	if s.Type != "" || !c.partial {
		checkServiceType(c, s, cmp.Or(s.Type, corev1.ServiceTypeClusterIP))
	}
}

func checkServicePorts(c checker, ports []corev1.ServicePort) {
	type key struct {
		port     int32
		protocol corev1.Protocol
	}
	names, numbers, nodePorts := seen[string]{}, seen[key]{}, seen[key]{}
	for i, p := range ports {
		at, protocol := c.item("ports", i), cmp.Or(p.Protocol, corev1.ProtocolTCP)
		at.requireFor(p.Name != "" || len(ports) == 1, "name", "where there are several ports")
		at.format("name", p.Name, validation.IsDNS1123Label)
		names.unique(at, "name", p.Name)
		checkPortNumber(at, "port", p.Port)
		numbers.unique(at, "port", key{p.Port, protocol})
		checkProtocol(at, p.Protocol)
		if p.TargetPort.IntVal != 0 || p.TargetPort.StrVal != "" {
			checkPort(at, "targetPort", p.TargetPort)
		}
		if p.NodePort != 0 {
			// Each cluster chooses its own range of node ports.
			checkPortNumber(at, "nodePort", p.NodePort)
			nodePorts.unique(at, "nodePort", key{p.NodePort, protocol})
		}
	}
}

// checkServiceType checks the fields that only some types of Service need or allow.
func checkServiceType(c checker, s *corev1.ServiceSpec, kind corev1.ServiceType) {
	hasNodePorts := kind == corev1.ServiceTypeNodePort || kind == corev1.ServiceTypeLoadBalancer
	if kind == corev1.ServiceTypeExternalName {
		c.requireFormat("externalName", strings.TrimSuffix(s.ExternalName, "."), validation.IsDNS1123Subdomain)
		c.refuse(s.ClusterIP != "", "clusterIP", "is not allowed for the type ExternalName")
	} else {
		c.requireFor(len(s.Ports) > 0 || isHeadless(s), "ports", "unless the Service is headless")
		c.refuse(hasNodePorts && isHeadless(s), "clusterIP", "must not be None for the types NodePort and LoadBalancer")
	}
	for i, p := range s.Ports {
		at := c.item("ports", i)
		at.refuse(kind == corev1.ServiceTypeClusterIP && p.NodePort != 0, "nodePort", "is not allowed for the type ClusterIP")
	}
	isExternal := hasNodePorts || len(s.ExternalIPs) > 0
	const onlyExternal = "is allowed only for the types NodePort and LoadBalancer, or with externalIPs"
	c.refuseIfWhole(!isExternal && s.ExternalTrafficPolicy != "", "externalTrafficPolicy", onlyExternal)
	if kind != corev1.ServiceTypeLoadBalancer {
		const message = "is allowed only for the type LoadBalancer"
		c.refuse(len(s.LoadBalancerSourceRanges) > 0, "loadBalancerSourceRanges", message)
		c.refuse(s.LoadBalancerClass != nil, "loadBalancerClass", message)
		c.refuse(s.AllocateLoadBalancerNodePorts != nil, "allocateLoadBalancerNodePorts", message)
	}
}

func isHeadless(s *corev1.ServiceSpec) bool { return s.ClusterIP == corev1.ClusterIPNone }

func isIP(text string) []string {
	if netutils.ParseIPSloppy(text) == nil {
		return []string{"must be an IP address"}
	}
	return nil
}

func isCIDR(text string) []string {
	if _, _, err := netutils.ParseCIDRSloppy(text); err != nil {
		return []string{"must be a range of addresses, such as 10.0.0.0/8"}
	}
	return nil
}
