package argocd

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/record"
	"github.com/slipway/slipway/internal/manifest"
)

// The kinds that describe what no object of Argo CD's own does.
const (
	InfoKind        = "ArgoCDInfo"
	ClusterInfoKind = "ClusterInfo"
)

// Info describes a running Argo CD. Either field may be "", if it is not known.
type Info struct {
	// Namespace is where Argo CD runs.
	Namespace string `json:"-"`
	// Version is as Argo CD reports it, such as v3.1.2+abc1234.
	Version string `json:"version"`
}

// Object returns the ArgoCDInfo that ParseInfo reads.
func (i Info) Object() manifest.Object {
	spec := manifest.Map{}
	if i.Version != "" {
		spec["version"] = i.Version
	}
	o := record.New(InfoKind, "argocd", spec)
	if i.Namespace != "" {
		manifest.Fields(o.Data, "metadata")["namespace"] = i.Namespace
	}
	return o
}

// ParseInfo reads an ArgoCDInfo.
func ParseInfo(o manifest.Object) (info Info, err error) {
	if err := record.DecodeSpec(o, &info); err != nil {
		return info, err
	}
	info.Namespace = o.Namespace()
	if _, err := semver.NewVersion(info.Version); err != nil && info.Version != "" {
		return info, fmt.Errorf("spec.version: %q is not a version such as v3.1.2", info.Version)
	}
	return info, nil
}

// ClusterInfo holds the capabilities of one of Argo CD's clusters. It is not a cluster Secret, so no generator sees it.
type ClusterInfo struct {
	// Name is the cluster's name in Argo CD.
	Name   string `json:"-"`
	Server string `json:"server"`
	// KubeVersion may be "", as for a cluster that Argo CD has never reached.
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
}

// Object returns the ClusterInfo that ParseClusterInfo reads.
func (c ClusterInfo) Object() manifest.Object {
	spec := manifest.Map{"server": c.Server}
	if c.KubeVersion != "" {
		spec["kubeVersion"] = c.KubeVersion
	}
	for _, api := range c.APIVersions {
		spec["apiVersions"] = append(manifest.Items(spec, "apiVersions"), api)
	}
	return record.New(ClusterInfoKind, c.Name, spec)
}

var (
	// kubeVersion matches a version with any vendor's suffix. Argo CD passes on only the numbers.
	kubeVersion = regexp.MustCompile(`^v?(\d+\.\d+(?:\.\d+)?)(?:[-+].*)?$`)
	apiVersion  = regexp.MustCompile(`^[^\s,/]+(/[^\s,/]+){0,2}$`)
)

// ParseClusterInfo reads a ClusterInfo.
func ParseClusterInfo(o manifest.Object) (c ClusterInfo, err error) {
	if err := record.DecodeSpec(o, &c); err != nil {
		return c, err
	}
	c.Name, c.Server = o.Name(), strings.TrimRight(c.Server, "/")
	if c.Server == "" {
		return c, errors.New("it needs spec.server, such as " + appset.LocalServer)
	}
	if c.KubeVersion != "" {
		match := kubeVersion.FindStringSubmatch(c.KubeVersion)
		if match == nil {
			return c, fmt.Errorf("spec.kubeVersion: %q is not a version such as 1.33.2", c.KubeVersion)
		}
		c.KubeVersion = match[1]
	}
	if i := slices.IndexFunc(c.APIVersions, func(api string) bool { return !apiVersion.MatchString(api) }); i >= 0 {
		return c, fmt.Errorf("spec.apiVersions: %q is not of the form apps/v1 or apps/v1/Deployment", c.APIVersions[i])
	}
	return c, nil
}
