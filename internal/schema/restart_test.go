package schema

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func TestRestarts(t *testing.T) {
	const pod = "{name: a, image: 'a:1', resources: {limits: {memory: 1Gi}}}"
	for _, c := range []struct {
		kind, spec, container string
		want                  bool
	}{
		{"apps/v1, kind: Deployment", "", "{name: a, image: 'a:2', resources: {limits: {memory: 1Gi}}}", true},
		{"argoproj.io/v1alpha1, kind: Rollout", "", "{name: a, image: 'a:1'}", true},
		{"apps/v1, kind: DaemonSet", "", "{name: a, image: [wrong]}", true},
		{"apps/v1, kind: Deployment", "replicas: 5", pod, false},
		{"apps/v1, kind: Deployment", "", "{name: a, image: 'a:1', resources: {limits: {memory: 1024Mi, cpu: null}}, env: []}", false},
		{"apps/v1, kind: Deployment", "", "{name: a, image: 'a:1', resources: {limits: {memory: 1Gi}}, imagePullPolicy: IfNotPresent}", false},
		{"apps/v1, kind: Deployment", "paused: true", "{name: b}", false},
		{"apps/v1, kind: Deployment", "replicas: 0", "{name: b}", false},
		{"apps/v1, kind: StatefulSet", "updateStrategy: {type: OnDelete}", "{name: b}", false},
		{"apps/v1, kind: ReplicaSet", "", "{name: b}", false},
	} {
		const workload = "---\n{apiVersion: %s, metadata: {name: a}, spec: {template: {spec: {containers: [%s]}}, %s}}\n"
		versions, err := manifest.Parse("a.yaml", fmt.Appendf(nil, workload+workload, c.kind, pod, "", c.kind, c.container, c.spec))
		testenv.Must(t, err)
		if got := Restarts(versions[0], versions[1]); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
