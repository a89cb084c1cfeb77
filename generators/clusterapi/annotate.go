package clusterapi

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	linkAnnotation = "link.argocd.argoproj.io/external-link"
	syncAnnotation = "argocd.argoproj.io/sync-options"
	// noLink turns the default link off.
	noLink = "none"
	// maxEKSName is the length from which the AWS provider hashes a name that it makes up.
	maxEKSName = 100
)

func (g Generator) linkTemplate() (*template, error) { return parseTemplate("clusterapi.link", g.Link) }

// addLinks annotates each Cluster. The default link yields to the template's own.
func addLinks(objects []manifest.Object, link string) error {
	if link == noLink {
		return nil
	}
	if link != "" {
		if u, err := url.Parse(link); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
			return errors.New("clusterapi.link: must be an http or https URL, or " + noLink)
		}
		if !slices.ContainsFunc(objects, isCluster) {
			return errors.New("clusterapi.link: the template has no Cluster to put it on; remove the setting")
		}
	}
	for _, o := range objects {
		if !isCluster(o) {
			continue
		}
		target := link
		if target == "" && o.Text("metadata", "annotations", linkAnnotation) == "" {
			target = consolePage(o, objects)
		}
		if target != "" {
			put(o.Data, target, "metadata", "annotations", linkAnnotation)
		}
	}
	return nil
}

// consolePage returns the page of an EKS cluster, or "" if it is none or its
// name or region is not known before it is made.
func consolePage(cluster manifest.Object, objects []manifest.Object) string {
	const kind = "AWSManagedControlPlane"
	ref := manifest.Get(cluster.Data, "spec", "controlPlaneRef")
	i := slices.IndexFunc(objects, func(o manifest.Object) bool { return o.Kind() == kind && o.Name() == manifest.Text(ref, "name") })
	if i < 0 || manifest.Text(ref, "kind") != kind {
		return ""
	}
	plane := objects[i]
	region, name := plane.Text("spec", "region"), plane.Text("spec", "eksClusterName")
	if name == "" {
		name = plane.Namespace() + "_" + strings.ReplaceAll(plane.Name(), ".", "_")
		if len(name) >= maxEKSName {
			return ""
		}
	}
	host := region + ".console.aws.amazon.com"
	switch {
	case !dnsLabel.MatchString(region):
		return ""
	case strings.HasPrefix(region, "cn-"):
		host = "console.amazonaws.cn"
	case strings.HasPrefix(region, "us-gov-"):
		host = "console.amazonaws-us-gov.com"
	}
	return fmt.Sprintf("https://%s/eks/home?region=%s#/clusters/%s", host, region, url.PathEscape(name))
}

// protect keeps an object's own sync options, and those that are stricter.
func protect(objects []manifest.Object) {
	for _, o := range objects {
		options := strings.FieldsFunc(o.Text("metadata", "annotations", syncAnnotation), func(r rune) bool { return r == ',' || r == ' ' })
		for _, action := range []string{"Prune=", "Delete="} {
			if !slices.Contains(options, action+"false") {
				options = slices.DeleteFunc(options, func(option string) bool { return strings.HasPrefix(option, action) })
				options = append(options, action+"confirm")
			}
		}
		put(o.Data, strings.Join(options, ","), "metadata", "annotations", syncAnnotation)
	}
}
