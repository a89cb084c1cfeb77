package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/render"
)

// clusterList holds the clusters that one walk knows. It changes only between batches.
type clusterList struct {
	// secrets holds the cluster Secrets, and has keeps any from being added twice.
	secrets []*entry
	has     map[string]bool
	// live names the clusters that came from a running Argo CD, and copies maps the subjects of the folder's clusters to their entries.
	live   subjects
	copies map[string]*entry
	// replacements holds the rendered Secrets that took the place of the folder's.
	replacements []*entry
	// isUsed means that a generator has read the secrets, and isOutdated that one of them was replaced after that.
	isUsed, isOutdated bool

	infos []argocd.ClusterInfo
	// servers maps the name of each known cluster to its server.
	servers map[string]string
	// hasServer holds the server of each Secret.
	hasServer map[string]bool
}

// newClusterList starts with the given clusters, and with the replacements that an earlier walk found.
func newClusterList(g given, argoNamespace string, replacements []*entry) *clusterList {
	c := &clusterList{
		has: map[string]bool{}, hasServer: map[string]bool{}, copies: map[string]*entry{}, live: subjectsIn(g.live.clusters),
		infos:   slices.Concat(g.live.clusterInfos, g.folder.clusterInfos),
		servers: map[string]string{appset.LocalName: appset.LocalServer},
	}
	for _, info := range slices.Backward(c.infos) {
		c.servers[info.Name] = info.Server
	}
	strong := overlay(slices.Concat(g.clusters, clustersAmong(g.argoCD)), g.live.clusters)
	for i, secret := range overlay(strong, g.folder.clusters) {
		if cmp.Or(secret.Namespace(), argoNamespace) != argoNamespace {
			continue
		}
		e := plainEntries([]render.Manifest{render.Encode(secret)})[0]
		if i < len(strong) {
			c.addOnce(e, secret)
			continue
		}
		c.append(e, secret)
		for _, subject := range subjectsOf(secret) {
			c.copies[subject] = e
		}
	}
	for _, e := range replacements {
		c.addRendered(e, parse(e.actual), false)
	}
	return c
}

func clustersAmong(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !appset.IsCluster(o) })
}

// addRendered adds a Secret of an app or a root file, in place of the folder's copy.
func (c *clusterList) addRendered(e *entry, secret manifest.Object, isElsewhere bool) {
	var copies []*entry
	for _, subject := range subjectsOf(secret) {
		if found := c.copies[subject]; found != nil {
			copies = append(copies, found)
		}
	}
	if c.live.has(secret) || isElsewhere && len(copies) > 0 {
		return
	}
	if c.addOnce(e, secret) && len(copies) > 0 {
		c.secrets = slices.DeleteFunc(c.secrets, func(other *entry) bool { return slices.Contains(copies, other) })
		c.replacements = append(c.replacements, e)
		c.isOutdated = c.isOutdated || c.isUsed
	}
}

// addOnce adds a Secret once, even if the Secret is both in a root file and rendered by an app.
func (c *clusterList) addOnce(e *entry, secret manifest.Object) (isNew bool) {
	key := secret.Name() + " " + secret.SecretField("name")
	if c.has[key] {
		return false
	}
	c.has[key] = true
	c.append(e, secret)
	return true
}

func (c *clusterList) append(e *entry, secret manifest.Object) {
	c.secrets = append(c.secrets, e)
	c.hasServer[serverOf(secret)] = true
	if name := secret.SecretField("name"); name != "" {
		c.servers[name] = serverOf(secret)
	}
}

// areKnown reports whether anything has said which clusters Argo CD has.
func (c *clusterList) areKnown() bool { return len(c.secrets)+len(c.infos) > 0 }

// missingSecrets warns of the clusters that Argo CD must have a Secret for, and that only a ClusterInfo describes.
func (c *clusterList) missingSecrets() []string {
	var names []string
	for _, info := range c.infos {
		if info.Server != appset.LocalServer && !c.hasServer[info.Server] {
			names = append(names, info.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"its clusters generator does not see " + phrase.SomeOf(distinct(names), 3) + "; put each cluster's Secret in .slipway/"}
}

// serverAt returns a destination's server, or "" if it has only a name that is not known.
func (c *clusterList) serverAt(d argocd.Destination) string {
	return cmp.Or(strings.TrimRight(d.Server, "/"), c.servers[d.Name])
}

func (c *clusterList) infoAt(d argocd.Destination) (_ argocd.ClusterInfo, found bool) {
	server := c.serverAt(d)
	i := slices.IndexFunc(c.infos, func(info argocd.ClusterInfo) bool { return info.Server == server })
	if i < 0 {
		return argocd.ClusterInfo{}, false
	}
	return c.infos[i], true
}

// withCapabilities returns the build variables for a cluster. A version in env wins, and its APIs are added.
func withCapabilities(env map[string]string, cluster argocd.ClusterInfo) map[string]string {
	all := map[string]string{}
	maps.Copy(all, env)
	all[generators.KubeVersion] = cmp.Or(env[generators.KubeVersion], cluster.KubeVersion)
	added := strings.FieldsFunc(env[generators.KubeAPIVersions], func(r rune) bool { return r == ',' })
	all[generators.KubeAPIVersions] = strings.Join(distinct(slices.Concat(cluster.APIVersions, added)), ",")
	return all
}
