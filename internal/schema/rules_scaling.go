package schema

import (
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"
)

func checkAutoscalerV1(c checker, a *autoscalingv1.HorizontalPodAutoscalerSpec) {
	checkScaleTarget(c.at("scaleTargetRef"), autoscalingv2.CrossVersionObjectReference(a.ScaleTargetRef))
	checkReplicaRange(c, a.MinReplicas, a.MaxReplicas)
	atLeast(c, "targetCPUUtilizationPercentage", a.TargetCPUUtilizationPercentage, 1)
}

func checkAutoscaler(c checker, a *autoscalingv2.HorizontalPodAutoscalerSpec) {
	checkScaleTarget(c.at("scaleTargetRef"), a.ScaleTargetRef)
	checkReplicaRange(c, a.MinReplicas, a.MaxReplicas)
	for i, metric := range a.Metrics {
		checkMetric(c.item("metrics", i), metric)
	}
	if a.Behavior != nil {
		checkScalingRules(c.at("behavior.scaleUp"), a.Behavior.ScaleUp)
		checkScalingRules(c.at("behavior.scaleDown"), a.Behavior.ScaleDown)
	}
}

func checkScaleTarget(c checker, target autoscalingv2.CrossVersionObjectReference) {
	c.require(target.Kind != "", "kind")
	c.require(target.Name != "", "name")
	if c.minor >= 34 && target.Kind != "ReplicationController" {
		c.refuseIfWhole(!strings.Contains(target.APIVersion, "/"), "apiVersion", "must have a group and a version, such as apps/v1")
	}
}

func checkReplicaRange(c checker, least *int32, most int32) {
	if c.minor >= 37 {
		atLeast(c, "minReplicas", least, 0) // A feature gate allows 0, and is known to be off by default only up to 1.36.
	} else {
		atLeast(c, "minReplicas", least, 1)
	}
	c.require(most != 0, "maxReplicas")
	c.refuse(most != 0 && most < ptr.Deref(least, 1), "maxReplicas", "must not be below minReplicas")
}

func checkMetric(c checker, m autoscalingv2.MetricSpec) {
	requireOneOf(c, "type", m.Type, "Resource", "ContainerResource", "Pods", "Object", "External")
	c.refuse(countSet(m) > 1, "", "must have only the source that its type names")
	source := func(kind autoscalingv2.MetricSourceType, name string, given bool) bool {
		c.requireFor(given || m.Type != kind, name, "for this type of metric")
		return given
	}
	if source(autoscalingv2.ResourceMetricSourceType, "resource", m.Resource != nil) {
		c.require(m.Resource.Name != "", "resource.name")
		checkResourceTarget(c.at("resource.target"), m.Resource.Target)
	}
	if source(autoscalingv2.ContainerResourceMetricSourceType, "containerResource", m.ContainerResource != nil) {
		c.require(m.ContainerResource.Container != "", "containerResource.container")
		checkResourceTarget(c.at("containerResource.target"), m.ContainerResource.Target)
	}
	if source(autoscalingv2.PodsMetricSourceType, "pods", m.Pods != nil) {
		checkNamedMetric(c.at("pods"), m.Pods.Metric, m.Pods.Target)
		c.require(m.Pods.Target.AverageValue != nil, "pods.target.averageValue")
	}
	if source(autoscalingv2.ObjectMetricSourceType, "object", m.Object != nil) {
		checkNamedMetric(c.at("object"), m.Object.Metric, m.Object.Target)
	}
	if source(autoscalingv2.ExternalMetricSourceType, "external", m.External != nil) {
		checkNamedMetric(c.at("external"), m.External.Metric, m.External.Target)
	}
}

func checkResourceTarget(c checker, target autoscalingv2.MetricTarget) {
	checkTarget(c, target)
	target.Value = nil
	c.exactlyOne(countSet(target), "averageUtilization and averageValue")
}

func checkNamedMetric(c checker, metric autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget) {
	c.require(metric.Name != "", "metric.name")
	checkTarget(c.at("target"), target)
	c.requireFor(target.Value != nil || target.AverageValue != nil, "target.averageValue", "unless there is a value")
}

func checkTarget(c checker, target autoscalingv2.MetricTarget) {
	requireOneOf(c, "type", target.Type, "Utilization", "Value", "AverageValue")
	atLeast(c, "averageUtilization", target.AverageUtilization, 1)
	c.refuse(target.Value != nil && target.Value.Sign() <= 0, "value", "must be above zero")
	c.refuse(target.AverageValue != nil && target.AverageValue.Sign() <= 0, "averageValue", "must be above zero")
}

func checkScalingRules(c checker, rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	between(c, "stabilizationWindowSeconds", rules.StabilizationWindowSeconds, 0, 3600)
	oneOf(c, "selectPolicy", ptr.Deref(rules.SelectPolicy, ""), "Max", "Min", "Disabled")
	for i, policy := range rules.Policies {
		at := c.item("policies", i)
		requireOneOf(at, "type", policy.Type, "Pods", "Percent")
		atLeast(at, "value", &policy.Value, 1)
		between(at, "periodSeconds", &policy.PeriodSeconds, 1, 1800)
	}
}

func checkDisruptionBudget(c checker, b *policyv1.PodDisruptionBudgetSpec) {
	c.refuse(b.MinAvailable != nil && b.MaxUnavailable != nil, "maxUnavailable", "is not allowed together with minAvailable")
	checkCountOrPercent(c, "minAvailable", b.MinAvailable, true)
	checkCountOrPercent(c, "maxUnavailable", b.MaxUnavailable, true)
	checkSelector(c, "selector", b.Selector)
	oneOf(c, "unhealthyPodEvictionPolicy", ptr.Deref(b.UnhealthyPodEvictionPolicy, ""), "IfHealthyBudget", "AlwaysAllow")
}

func checkPriorityClass(c checker, class *schedulingv1.PriorityClass) {
	oneOf(c, "preemptionPolicy", ptr.Deref(class.PreemptionPolicy, ""), "PreemptLowerPriority", "Never")
	if class.Name != "system-node-critical" && class.Name != "system-cluster-critical" {
		c.refuse(strings.HasPrefix(class.Name, "system-"), "metadata.name", "must not start with system-")
		c.refuse(class.Value > 1_000_000_000, "value", "must be at most 1000000000")
	}
}
