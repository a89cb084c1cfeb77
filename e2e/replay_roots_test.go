package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

// addRootFiles adds each file that defines top-level apps, with their definitions as its objects.
// No app renders those definitions, so a review lists their changes under the file's name.
func (c replayClone) addRootFiles(t *testing.T, all fullRender, top []treeEntry) {
	argv := []string{"git", "grep", "-z", "--files-with-matches", "argoproj.io/v1alpha1", "--"}
	for _, flag := range c.flags {
		if root, isRoot := strings.CutPrefix(flag, "--app="); isRoot {
			argv = append(argv, root)
		}
	}
	for name := range strings.SplitSeq(testenv.Output(t, c.dir, c.env, argv...), "\x00") {
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			continue
		}
		definitions := definitionsIn(t, readFile(t, filepath.Join(c.dir, name)), top)
		if len(definitions) > 0 {
			all[name] = renderedApp{objects: definitions}
		}
	}
}

// definitionsIn returns the documents of a file that define one of the apps. A template that is not YAML has none.
func definitionsIn(t *testing.T, text string, apps []treeEntry) objects {
	found := objects{}
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var document json.RawMessage
		if decoder.Decode(&document) != nil {
			return found
		}
		var head struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if json.Unmarshal(document, &head) != nil {
			continue
		}
		i := slices.IndexFunc(apps, func(app treeEntry) bool { return app.Kind == head.Kind && app.Name == head.Metadata.Name })
		if i >= 0 {
			found.addInNamespace(parseObjects(t, string(document)), apps[i].Namespace)
		}
	}
}
