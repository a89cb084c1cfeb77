package schema

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

func checkIngress(top checker, ingress *networkingv1.Ingress) {
	c, spec := top.at("spec"), &ingress.Spec
	c.requireFor(len(spec.Rules) > 0 || spec.DefaultBackend != nil, "rules", "unless there is a defaultBackend")
	if class := spec.IngressClassName; class != nil {
		c.refuse(len(validation.IsDNS1123Subdomain(*class)) > 0, "ingressClassName", "must be a lower-case DNS name, or be left out")
	}
	if spec.DefaultBackend != nil {
		checkBackend(c.at("defaultBackend"), spec.DefaultBackend)
	}
	for i, tls := range spec.TLS {
		at := c.item("tls", i)
		at.format("secretName", tls.SecretName, validation.IsDNS1123Subdomain)
		for j, host := range tls.Hosts {
			at.item("hosts", j).requireFormat("", host, isHost)
		}
	}
	for i, rule := range spec.Rules {
		at := c.item("rules", i)
		at.format("host", rule.Host, isHost)
		at.refuse(netutils.ParseIPSloppy(rule.Host) != nil, "host", "must be a DNS name, not an IP address")
		if rule.HTTP == nil {
			continue
		}
		at.require(len(rule.HTTP.Paths) > 0, "http.paths")
		for j, path := range rule.HTTP.Paths {
			checkIngressPath(at.item("http.paths", j), path)
		}
	}
}

func isHost(host string) []string {
	if strings.Contains(host, "*") {
		return validation.IsWildcardDNS1123Subdomain(host)
	}
	return validation.IsDNS1123Subdomain(host)
}

func checkIngressPath(c checker, p networkingv1.HTTPIngressPath) {
	kind := ptr.Deref(p.PathType, "")
	requireOneOf(c, "pathType", kind, "Exact", "Prefix", "ImplementationSpecific")
	isPlain := kind == networkingv1.PathTypeExact || kind == networkingv1.PathTypePrefix
	c.refuse((isPlain || p.Path != "") && !strings.HasPrefix(p.Path, "/"), "path", "must start with /")
	if isPlain {
		has := func(part string) bool { return strings.Contains(p.Path+"/", part) }
		isOdd := strings.Contains(p.Path, "//") || slices.ContainsFunc([]string{"/./", "/../", "%2f", "%2F"}, has)
		c.refuse(isOdd, "path", `must have no "//", "%2f", "." or ".." for the types Exact and Prefix`)
	}
	checkBackend(c.at("backend"), &p.Backend)
}

func checkBackend(c checker, backend *networkingv1.IngressBackend) {
	c.exactlyOne(countSet(*backend), "service and resource")
	service := backend.Service
	if service == nil {
		return
	}
	c.requireFormat("service.name", service.Name, serviceNameRule(c.minor))
	port := c.at("service.port")
	port.refuse(service.Port.Name != "" && service.Port.Number != 0, "", "must have only one of name and number")
	port.require(service.Port.Name != "" || service.Port.Number != 0, "")
	port.format("name", service.Port.Name, validation.IsValidPortName)
	if service.Port.Number != 0 {
		checkPortNumber(port, "number", service.Port.Number)
	}
}

func checkIngressClass(c checker, class *networkingv1.IngressClassSpec) {
	c.require(class.Controller != "", "controller")
	isValid := class.Controller == "" || len(validation.IsDomainPrefixedPath(field.NewPath("controller"), class.Controller)) == 0
	c.refuse(!isValid, "controller", "must be a domain and a path, such as example.org/ingress")
}

func checkNetworkPolicy(c checker, policy *networkingv1.NetworkPolicySpec) {
	checkSelector(c, "podSelector", &policy.PodSelector)
	for i, kind := range policy.PolicyTypes {
		requireOneOf(c.item("policyTypes", i), "", kind, "Ingress", "Egress")
	}
	for i, rule := range policy.Ingress {
		checkPolicyPorts(c.item("ingress", i), rule.Ports)
		checkPeers(c.item("ingress", i), "from", rule.From)
	}
	for i, rule := range policy.Egress {
		checkPolicyPorts(c.item("egress", i), rule.Ports)
		checkPeers(c.item("egress", i), "to", rule.To)
	}
}

func checkPolicyPorts(c checker, ports []networkingv1.NetworkPolicyPort) {
	for i, p := range ports {
		at := c.item("ports", i)
		checkProtocol(at, ptr.Deref(p.Protocol, ""))
		if p.Port != nil {
			checkPort(at, "port", *p.Port)
		}
		if p.EndPort != nil {
			isRange := p.Port != nil && p.Port.Type == intstr.Int && p.Port.IntVal <= *p.EndPort
			at.refuse(!isRange, "endPort", "needs a port that is a number, and must not be below it")
			checkPortNumber(at, "endPort", *p.EndPort)
		}
	}
}

func checkPeers(c checker, name string, peers []networkingv1.NetworkPolicyPeer) {
	for i, peer := range peers {
		at := c.item(name, i)
		at.refuse(countSet(peer) == 0, "", "needs podSelector, namespaceSelector or ipBlock")
		checkSelector(at, "podSelector", peer.PodSelector)
		checkSelector(at, "namespaceSelector", peer.NamespaceSelector)
		if peer.IPBlock != nil {
			at.refuse(countSet(peer) > 1, "ipBlock", "is not allowed together with a selector")
			checkIPBlock(at.at("ipBlock"), peer.IPBlock)
		}
	}
}

func checkIPBlock(c checker, block *networkingv1.IPBlock) {
	c.requireFormat("cidr", block.CIDR, isCIDR)
	_, whole, err := netutils.ParseCIDRSloppy(block.CIDR)
	if err != nil {
		return
	}
	wholeBits, _ := whole.Mask.Size()
	for i, except := range block.Except {
		isInside := false
		if _, part, err := netutils.ParseCIDRSloppy(except); err == nil {
			bits, _ := part.Mask.Size()
			isInside = whole.Contains(part.IP) && bits > wholeBits
		}
		c.item("except", i).refuse(!isInside, "", "must be a smaller range of addresses inside cidr")
	}
}
