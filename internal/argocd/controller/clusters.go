package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/fetch"
)

// cluster is a destination's cluster. If it was not seen, it has only the name or only the server.
type cluster struct {
	name, server string
	seen         bool
	// project is the project that the cluster is scoped to, and namespaces are where that project may deploy.
	project    string
	namespaces []string
	// secretNamespace is the namespace of the cluster's Secret.
	secretNamespace string
}

func (c cluster) destination(namespace string) argocd.Destination {
	return argocd.Destination{Name: c.name, Server: c.server, Namespace: namespace}
}

// clusters indexes the clusters that were seen.
type clusters struct {
	byName, byServer, byProject map[string][]cluster
	complete, localIsOff        bool
}

func readClusters(install Install) clusters {
	all := clusters{
		byName: map[string][]cluster{}, byServer: map[string][]cluster{}, byProject: map[string][]cluster{},
		complete: install.ClustersKnown, localIsOff: install.Config.Off("cluster.inClusterEnabled"),
	}
	for _, o := range install.Objects {
		if !appset.IsCluster(o) {
			continue
		}
		c := cluster{
			name: o.SecretField("name"), server: strings.TrimRight(o.SecretField("server"), "/"), seen: true,
			project: o.SecretField("project"), namespaces: commaList(o.SecretField("namespaces")), secretNamespace: o.Namespace(),
		}
		all.byName[c.name] = append(all.byName[c.name], c)
		all.byServer[c.server] = append(all.byServer[c.server], c)
		all.byProject[c.project] = append(all.byProject[c.project], c)
	}
	for _, info := range install.Clusters {
		if all.byServer[info.Server] == nil && all.byName[info.Name] == nil {
			c := []cluster{{name: info.Name, server: info.Server, seen: true}}
			all.byName[info.Name], all.byServer[info.Server] = c, c
		}
	}
	// Argo CD's own cluster needs no Secret. It answers to its usual name even if a Secret gives it another.
	if all.byServer[appset.LocalServer] == nil {
		all.byServer[appset.LocalServer] = []cluster{{name: appset.LocalName, server: appset.LocalServer, seen: true}}
	}
	if all.byName[appset.LocalName] == nil {
		all.byName[appset.LocalName] = all.byServer[appset.LocalServer]
	}
	return all
}

// find returns each cluster that a destination may mean, and why Argo CD would refuse the destination, if it would.
func (all clusters) find(d argocd.Destination) (found []cluster, problem string) {
	unseen := []cluster{{name: d.Name, server: strings.TrimRight(d.Server, "/")}}
	if (d.Name == "") == (d.Server == "") {
		return unseen, "must have either a name or a server"
	}
	found = all.byName[d.Name]
	if d.Name == "" {
		found = all.byServer[unseen[0].server]
	}
	shown := cmp.Or(d.Name, fetch.Redact(d.Server))
	switch {
	case len(found) == 0 && all.complete:
		return unseen, fmt.Sprintf("%s is not among Argo CD's clusters", shown)
	case len(found) == 0:
		return unseen, ""
	}
	oneServer := !slices.ContainsFunc(found, func(c cluster) bool { return c.server != found[0].server })
	switch {
	case !oneServer && all.complete:
		return found, fmt.Sprintf("several of Argo CD's clusters have the name %s", shown)
	case oneServer && found[0].server == appset.LocalServer && all.localIsOff:
		return found, fmt.Sprintf("%s is turned off by cluster.inClusterEnabled in argocd-cm", shown)
	}
	return found, ""
}

// commaList splits a text at its commas, and leaves out spaces and empty items.
func commaList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
