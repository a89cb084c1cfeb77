package schema

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func checkAffinity(c checker, affinity *corev1.Affinity) {
	if affinity == nil {
		return
	}
	if a := affinity.NodeAffinity; a != nil {
		checkNodeSelector(c.at("nodeAffinity").at(requiredTerms), a.RequiredDuringSchedulingIgnoredDuringExecution)
		for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			at := c.at("nodeAffinity").item(preferredTerms, i)
			between(at, "weight", &term.Weight, 1, 100)
			checkNodeTerm(at.at("preference"), term.Preference)
		}
	}
	if a := affinity.PodAffinity; a != nil {
		at := c.at("podAffinity")
		checkPodTerms(at, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		at := c.at("podAntiAffinity")
		checkPodTerms(at, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func checkNodeSelector(c checker, selector *corev1.NodeSelector) {
	if selector == nil {
		return
	}
	c.require(len(selector.NodeSelectorTerms) > 0, "nodeSelectorTerms")
	for i, term := range selector.NodeSelectorTerms {
		checkNodeTerm(c.item("nodeSelectorTerms", i), term)
	}
}

func checkNodeTerm(c checker, term corev1.NodeSelectorTerm) {
	for i, e := range term.MatchExpressions {
		at := c.item("matchExpressions", i)
		at.requireFormat("key", e.Key, content.IsLabelKey)
		requireOneOf(at, "operator", e.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
		switch e.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			at.requireFor(len(e.Values) > 0, "values", "when the operator is In or NotIn")
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			at.refuse(len(e.Values) > 0, "values", "must be empty when the operator is Exists or DoesNotExist")
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			at.refuse(len(e.Values) != 1, "values", "must have one item when the operator is Gt or Lt")
		}
	}
}

func checkPodTerms(c checker, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	for i, term := range required {
		checkPodTerm(c.item(requiredTerms, i), term)
	}
	for i, term := range preferred {
		at := c.item(preferredTerms, i)
		between(at, "weight", &term.Weight, 1, 100)
		checkPodTerm(at.at("podAffinityTerm"), term.PodAffinityTerm)
	}
}

func checkPodTerm(c checker, term corev1.PodAffinityTerm) {
	c.requireFormat("topologyKey", term.TopologyKey, content.IsLabelKey)
	checkSelector(c, "labelSelector", term.LabelSelector)
	checkSelector(c, "namespaceSelector", term.NamespaceSelector)
}
