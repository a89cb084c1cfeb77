package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/phrase"
)

// SetUp describes a running Argo CD, in the objects that dry runs read. It holds no credential.
type SetUp struct {
	Objects []manifest.Object
	// Clusters are those that the token may read. Objects has them too.
	Clusters []argocd.ClusterInfo
	// Warnings say what the objects lack.
	Warnings []string
}

// RenderSetUp returns what a render depends on: Argo CD's version, its settings and its clusters.
func (c *Client) RenderSetUp(ctx context.Context) (*SetUp, error) {
	clusters, err := c.clusters(ctx)
	if err != nil {
		return nil, err
	}
	namespace := c.settings.ControllerNamespace
	version, _, _ := strings.Cut(c.version.String(), "+")
	s := &SetUp{Objects: []manifest.Object{argocd.Info{Namespace: namespace, Version: "v" + version}.Object(), c.settings.configMap()}}
	for _, cluster := range clusters {
		info := cluster.info()
		s.Clusters, s.Objects = append(s.Clusters, info), append(s.Objects, info.Object())
		if info.KubeVersion == "" {
			s.warn("the cluster " + info.Name + " has no version or APIs, as Argo CD learns those only while the cluster has an app and answers")
		}
		if !cluster.hasSecret() {
			continue
		}
		secret, leftOut := cluster.secret(namespace)
		s.Objects = append(s.Objects, secret)
		if len(leftOut) > 0 {
			s.warn("the cluster " + info.Name + " lacks the annotations that may hold a credential: " + strings.Join(leftOut, ", "))
		}
	}
	return s, nil
}

func (s *SetUp) warn(warning string) { s.Warnings = append(s.Warnings, warning) }

// Export returns RenderSetUp's objects, then the projects, and the repositories that are scoped to a project.
func (c *Client) Export(ctx context.Context) (*SetUp, error) {
	s, err := c.RenderSetUp(ctx)
	if err != nil {
		return nil, err
	}
	projects, err := c.projects(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: listing the projects: %w", c.URL(), err)
	}
	// The server leaves out what the token may not read. Every Argo CD that deploys anything has a cluster and a project.
	if len(s.Clusters) == 0 || len(projects) == 0 {
		return nil, fmt.Errorf("%s: lists no cluster or no project; the token needs `get` on clusters, projects and repositories", c.URL())
	}
	repositories, err := c.scopedRepositories(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: listing the repositories: %w", c.URL(), err)
	}
	s.Objects = slices.Concat(s.Objects, projects, repositories)
	if names := c.otherPlugins(ctx); len(names) > 0 {
		s.warn("Argo CD does not tell how its plugins are defined; put the file of each in .slipway/: " + phrase.SomeOf(names, 10))
	}
	return s, nil
}

func (c *Client) projects(ctx context.Context) (projects []manifest.Object, err error) {
	var list struct {
		Items []struct {
			Metadata struct {
				Name, Namespace string
				Labels          map[string]string
			}
			Spec json.RawMessage
		}
	}
	if err := get(ctx, c, "/api/v1/projects", nil, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		spec, err := manifest.FromJSON(string(item.Spec))
		if err != nil {
			return nil, err
		}
		delete(manifest.Fields(spec), "roles") // They list tokens and people, and say nothing about apps.
		sourceRepos := manifest.Items(spec, "sourceRepos")
		for i, pattern := range sourceRepos {
			sourceRepos[i] = fetch.WithoutLogin(manifest.Text(pattern))
		}
		metadata := manifest.Map{"name": item.Metadata.Name, "namespace": item.Metadata.Namespace}
		if len(item.Metadata.Labels) > 0 {
			metadata["labels"] = textMap(item.Metadata.Labels)
		}
		projects = append(projects, manifest.Object{Data: manifest.Map{
			"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec,
		}})
	}
	slices.SortFunc(projects, manifest.ByName)
	return projects, nil
}

// scopedRepositories returns a Secret with no login for each repository that adds itself to a project's sources.
func (c *Client) scopedRepositories(ctx context.Context) (secrets []manifest.Object, err error) {
	var list struct {
		Items []struct{ Repo, Type, Project string }
	}
	if err := get(ctx, c, "/api/v1/repositories", nil, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		if item.Project != "" {
			data := manifest.Map{"url": fetch.WithoutLogin(item.Repo), "type": cmp.Or(item.Type, "git"), "project": item.Project}
			secrets = append(secrets, newSecret("repository", item.Project, c.settings.ControllerNamespace, data))
		}
	}
	slices.SortFunc(secrets, manifest.ByName)
	return secrets, nil
}

// otherPlugins names the sidecars besides slipway. The names only make a hint, so a server that does not tell them is no error.
func (c *Client) otherPlugins(ctx context.Context) (names []string) {
	var list struct{ Plugins []struct{ Name string } }
	_ = get(ctx, c, "/api/v1/settings/plugins", nil, &list)
	for _, plugin := range list.Plugins {
		if !argocd.IsOwnPlugin(plugin.Name) {
			names = append(names, plugin.Name)
		}
	}
	slices.Sort(names)
	return names
}
