package manifest

import "strings"

// IsSopsSecret reports whether objects of this type are decrypted in the cluster,
// by an operator that needs them as SOPS wrote them. Several operators call
// their kind SopsSecret, and one also has GlobalSopsSecret.
func IsSopsSecret(apiVersion, kind string) bool {
	return strings.HasSuffix(kind, "SopsSecret") && !strings.HasPrefix(apiVersion, "ENC[")
}

// NeedsDecryption reports whether SOPS has encrypted an object that no operator decrypts.
func (o Object) NeedsDecryption() bool {
	return Get(o.Data, "sops", "mac") != nil && !IsSopsSecret(o.Text("apiVersion"), o.Text("kind"))
}
