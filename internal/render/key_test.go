package render

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/testenv"
)

func TestANewFieldChangesTheKey(t *testing.T) {
	type nextApp struct {
		App
		Flavour string
	}
	if hash(nextApp{Flavour: "a"}) == hash(nextApp{Flavour: "b"}) {
		t.Error("the hash ignores a field that is listed nowhere")
	}
}

// notInKey lists the only fields of App that may leave its key as it is. policy.ForCacheKey and Request.Key say why.
var notInKey = []string{
	"Env", "Policy.AllowBuild", "Policy.File", "Policy.Timeout", "Policy.DownloadIdleTimeout", "Policy.VersionCheckInterval",
	"Policy.CacheDir", "Policy.CacheSize", "Policy.DownloadCacheSize", "Policy.Sandbox.Protect",
	"Policy.SeedFile", "Policy.LookupClusters", "Preview.Seed", "Preview.Time",
	"Secrecy.Decoys.Maker.Style", "Secrecy.Decoys.Maker.Seed", "Secrecy.Decoys.AsNumbers", "Secrecy.DecoyTexts", "Secrecy.LimitsDownloads",
}

// The test finds the fields by reflection, so it covers each new field of App, and of any type within App.
func TestEveryFieldOfAnAppChangesTheKey(t *testing.T) {
	fields := 0
	eachLeaf(t, reflect.TypeFor[App](), "", func(name string, set func(reflect.Value, string)) {
		fields++
		isAllowedDownload := strings.HasPrefix(name, "Secrecy.Downloads.")
		var first, second Request
		set(reflect.ValueOf(&first.App).Elem(), "a")
		set(reflect.ValueOf(&second.App).Elem(), "b")
		if changes := first.Key() != second.Key(); changes == (slices.Contains(notInKey, name) || isAllowedDownload) {
			t.Errorf("%s: it is %v that the field changes the key", name, changes)
		}
	})
	if fields < 50 {
		t.Errorf("found only %d fields", fields)
	}
}

// eachLeaf calls visit for each string, number and boolean within a type. The function
// that it passes sets that leaf within a value, differently for the variants "a" and "b".
func eachLeaf(t *testing.T, typ reflect.Type, name string, visit func(name string, set func(v reflect.Value, variant string))) {
	// within visits the leaves of a part of the type. The function enter passes that part of a value on to set.
	within := func(part reflect.Type, name string, enter func(v reflect.Value, set func(reflect.Value))) {
		eachLeaf(t, part, name, func(name string, setLeaf func(reflect.Value, string)) {
			visit(name, func(v reflect.Value, variant string) { enter(v, func(v reflect.Value) { setLeaf(v, variant) }) })
		})
	}
	switch typ.Kind() {
	case reflect.String:
		visit(name, func(v reflect.Value, variant string) { v.SetString(variant) })
	case reflect.Bool:
		visit(name, func(v reflect.Value, variant string) { v.SetBool(variant == "a") })
	case reflect.Int, reflect.Int64, reflect.Uint8:
		visit(name, func(v reflect.Value, variant string) { v.Set(reflect.ValueOf(variant[0]).Convert(typ)) })
	case reflect.Slice:
		within(typ.Elem(), name, func(v reflect.Value, set func(reflect.Value)) {
			v.Set(reflect.MakeSlice(typ, 1, 1))
			set(v.Index(0))
		})
	case reflect.Array:
		within(typ.Elem(), name, func(v reflect.Value, set func(reflect.Value)) { set(v.Index(0)) })
	case reflect.Map:
		within(typ.Elem(), name, func(v reflect.Value, set func(reflect.Value)) {
			item := reflect.New(typ.Elem()).Elem()
			set(item)
			v.Set(reflect.MakeMap(typ))
			v.SetMapIndex(reflect.ValueOf("key"), item)
		})
	case reflect.Struct:
		for field := range typ.Fields() {
			path := field.Name
			if name != "" {
				path = name + "." + field.Name
			}
			if !field.IsExported() {
				t.Fatalf("%s is not exported, so it reaches neither the key nor a worker", path)
			}
			within(field.Type, path, func(v reflect.Value, set func(reflect.Value)) { set(v.FieldByIndex(field.Index)) })
		}
	default:
		t.Fatalf("%s is a %s, and App must be plain data", name, typ.Kind())
	}
}

func TestWhichVariablesChangeTheKeys(t *testing.T) {
	for _, c := range []struct {
		name, first, second string
		key, identity       bool
	}{
		{generators.AppName, "a", "b", true, true},
		{generators.ProjectName, "a", "b", true, true},
		{generators.RepoURL, "https://git.example/a", "https://git.example/b", true, true},
		{generators.RepoURL, "https://me:one@git.example/a", "https://me:two@git.example/a", false, false},
		{"ARGOCD_ENV_helm.releaseName", "a", "b", true, true},
		{"ARGOCD_ENV_cache", "true", "false", true, true},
		{"ARGOCD_APP_PARAMETERS", `[{"name": "a", "string": "1"}]`, `[{"name": "a", "string": "2"}]`, true, true},
		{"ARGOCD_ENV_HELMFILE_ENV", "", "prod", true, true},
		{"ARGOCD_ENV_COLOUR", "red", "blue", false, true},
		{generators.Revision, "a", "b", false, true},
		{"GIT_PASSWORD", "a", "b", false, false},
	} {
		first, second := Request{App: App{Env: map[string]string{c.name: c.first}}}, Request{App: App{Env: map[string]string{c.name: c.second}}}
		if key, identity := first.Key() != second.Key(), first.Identity() != second.Identity(); key != c.key || identity != c.identity {
			t.Errorf("%s=%s: changes the key: %v; changes the identity: %v", c.name, c.second, key, identity)
		}
	}
}

func TestPermissionToBuildChangesTheKey(t *testing.T) {
	key := func(patterns ...string) string {
		req := Request{App: App{Env: map[string]string{generators.RepoURL: "https://git.example/a"}}}
		req.App.Policy.Enforced, req.App.Policy.AllowBuild = true, patterns
		return string(req.Key())
	}
	if key("*") != key("https://git.example/*") || key("*") == key() || key() != key("https://other.example/*") {
		t.Error("the key must depend on whether the app may build, and on nothing else about the patterns")
	}
}

func TestAWorkerComputesTheSameKey(t *testing.T) {
	sent := Request{App: App{Path: "./app/", Params: []string{}, ExtraFiles: map[string][]byte{"empty": {}}}}
	sent.App.Plugin.Env = []string{}
	var wire bytes.Buffer
	var received Request
	testenv.Must(t, gob.NewEncoder(&wire).Encode(sent))
	testenv.Must(t, gob.NewDecoder(&wire).Decode(&received))
	received.App.Path = cleanPath(received.App.Path)
	if sent.Key() != received.Key() {
		t.Errorf("sent %+v, received %+v", sent.App, received.App)
	}
}
