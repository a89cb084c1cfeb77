package argocd

import (
	"errors"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func TestACommandAfterEnvIsHostedIfSlipwayCannotTakeItsPlace(t *testing.T) {
	refusesArguments := func(args []string) (GenerateFlags, error) {
		if len(args) > 0 {
			return GenerateFlags{}, errors.New("it takes no directory")
		}
		return GenerateFlags{}, nil
	}
	for spec, wantHosted := range map[string]bool{
		"generate: {command: [env, ARGOCD_ENV_A=b, slipway, generate]}":                          false,
		"generate: {command: [env, ARGOCD_ENV_A=b, slipway, generate, below]}":                   true,
		"generate: {command: [env, ARGOCD_ENV_A=b, slipway, generate]}, init: {command: [make]}": true,
		"generate: {command: [env, OTHER=b, slipway, generate]}":                                 true,
	} {
		objects, err := manifest.Parse("a.yaml", []byte("{kind: ConfigManagementPlugin, metadata: {name: a}, spec: {"+spec+"}}"))
		testenv.Must(t, err)
		plugins, err := ParsePlugins(objects, refusesArguments)
		if err != nil || plugins[0].Hosted() != wantHosted {
			t.Errorf("%s: got %+v, %v", spec, plugins, err)
		}
	}
}
