package clusterapi

import (
	"errors"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// unscoped are the only kinds to which clusterctl gives no namespace. Argo CD
// takes it off any other that has none in the cluster.
var unscoped = []string{
	"CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
	"RuntimeClass", "StorageClass", "ValidatingWebhookConfiguration", "VolumeAttachment",
}

const caAnnotation = "cert-manager.io/inject-ca-from"

// retarget moves an object, and the references that clusterctl knows, to a namespace.
func retarget(o manifest.Object, namespace string) error {
	former := o.Namespace()
	if o.Kind() == "Namespace" {
		put(o.Data, namespace, "metadata", "name")
	} else if !slices.Contains(unscoped, o.Kind()) {
		put(o.Data, namespace, "metadata", "namespace")
	}
	moveService := func(v manifest.Value, path ...string) {
		if service, ok := manifest.Get(v, path...).(manifest.Map); ok {
			service["namespace"] = namespace
		}
	}
	switch o.Kind() {
	case "RoleBinding", "ClusterRoleBinding":
		for _, subject := range manifest.Items(o.Data, "subjects") {
			if manifest.Text(subject, "namespace") != "" {
				put(subject, namespace, "namespace")
			}
		}
	case "Certificate":
		names := manifest.Items(o.Data, "spec", "dnsNames")
		for i, item := range names {
			if name, ok := item.(string); ok {
				names[i] = strings.Replace(name, "."+former+".", "."+namespace+".", 1)
			}
		}
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		for _, webhook := range manifest.Items(o.Data, "webhooks") {
			moveService(webhook, "clientConfig", "service")
		}
		return moveAuthority(o, namespace)
	case "CustomResourceDefinition":
		moveService(o.Data, "spec", "conversion", "webhook", "clientConfig", "service")
		moveService(o.Data, "spec", "conversion", "webhookClientConfig", "service")
		return moveAuthority(o, namespace)
	}
	return nil
}

func moveAuthority(o manifest.Object, namespace string) error {
	from, ok := manifest.Get(o.Data, "metadata", "annotations", caAnnotation).(string)
	if !ok {
		return nil
	}
	if strings.Count(from, "/") != 1 {
		return errors.New("the annotation " + caAnnotation + " must be namespace/name")
	}
	put(o.Data, namespace+from[strings.IndexByte(from, '/'):], "metadata", "annotations", caAnnotation)
	return nil
}

const coreGroup = "cluster.x-k8s.io"

func isCluster(o manifest.Object) bool { return o.Group() == coreGroup && o.Kind() == "Cluster" }

// put sets a string, making the maps that lead to it. Anything else in the way
// stays, for the output check to report.
func put(v manifest.Value, s string, path ...string) {
	m, ok := v.(manifest.Map)
	if !ok {
		return
	}
	if len(path) == 1 {
		m[path[0]] = s
		return
	}
	if m[path[0]] == nil {
		m[path[0]] = manifest.Map{}
	}
	put(m[path[0]], s, path[1:]...)
}
