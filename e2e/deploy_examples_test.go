package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// renderApplication renders an Application of this repository, and returns the generator that did it.
func renderApplication(t *testing.T, text string) string {
	t.Helper()
	source := decode[struct {
		Spec struct {
			Source struct {
				Path   string
				Plugin struct {
					Name       string
					Env        []struct{ Name, Value string }
					Parameters json.RawMessage
				}
			}
		}
	}](t, text).Spec.Source
	if source.Plugin.Name != "slipway" {
		t.Errorf("the Application names the plugin %q", source.Plugin.Name)
	}
	entries := sidecar.ReadDir(t, example(""))
	for i := range entries {
		entries[i].Name = filepath.Join("testdata/examples", entries[i].Name)
	}
	server := sidecar.Start(t, append(helmValuesPod(t).slipway(t).environment(), "SLIPWAY_ALLOW_BUILD=*")...)
	a := sidecar.App{Archive: sidecar.Pack(entries...), Path: source.Path}
	for _, entry := range source.Plugin.Env {
		a = a.With("ARGOCD_ENV_"+entry.Name, entry.Value)
	}
	_, err := server.Generate(t.Context(), a.With("ARGOCD_APP_PARAMETERS", string(source.Plugin.Parameters)))
	testenv.Must(t, err)
	return server.Lines("generate", 1)[0].Generator
}

func TestDeployHasAnExampleForEachGenerator(t *testing.T) {
	generators := decode[struct {
		Properties struct{ Generator struct{ Enum []string } }
	}](t, readFile(t, filepath.Join(testenv.Root(), "docs/slipway.schema.json"))).Properties.Generator.Enum
	if len(generators) == 0 {
		t.Fatal("the schema lists no generators")
	}
	for _, name := range generators {
		t.Run(name, func(t *testing.T) {
			text := readFile(t, deployed("examples/"+name+".yaml"))
			testenv.Need(t, map[string][]string{"build": buildTools, "helmfile": {"helmfile"}}[name]...)
			if got := renderApplication(t, text); got != name {
				t.Errorf("the generator %s rendered it", got)
			}
		})
	}
}

func TestDeployApplicationSet(t *testing.T) {
	set := decode[struct {
		Spec struct {
			Generators []struct {
				List struct{ Elements []map[string]string }
			}
			Template json.RawMessage
		}
	}](t, readFile(t, deployed("examples/applicationset.yaml"))).Spec
	application, err := template.New("").Option("missingkey=error").Parse(string(set.Template))
	testenv.Must(t, err)
	used := map[string]bool{}
	for _, element := range set.Generators[0].List.Elements {
		var text strings.Builder
		testenv.Must(t, application.Execute(&text, element))
		used[renderApplication(t, text.String())] = true
	}
	if len(used) < 2 {
		t.Errorf("it shows only the generators %v", used)
	}
}
