package schema

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func checkEnv(c checker, container *corev1.Container) {
	isName := validation.IsRelaxedEnvVarName
	if c.minor < 32 {
		isName = validation.IsEnvVarName
	}
	for i, variable := range container.Env {
		at := c.item("env", i)
		at.requireFormat("name", variable.Name, isName)
		if variable.ValueFrom != nil {
			at.refuse(variable.Value != "", "valueFrom", "is not allowed together with value")
			checkValueFrom(at.at("valueFrom"), variable.ValueFrom)
		}
	}
	for i, source := range container.EnvFrom {
		at := c.item("envFrom", i)
		at.format("prefix", source.Prefix, isName)
		at.exactlyOne(countSet(source), "configMapRef and secretRef")
		if source.ConfigMapRef != nil {
			at.requireFormat("configMapRef.name", source.ConfigMapRef.Name, isNameOrPrefix)
		}
		if source.SecretRef != nil {
			at.requireFormat("secretRef.name", source.SecretRef.Name, isNameOrPrefix)
		}
	}
}

// isNameOrPrefix allows a final dash, as the API server does in envFrom.
func isNameOrPrefix(name string) []string {
	if strings.HasSuffix(name, "-") {
		name += "a"
	}
	return validation.IsDNS1123Subdomain(name)
}

func checkValueFrom(c checker, from *corev1.EnvVarSource) {
	c.exactlyOne(countSet(*from), "fieldRef, resourceFieldRef, configMapKeyRef and secretKeyRef")
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.requireFormat("configMapKeyRef.name", ref.Name, validation.IsDNS1123Subdomain)
		c.requireFormat("configMapKeyRef.key", ref.Key, validation.IsConfigMapKey)
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.requireFormat("secretKeyRef.name", ref.Name, validation.IsDNS1123Subdomain)
		c.requireFormat("secretKeyRef.key", ref.Key, validation.IsConfigMapKey)
	}
	if ref := from.ResourceFieldRef; ref != nil {
		c.require(ref.Resource != "", "resourceFieldRef.resource")
		isKnown := ref.Resource == "" || strings.HasPrefix(ref.Resource, "limits.") || strings.HasPrefix(ref.Resource, "requests.")
		c.refuse(!isKnown, "resourceFieldRef.resource", "must name a limit or a request, such as limits.cpu")
	}
	if ref := from.FieldRef; ref != nil && !isOneLabelOrAnnotation(ref.FieldPath) && ref.FieldPath != "spec.host" {
		// The API server reads spec.host as spec.nodeName.
		requireOneOf(c, "fieldRef.fieldPath", ref.FieldPath, "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName",
			"spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
			"metadata.labels['KEY']", "metadata.annotations['KEY']")
	}
}

func isOneLabelOrAnnotation(path string) bool {
	isMap := strings.HasPrefix(path, "metadata.labels['") || strings.HasPrefix(path, "metadata.annotations['")
	return isMap && strings.HasSuffix(path, "']")
}
