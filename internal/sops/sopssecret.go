package sops

import (
	"bytes"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// isSopsSecret reports whether a document is for an operator in the cluster to decrypt.
func isSopsSecret(doc *yaml.Node) bool {
	var head struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
	}
	return doc.Decode(&head) == nil && manifest.IsSopsSecret(head.APIVersion, head.Kind)
}

// onlySopsSecrets reports whether no other document of a YAML stream is encrypted.
func onlySopsSecrets(text []byte) bool {
	if !bytes.Contains(text, []byte("SopsSecret")) {
		return false
	}
	docs, err := manifest.Nodes(text)
	return err == nil && !slices.ContainsFunc(docs, func(doc *yaml.Node) bool {
		return !isSopsSecret(doc) && takeMetadata(doc.Content[0])["mac"] != ""
	})
}

func cloneNode(n *yaml.Node) *yaml.Node {
	clone := *n
	clone.Content = nil
	for _, child := range n.Content {
		clone.Content = append(clone.Content, cloneNode(child))
	}
	return &clone
}
