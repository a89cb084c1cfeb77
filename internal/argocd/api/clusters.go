package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// cluster has no field for the cluster's login, so no login can reach an export.
type cluster struct {
	Name, Server, Project string
	Namespaces            []string
	Labels, Annotations   map[string]string
	Info                  struct {
		ServerVersion string
		APIVersions   []string
	}
}

func (c *Client) clusters(ctx context.Context) ([]cluster, error) {
	var list struct{ Items []cluster }
	if err := get(ctx, c, "/api/v1/clusters", nil, &list); err != nil {
		return nil, fmt.Errorf("%s: listing the clusters: %w", c.URL(), err)
	}
	for i := range list.Items {
		list.Items[i].Server = fetch.WithoutLogin(list.Items[i].Server)
	}
	slices.SortFunc(list.Items, func(a, b cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server)) })
	return list.Items, nil
}

func (c cluster) info() argocd.ClusterInfo {
	return argocd.ClusterInfo{
		Name: cmp.Or(c.Name, c.Server), Server: c.Server,
		KubeVersion: strings.TrimPrefix(c.Info.ServerVersion, "v"), APIVersions: slices.Sorted(slices.Values(c.Info.APIVersions)),
	}
}

// hasSecret is false for Argo CD's own cluster as the server lists it when no Secret describes that cluster.
func (c cluster) hasSecret() bool {
	isBare := len(c.Labels)+len(c.Annotations)+len(c.Namespaces) == 0 && c.Project == ""
	return c.Server != appset.LocalServer || c.Name != appset.LocalName || !isBare
}

// secret returns the cluster's Secret, and the annotations that were left out because they may hold a credential.
func (c cluster) secret(namespace string) (_ manifest.Object, leftOut []string) {
	annotations := manifest.Map{}
	for _, key := range slices.Sorted(maps.Keys(c.Annotations)) {
		switch value := c.Annotations[key]; {
		case slices.Contains(bookkeeping, key):
		case mayBeCredential(key, value):
			leftOut = append(leftOut, key)
		default:
			annotations[key] = value
		}
	}
	data := manifest.Map{"name": c.Name, "server": c.Server}
	if c.Project != "" {
		data["project"] = c.Project
	}
	if len(c.Namespaces) > 0 {
		data["namespaces"] = strings.Join(c.Namespaces, ",")
	}
	secret := newSecret("cluster", c.Name, namespace, data)
	maps.Copy(manifest.Fields(secret.Data, "metadata", "labels"), textMap(c.Labels))
	if len(annotations) > 0 {
		manifest.Fields(secret.Data, "metadata")["annotations"] = annotations
	}
	return secret, leftOut
}

// newSecret makes up the Secret's name, which the API does not tell.
func newSecret(secretType, title, namespace string, data manifest.Map) manifest.Object {
	const longestTitle = 200
	title = render.ValidAppName(title[:min(len(title), longestTitle)])
	name := fmt.Sprintf("%s-%s-%.4x", secretType, title, sha256.Sum256(manifest.AppendJSON(nil, data)))
	return manifest.Object{Data: manifest.Map{
		"apiVersion": "v1", "kind": "Secret", "stringData": data,
		"metadata": manifest.Map{"name": name, "namespace": namespace, "labels": manifest.Map{appset.SecretTypeLabel: secretType}},
	}}
}

// bookkeeping lists the annotations in which a tool keeps a copy of the whole Secret, or its own state.
var bookkeeping = []string{
	"kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5",
	"objectset.rio.cattle.io/applied", "banzaicloud.com/last-applied", "argocd.argoproj.io/refresh",
}

var (
	// credentialKey goes by a key's last word, since a key such as external_secrets_namespace holds no credential.
	credentialKey = regexp.MustCompile(`(?i)(?:passw(?:or)?d|passphrase|token|secret|credentials?|kubeconfig|webhook(?:[-_.]?url)?|` +
		`(?:api|access|secret|private|license|signing)[-_.]?key|connection[-_.]?string|[-_./](?:pat|pwd|dsn))$`)
	// credentialValue matches a private key, a URL with a login, a JWT, the tokens of GitHub, GitLab, Slack and Vault, and a copy of a Secret.
	credentialValue = regexp.MustCompile(`PRIVATE KEY|://[^/\s@]*:[^/\s@]+@|\beyJ[\w-]{8,}\.[\w-]{8,}|` +
		`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\.)[\w-]{16,}|(?i:"(?:bearerToken|keyData|password|config)\\?"\s*:)`)
)

func mayBeCredential(key, value string) bool {
	isFlag := value == "true" || value == "false" || value == ""
	return credentialKey.MatchString(key) && !isFlag || credentialValue.MatchString(value)
}
