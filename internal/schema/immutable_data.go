package schema

import (
	"bytes"
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func (c *changes) compareConfigMaps(was, is *corev1.ConfigMap) {
	if ptr.Deref(was.Immutable, false) {
		compare(c, "immutable", was.Immutable, is.Immutable)
		compare(c, "data", was.Data, is.Data)
		compare(c, "binaryData", was.BinaryData, is.BinaryData)
		// An empty map is stored as none, and here the API server takes the two to differ.
		c.addIf(is.Data != nil && len(is.Data) == 0, "data")
		c.addIf(is.BinaryData != nil && len(is.BinaryData) == 0, "binaryData")
	}
}

func (c *changes) compareSecrets(was, is *corev1.Secret) {
	compare(c, "type", cmp.Or(was.Type, corev1.SecretTypeOpaque), cmp.Or(is.Type, corev1.SecretTypeOpaque))
	if !ptr.Deref(was.Immutable, false) {
		return
	}
	compare(c, "immutable", was.Immutable, is.Immutable)
	old, now := dataOf(was), dataOf(is)
	for key, value := range now {
		field := "data"
		if _, isText := is.StringData[key]; isText {
			field = "stringData"
		}
		oldValue, existed := old[key]
		c.addIf(!existed || !bytes.Equal(oldValue, value), field)
	}
	// A key that leaves stringData stays in the cluster's data, so only a key of data can be removed.
	for key := range was.Data {
		_, stays := now[key]
		c.addIf(!stays, "data")
	}
}
