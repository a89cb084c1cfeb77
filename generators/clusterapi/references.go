package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// dangling describes each reference of a Cluster API object to one that is not
// among the objects. Those with no namespace are taken to be in namespace.
func dangling(objects []manifest.Object, namespace string) []string {
	held := map[manifest.Identity]bool{}
	for _, o := range objects {
		id := o.Identity(namespace)
		held[id] = true
		id.Group = "" // A reference may leave it out.
		held[id] = true
	}
	var messages []string
	for _, o := range objects {
		if !strings.HasSuffix("."+o.Group(), "."+coreGroup) {
			continue
		}
		for field, id := range references(o, cmp.Or(o.Namespace(), namespace)) {
			if id.Name != "" && !held[id] {
				messages = append(messages, fmt.Sprintf("%s: %s: %s names %s/%s in namespace %s, which the app does not hold", o.Source, o, field, id.Kind, id.Name, id.Namespace))
			}
		}
	}
	slices.Sort(messages)
	return messages
}

// references returns an object's targets by field.
func references(o manifest.Object, namespace string) map[string]manifest.Identity {
	found := map[string]manifest.Identity{"spec.topology": classOf(o, namespace)}
	// In most providers' kinds, clusterName is the cloud's name for the cluster.
	namesCluster := o.Group() == coreGroup || o.Kind() == "AWSFargateProfile"
	var visit func(field string, v manifest.Value)
	visit = func(field string, v manifest.Value) {
		m, _ := v.(manifest.Map)
		for key, item := range m {
			switch at := field + "." + key; {
			case key == "controlPlaneRef" || key == "infrastructureRef" || key == "configRef":
				group := manifest.Object{Data: manifest.Map{"apiVersion": manifest.Text(item, "apiVersion")}}.Group()
				found[at] = manifest.Identity{
					Group: cmp.Or(manifest.Text(item, "apiGroup"), group), Kind: manifest.Text(item, "kind"),
					Namespace: cmp.Or(manifest.Text(item, "namespace"), namespace), Name: manifest.Text(item, "name"),
				}
			case namesCluster && (at == "spec.clusterName" || at == "spec.template.spec.clusterName"):
				found[at] = manifest.Identity{Group: coreGroup, Kind: "Cluster", Namespace: namespace, Name: manifest.Text(item)}
			default:
				visit(at, item)
			}
		}
	}
	visit("spec", o.Data["spec"])
	return found
}
