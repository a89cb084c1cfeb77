package server_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestAClusterTemplatesFormIsFilledIn(t *testing.T) {
	s := sidecar.Start(t)
	app := sidecar.Files(files{
		"app/slipway.yaml":          "generator: clusterapi",
		"app/cluster-template.yaml": testenv.ConfigMap("${SITE}-${SIZE:=small}"),
	})
	form, err := sidecar.Call(t.Context(), s.GetParametersAnnouncement, app)
	testenv.Must(t, err)
	type field struct {
		text     string
		required bool
	}
	got := map[string]field{}
	var filled []map[string]string
	for _, f := range form.GetFields() {
		if strings.HasPrefix(f.GetName(), "clusterapi.variables.") {
			got[f.GetTitle()] = field{f.GetText(), f.GetRequired()}
		}
		if f.GetRequired() {
			filled = append(filled, map[string]string{"name": f.GetName(), "string": "oslo"})
		}
	}
	if want := map[string]field{"SITE": {required: true}, "SIZE": {text: "small"}}; !maps.Equal(got, want) {
		t.Errorf("the form has %v, want %v", got, want)
	}
	s.WantError(t, app, "[SITE]")
	parameters, err := json.Marshal(filled)
	testenv.Must(t, err)
	s.Want(t, app.With("ARGOCD_APP_PARAMETERS", string(parameters)), "oslo-small")
}
