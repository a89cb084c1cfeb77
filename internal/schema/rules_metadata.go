package schema

import (
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func checkMetadata(c checker, kind kschema.GroupKind, metadata metav1.Object, namespaced bool) {
	c.format("name", metadata.GetName(), nameRule(kind, c.minor))
	if namespaced {
		c.format("namespace", metadata.GetNamespace(), validation.IsDNS1123Label)
	}
	checkLabelsAndAnnotations(c, metadata)
}

func nameRule(kind kschema.GroupKind, minor uint) func(string) []string {
	switch name := kind.Group + "/" + kind.Kind; {
	case name == "/Service":
		return serviceNameRule(minor)
	case name == "/Namespace", name == "apps/StatefulSet" && minor >= 27:
		return validation.IsDNS1123Label
	case kind.Group == "rbac.authorization.k8s.io", kind.Group == "certificates.k8s.io", name == "/Event",
		name == "networking.k8s.io/IPAddress", name == "policy/PodDisruptionBudget", name == "coordination.k8s.io/LeaseCandidate":
		return content.IsPathSegmentName
	}
	return validation.IsDNS1123Subdomain
}

// serviceNameRule allows a digit at the start only from Kubernetes 1.36.
func serviceNameRule(minor uint) func(string) []string {
	if minor < 36 {
		return validation.IsDNS1035Label
	}
	return validation.IsDNS1123Label
}

func checkLabelsAndAnnotations(c checker, metadata metav1.Object) {
	checkLabels(c, "labels", metadata.GetLabels())
	c.adopt(apivalidation.ValidateAnnotations(metadata.GetAnnotations(), field.NewPath("annotations")))
}

func checkLabels(c checker, name string, labels map[string]string) {
	for key, value := range labels {
		at := c.at(name).at(key)
		at.refuse(key == "", "", "has an empty key")
		at.format("", key, content.IsLabelKey)
		at.format("", value, content.IsLabelValue)
	}
}

// checkSelector checks a selector, unless it is nil.
func checkSelector(c checker, name string, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	checkLabels(c.at(name), "matchLabels", selector.MatchLabels)
	// Before 1.27, the values in an expression were not checked.
	options := metavalidation.LabelSelectorValidationOptions{AllowInvalidLabelValueInSelector: c.minor < 27}
	for i, e := range selector.MatchExpressions {
		c.at(name).adopt(metavalidation.ValidateLabelSelectorRequirement(e, options, field.NewPath("matchExpressions").Index(i)))
	}
}
