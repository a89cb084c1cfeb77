package schema

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

func checkPolicyRules(c checker, rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := c.item("rules", i)
		at.require(len(rule.Verbs) > 0, "verbs")
		if len(rule.NonResourceURLs) == 0 {
			at.require(len(rule.APIGroups) > 0, "apiGroups")
			at.require(len(rule.Resources) > 0, "resources")
			continue
		}
		at.refuse(namespaced, "nonResourceURLs", "is allowed only in a ClusterRole")
		at.refuse(len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0, "nonResourceURLs", "needs a rule with no resources")
	}
}

func checkBinding(c checker, role rbacv1.RoleRef, subjects []rbacv1.Subject, namespaced bool) {
	oneOf(c, "roleRef.apiGroup", role.APIGroup, rbacv1.GroupName)
	c.requireFormat("roleRef.name", role.Name, content.IsPathSegmentName)
	if namespaced {
		requireOneOf(c, "roleRef.kind", role.Kind, "Role", "ClusterRole")
	} else {
		requireOneOf(c, "roleRef.kind", role.Kind, "ClusterRole")
	}
	for i, subject := range subjects {
		at := c.item("subjects", i)
		requireOneOf(at, "kind", subject.Kind, "ServiceAccount", "User", "Group")
		at.require(subject.Name != "", "name")
		if subject.Kind != rbacv1.ServiceAccountKind {
			oneOf(at, "apiGroup", subject.APIGroup, rbacv1.GroupName)
			continue
		}
		at.format("name", subject.Name, validation.IsDNS1123Subdomain)
		at.refuse(subject.APIGroup != "", "apiGroup", "must be empty for a ServiceAccount")
		at.requireFor(namespaced || subject.Namespace != "", "namespace", "for a ServiceAccount in a ClusterRoleBinding")
	}
}

func checkMutatingWebhooks(c checker, hooks []admissionv1.MutatingWebhook) {
	var common []admissionv1.ValidatingWebhook
	for i, h := range hooks {
		oneOf(c.item("webhooks", i), "reinvocationPolicy", ptr.Deref(h.ReinvocationPolicy, ""), "Never", "IfNeeded")
		common = append(common, admissionv1.ValidatingWebhook{
			Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, SideEffects: h.SideEffects,
			NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, TimeoutSeconds: h.TimeoutSeconds,
			AdmissionReviewVersions: h.AdmissionReviewVersions,
		})
	}
	checkValidatingWebhooks(c, common)
}

func checkValidatingWebhooks(c checker, hooks []admissionv1.ValidatingWebhook) {
	names := seen[string]{}
	for i, h := range hooks {
		at := c.item("webhooks", i)
		at.requireFormat("name", h.Name, validation.IsDNS1123Subdomain)
		at.refuse(h.Name != "" && strings.Count(h.Name, ".") < 2, "name", "must have at least three parts, such as check.example.org")
		names.unique(at, "name", h.Name)
		at.at("clientConfig").exactlyOne(countSet(h.ClientConfig), "url and service")
		if url := h.ClientConfig.URL; url != nil {
			at.refuse(!strings.HasPrefix(strings.ToLower(*url), "https:"), "clientConfig.url", "must use https")
		}
		at.require(len(h.AdmissionReviewVersions) > 0, "admissionReviewVersions")
		requireOneOf(at, "sideEffects", ptr.Deref(h.SideEffects, ""), "None", "NoneOnDryRun")
		oneOf(at, "failurePolicy", ptr.Deref(h.FailurePolicy, ""), "Fail", "Ignore")
		between(at, "timeoutSeconds", h.TimeoutSeconds, 1, 30)
		checkSelector(at, "namespaceSelector", h.NamespaceSelector)
		checkSelector(at, "objectSelector", h.ObjectSelector)
		for j, rule := range h.Rules {
			for k, operation := range rule.Operations {
				oneOf(at.item("rules", j).item("operations", k), "", operation, "CREATE", "UPDATE", "DELETE", "CONNECT", "*")
			}
		}
	}
}
