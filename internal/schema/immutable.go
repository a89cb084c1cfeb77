package schema

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/slipway/slipway/internal/manifest"
)

// Immutable returns the sorted fields whose change the API server refuses, when after is applied to an
// object that was made from before. Each field is a constant path, which holds no key or value of the object.
//
// A field whose old value the cluster chose is not listed, as the new value may be the same. Nor is a
// binding's roleRef, because Argo CD replaces the binding. An object that does not decode has no such fields.
func Immutable(before, after manifest.Object) []string {
	if kindOf(before) != kindOf(after) {
		return nil
	}
	was := decodeBuiltIn(before)
	is := decodeBuiltIn(after)
	if was == nil || is == nil {
		return nil
	}
	var c changes
	c.compareObjects(was, is)
	if set, ok := was.(*appsv1.StatefulSet); ok {
		c.compareUpdateStrategies(set.Spec.UpdateStrategy, manifest.Fields(after.Data, "spec", "updateStrategy"))
	}
	slices.Sort(c)
	return slices.Compact(c)
}

// decodeBuiltIn returns nil unless the object is of a built-in kind, and its values have the right types.
func decodeBuiltIn(o manifest.Object) runtime.Object {
	typed, err := builtIn().New(kindOf(o))
	if err != nil || !isDecoded(decodeSafely(manifest.Fields(withoutNulls(o.Data)), typed)) {
		return nil
	}
	return typed
}

// changes collects the fields whose change is refused.
type changes []string

func (c *changes) addIf(refused bool, field string) {
	if refused {
		*c = append(*c, field)
	}
}

// compare adds a field if its values differ. As in the API server, 1Gi equals 1024Mi, and an empty list equals none.
func compare[T any](c *changes, field string, was, is T) {
	c.addIf(!equality.Semantic.DeepEqual(was, is), field)
}

// compareFields compares each field of a struct, under its name in JSON.
func compareFields[T any](c *changes, parent string, was, is T) {
	old, now := reflect.ValueOf(was), reflect.ValueOf(is)
	for i := range old.NumField() {
		name, _, _ := strings.Cut(old.Type().Field(i).Tag.Get("json"), ",")
		compare(c, below(parent, name), old.Field(i).Interface(), now.Field(i).Interface())
	}
}

// compareObjects takes two objects of the same type, and may change both.
func (c *changes) compareObjects(before, after runtime.Object) {
	switch is := after.(type) {
	case *appsv1.Deployment:
		compare(c, "spec.selector", before.(*appsv1.Deployment).Spec.Selector, is.Spec.Selector)
	case *appsv1.DaemonSet:
		compare(c, "spec.selector", before.(*appsv1.DaemonSet).Spec.Selector, is.Spec.Selector)
	case *appsv1.ReplicaSet:
		compare(c, "spec.selector", before.(*appsv1.ReplicaSet).Spec.Selector, is.Spec.Selector)
	case *appsv1.StatefulSet:
		c.compareStatefulSets(&before.(*appsv1.StatefulSet).Spec, &is.Spec)
	case *batchv1.Job:
		c.compareJobs(&before.(*batchv1.Job).Spec, &is.Spec)
	case *corev1.Pod:
		c.comparePods(&before.(*corev1.Pod).Spec, &is.Spec)
	case *corev1.Service:
		c.compareServices(&before.(*corev1.Service).Spec, &is.Spec)
	case *corev1.ConfigMap:
		c.compareConfigMaps(before.(*corev1.ConfigMap), is)
	case *corev1.Secret:
		c.compareSecrets(before.(*corev1.Secret), is)
	case *corev1.PersistentVolumeClaim:
		c.compareClaims(&before.(*corev1.PersistentVolumeClaim).Spec, &is.Spec)
	case *corev1.PersistentVolume:
		c.compareVolumes(&before.(*corev1.PersistentVolume).Spec, &is.Spec)
	case *storagev1.StorageClass:
		c.compareStorageClasses(before.(*storagev1.StorageClass), is)
	case *storagev1.CSIDriver:
		c.compareDrivers(&before.(*storagev1.CSIDriver).Spec, &is.Spec)
	case *storagev1.VolumeAttributesClass:
		was := before.(*storagev1.VolumeAttributesClass)
		compare(c, "driverName", was.DriverName, is.DriverName)
		compare(c, "parameters", was.Parameters, is.Parameters)
	case *corev1.ResourceQuota:
		compare(c, "spec.scopes", sets.New(before.(*corev1.ResourceQuota).Spec.Scopes...), sets.New(is.Spec.Scopes...))
	case *discoveryv1.EndpointSlice:
		compare(c, "addressType", before.(*discoveryv1.EndpointSlice).AddressType, is.AddressType)
	case *networkingv1.IngressClass:
		compare(c, "spec.controller", before.(*networkingv1.IngressClass).Spec.Controller, is.Spec.Controller)
	case *nodev1.RuntimeClass:
		compare(c, "handler", before.(*nodev1.RuntimeClass).Handler, is.Handler)
	case *schedulingv1.PriorityClass:
		was := before.(*schedulingv1.PriorityClass)
		compare(c, "value", was.Value, is.Value)
		compareOr(c, "preemptionPolicy", was.PreemptionPolicy, is.PreemptionPolicy, corev1.PreemptLowerPriority)
	case *apiextensionsv1.CustomResourceDefinition:
		c.compareCRDs(&before.(*apiextensionsv1.CustomResourceDefinition).Spec, &is.Spec)
	}
}

// compareOr is compare for a field with a default.
func compareOr[T any](c *changes, field string, was, is *T, fallback T) {
	compare(c, field, ptr.Deref(was, fallback), ptr.Deref(is, fallback))
}

func (c *changes) compareCRDs(was, is *apiextensionsv1.CustomResourceDefinitionSpec) {
	compare(c, "spec.scope", was.Scope, is.Scope)
	compare(c, "spec.names.kind", was.Names.Kind, is.Names.Kind)
	// The cluster remembers the version in which it stored objects, and that version must stay.
	for _, old := range was.Versions {
		isSame := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == old.Name }
		c.addIf(old.Storage && !slices.ContainsFunc(is.Versions, isSame), "spec.versions")
	}
}

func (c *changes) compareServices(was, is *corev1.ServiceSpec) {
	if was.Type == corev1.ServiceTypeExternalName || is.Type == corev1.ServiceTypeExternalName {
		return
	}
	hasNodePorts := is.Type == corev1.ServiceTypeNodePort || is.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case is.ClusterIP == "":
		// The Service keeps its address, or stays headless, which a type with node ports does not allow.
		c.addIf(isHeadless(was) && hasNodePorts, "spec.clusterIP")
	case was.ClusterIP == "":
		c.addIf(isHeadless(is), "spec.clusterIP")
	default:
		compare(c, "spec.clusterIP", was.ClusterIP, is.ClusterIP)
	}
	if was.Type == corev1.ServiceTypeLoadBalancer && is.Type == was.Type {
		compare(c, "spec.loadBalancerClass", was.LoadBalancerClass, is.LoadBalancerClass)
		if was.HealthCheckNodePort != 0 && is.HealthCheckNodePort != 0 {
			compare(c, "spec.healthCheckNodePort", was.HealthCheckNodePort, is.HealthCheckNodePort)
		}
	}
}
