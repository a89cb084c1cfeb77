package e2e

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/schema"
	"github.com/slipway/slipway/internal/testenv"
)

// compareUpdates applies each row's first object and then its second, as Argo CD does by default.
func compareUpdates(t *testing.T, c cluster, api apiClient) {
	rows := readTables(t, "updates.txt")
	refusals := applyRows(t, c, rows, 0)
	for _, row := range rows {
		if err := refusals[row.name]; err != nil {
			t.Fatalf("%s\nthe first object is refused: %v", row.label, err)
		}
		switch before := row.objects[0]; before.Kind() {
		case "PersistentVolumeClaim":
			bindClaim(t, api, before)
		case "CustomResourceDefinition":
			c.kubectl(t, "wait", "--for=condition=Established", "crd/"+before.Name())
		}
	}
	refusals = applyRows(t, c, rows, 1)
	for _, row := range rows {
		fields := schema.Immutable(row.objects[0], row.objects[1])
		row.judge(t, fields, refusals[row.name])
		if len(fields) > 0 && !slices.Equal(fields, []string{row.field}) {
			t.Errorf("%s\nthe fields are %q", row.label, fields)
		}
	}
}

// bindClaim does the work of the controller that this cluster lacks, as only a bound claim may grow.
func bindClaim(t *testing.T, api apiClient, claim manifest.Object) {
	t.Helper()
	resource, _ := api.prepare(t, claim)
	size := claim.Text("spec", "resources", "requests", "storage")
	status := fmt.Sprintf(`{"status": {"phase": "Bound", "capacity": {"storage": %q}}}`, size)
	_, err := resource.Patch(t.Context(), claim.Name(), types.MergePatchType, []byte(status), metav1.PatchOptions{}, "status")
	testenv.Must(t, err)
}
