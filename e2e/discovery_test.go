package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestDiscoveryPatternsMatchAsInArgoCD(t *testing.T) {
	record := argocdPeer.Record(t)
	app := sidecar.Files(map[string]string{"app/sub/a.yml": "", "app/v1.yaml": "", "app/7/deep/b.json": "", "app/.hidden": "", "above.txt": ""})
	rules := map[string][]string{
		"{find: {glob: %q}}": {
			"{sub/a.yml,x}", "{x,y}", "{sub/*.yml,x}", "v?.yaml", "*/?.yml", "v[0-9].yaml", "v[0-9]*", "[0-9]/**/*.json", "*/[!b].yml", "*/[^b].yml",
			"**/b.json", "./**/*.json", "**", "**.json", "7/**", "sub", "*hidden", "../*.txt", "absent/*",
		},
		"{fileName: %q}": {"v?.yaml", "[0-9]/*/b.json", "[!v]1.yaml", "[!x]1.yaml", "[^x]1.yaml", "{v1,x}.yaml", "**/b.json", "**/a.yml", "./*hidden", "../above.txt", "["},
	}
	var plugins, all []string
	for _, form := range slices.Sorted(maps.Keys(rules)) {
		for _, pattern := range rules[form] {
			all = append(all, fmt.Sprintf(form, pattern))
			plugins = append(plugins, fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: p%d}, spec: {discover: %s, generate: {command: [cat]}}}",
				len(plugins), all[len(all)-1]))
		}
	}
	// To the repo-server, an error is no match.
	takes := func(c *sidecar.Client) string {
		match, _ := sidecar.Call(t.Context(), c.MatchRepository, app)
		return fmt.Sprintln(match.GetSupported())
	}
	named := hosting(t, strings.Join(plugins, "\n---\n"))
	for i, rule := range all {
		name := fmt.Sprint("p", i)
		t.Run(name, func(t *testing.T) {
			want, err := record.Answer(t, rule, func() (string, error) {
				server := &repoServer{plugins: socketDir(t)}
				startStockServer(t, server, plugins[i])
				return takes(sidecar.Connect(t, server.plugins+"/"+name+".sock")), nil
			})
			testenv.Must(t, err)
			if got := takes(named(name)); got != want {
				t.Errorf("%s gives %q, and under Argo CD %q", rule, got, want)
			}
		})
	}
}
