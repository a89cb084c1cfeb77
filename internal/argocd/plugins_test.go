package argocd_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/testenv"
)

func TestAConfigMapWithNoUsablePluginIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"# kind: ConfigManagementPlugin":  "holds no ConfigManagementPlugin",
		"{kind: ConfigManagementPlugin, ": "plugin.yaml",
	} {
		configMap := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {plugin.yaml: %q}}", text)
		dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": configMap})
		plugins, err := argocd.ReadPlugins([]string{filepath.Join(dir, "a.yaml")}, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %d plugins and the error %v, want an error with %q", text, len(plugins), err, want)
		}
	}
}
