package schema

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const tooMuchData = "must hold at most 1 MiB in all"

func checkConfigMap(c checker, m *corev1.ConfigMap) {
	checkKeys(c.at("data"), m.Data)
	checkKeys(c.at("binaryData"), m.BinaryData)
	for key := range m.BinaryData {
		_, repeated := m.Data[key]
		c.at("binaryData").refuse(repeated, key, "is also a key of data")
	}
	c.refuse(sizeOf(m.Data)+sizeOf(m.BinaryData) > corev1.MaxSecretSize, "data", tooMuchData)
}

func checkKeys[V string | []byte](c checker, data map[string]V) {
	for key := range data {
		c.refuse(key == "", "", "has an empty key")
		c.format(key, key, validation.IsConfigMapKey)
	}
}

func sizeOf[V string | []byte](data map[string]V) (size int) {
	for _, value := range data {
		size += len(value)
	}
	return size
}

// dataOf returns what the API server stores: a Secret's data, with its stringData laid over it.
func dataOf(s *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, s.Data)
	for key, value := range s.StringData {
		data[key] = []byte(value)
	}
	return data
}

func checkSecret(c checker, s *corev1.Secret) {
	checkKeys(c.at("data"), s.Data)
	checkKeys(c.at("stringData"), s.StringData)
	data, at := dataOf(s), c.at("data")
	at.refuse(sizeOf(data) > corev1.MaxSecretSize, "", tooMuchData)
	has := func(key string) bool {
		_, found := data[key]
		return found
	}
	const byType = "for this type of Secret"
	requireJSON := func(key string) {
		at.requireFor(has(key), key, byType)
		at.refuse(has(key) && json.Unmarshal(data[key], new(map[string]json.RawMessage)) != nil, key, "must be a JSON object")
	}
	switch s.Type {
	case corev1.SecretTypeTLS:
		at.requireFor(has(corev1.TLSCertKey), corev1.TLSCertKey, byType)
		at.requireFor(has(corev1.TLSPrivateKeyKey), corev1.TLSPrivateKeyKey, byType)
	case corev1.SecretTypeDockerConfigJson:
		requireJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeDockercfg:
		requireJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeBasicAuth:
		at.requireFor(has("username") || has("password"), "username", byType+", unless there is a password")
	case corev1.SecretTypeSSHAuth:
		at.requireFor(len(data[corev1.SSHAuthPrivateKey]) > 0, corev1.SSHAuthPrivateKey, byType)
	case corev1.SecretTypeServiceAccountToken:
		c.at("metadata.annotations").requireFor(s.Annotations[corev1.ServiceAccountNameKey] != "", corev1.ServiceAccountNameKey, byType)
	}
}
