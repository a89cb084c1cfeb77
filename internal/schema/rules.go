package schema

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// checkRules applies the API server's rules for the values of a built-in kind. Those rules are in no
// library, so the files named rules_*.go restate the ones that manifests break most often. A wrong
// refusal blocks a merge: add a rule only with cases in testdata/apiserver, which a real server judges.
func checkRules(c checker, typed runtime.Object) {
	spec := c.at("spec")
	switch o := typed.(type) {
	case *corev1.Pod:
		checkPod(spec, &o.Spec)
	case *appsv1.Deployment:
		checkDeployment(spec, &o.Spec)
	case *appsv1.ReplicaSet:
		checkReplicaSet(spec, &o.Spec)
	case *appsv1.DaemonSet:
		checkDaemonSet(spec, &o.Spec)
	case *appsv1.StatefulSet:
		checkStatefulSet(spec, &o.Spec)
	case *batchv1.Job:
		checkJob(c, o)
	case *batchv1.CronJob:
		checkCronJob(c, o)
	case *corev1.Service:
		checkService(spec, &o.Spec)
	case *networkingv1.Ingress:
		checkIngress(c, o)
	case *networkingv1.IngressClass:
		checkIngressClass(spec, &o.Spec)
	case *networkingv1.NetworkPolicy:
		checkNetworkPolicy(spec, &o.Spec)
	case *corev1.ConfigMap:
		checkConfigMap(c, o)
	case *corev1.Secret:
		checkSecret(c, o)
	case *corev1.PersistentVolumeClaim:
		checkClaim(spec, &o.Spec)
	case *corev1.PersistentVolume:
		checkPersistentVolume(spec, &o.Spec)
	case *storagev1.StorageClass:
		checkStorageClass(c, o)
	case *autoscalingv1.HorizontalPodAutoscaler:
		checkAutoscalerV1(spec, &o.Spec)
	case *autoscalingv2.HorizontalPodAutoscaler:
		checkAutoscaler(spec, &o.Spec)
	case *policyv1.PodDisruptionBudget:
		checkDisruptionBudget(spec, &o.Spec)
	case *schedulingv1.PriorityClass:
		checkPriorityClass(c, o)
	case *corev1.ResourceQuota:
		checkQuantities(spec.at("hard"), o.Spec.Hard)
	case *rbacv1.Role:
		checkPolicyRules(c, o.Rules, true)
	case *rbacv1.ClusterRole:
		checkPolicyRules(c, o.Rules, false)
	case *rbacv1.RoleBinding:
		checkBinding(c, o.RoleRef, o.Subjects, true)
	case *rbacv1.ClusterRoleBinding:
		checkBinding(c, o.RoleRef, o.Subjects, false)
	case *admissionv1.ValidatingWebhookConfiguration:
		checkValidatingWebhooks(c, o.Webhooks)
	case *admissionv1.MutatingWebhookConfiguration:
		checkMutatingWebhooks(c, o.Webhooks)
	case *apiextensionsv1.CustomResourceDefinition:
		checkCRD(c, o)
	}
}
