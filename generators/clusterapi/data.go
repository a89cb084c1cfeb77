package clusterapi

import "github.com/slipway/slipway/internal/manifest"

const coreGroup = "cluster.x-k8s.io"

func isCluster(o manifest.Object) bool { return o.Group() == coreGroup && o.Kind() == "Cluster" }

func text(v manifest.Value, path ...string) string {
	s, _ := manifest.Get(v, path...).(string)
	return s
}

func items(v manifest.Value, path ...string) []manifest.Value {
	list, _ := manifest.Get(v, path...).([]manifest.Value)
	return list
}

// put sets a string, making the maps that lead to it. Anything else in the way
// stays, for the output check to report.
func put(v manifest.Value, s string, path ...string) {
	m, ok := v.(manifest.Map)
	if !ok {
		return
	}
	if len(path) == 1 {
		m[path[0]] = s
		return
	}
	if m[path[0]] == nil {
		m[path[0]] = manifest.Map{}
	}
	put(m[path[0]], s, path[1:]...)
}
