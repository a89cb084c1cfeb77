package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
	"github.com/slipway/slipway/internal/testenv"
)

var vaultPluginPeer = testenv.Peer{Name: "argocd-vault-plugin", Variable: "AVP_BIN", Version: func(t testing.TB, path string) string {
	return strings.Fields(testenv.Output(t, "", nil, path, "version"))[1]
}}

// filledVault starts a Vault in which every value looks like a placeholder of slipway's, and no two values are equal.
func filledVault(t *testing.T) (env []string) {
	env = startVault(t)
	for i, path := range []string{"db", "db", "mail"} {
		argv := []string{"vault", "kv", "put", "secret/" + path}
		for _, key := range []string{"a", "b", "c", "d", "two words", "/a"} {
			argv = append(argv, key+"="+sops.PlaceholderWord(fmt.Sprint(i, key)))
		}
		testenv.Output(t, "", env, argv...)
	}
	return append(env, "AVP_TYPE=vault", "AVP_AUTH_TYPE=token")
}

func vaultObject(kind, annotations, rest string) map[string]string {
	text := fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata:\n  name: a\n  annotations: {x: z, %s}\n%s\n", kind, annotations, rest)
	return map[string]string{"a.yaml": text}
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const withPath = "avp.kubernetes.io/path: secret/data/db"

var vaultOracles = map[string]map[string]string{
	"inline": vaultObject("Ant", "note: '<path:secret/data/db#a>'", `spec:
  same: <path:secret/data/db#a>
  several: x<path:secret/data/db#b>://<path:secret/data/mail#b>.example
  version: <path:secret/data/db#a#1>
  spaced: <path:secret/data/db# two words >
  lines: "one\n<path:secret/data/db#c>\nthree"
  list: [<path:secret/data/db#a>, {deep: <path:secret/data/db#b>}, 1, null]
  none: [<a>, <b></b>, "<path:no-key>", "< path:secret/data/db#a>", path:secret/data/db#a, `+inBase64("<path:secret/data/db#a>")+`]`),
	"short": vaultObject("Ant", withPath, `spec:
  short: <a>
  same: [< a >, <<a>, <path:secret/data/db#a>, <my-path:secret/data/db#a>]
  other: <path:secret/data/mail#a>
  tags: <b>text</a>
  spaced: <two words>
  none: ["a < b", "<a\n>", "b > a"]`),
	"a version for the short form only": vaultObject("Ant", withPath+", avp.kubernetes.io/secret-version: '1'",
		"spec: [<a>, <path:secret/data/db#a#1>, <path:secret/data/db#a>]"),
	"modifiers": vaultObject("ConfigMap", withPath, `data:
  encoded: <a | base64encode>
  inline: x <path:secret/data/db#b|base64encode> y
  indented: <path:secret/data/db#c#1 | indent  4>
  chained: <d | base64encode | base64decode>`),
	"a Secret": vaultObject("Secret", "encoded: "+inBase64("<path:secret/data/db#d>"), fmt.Sprintf(`data:
  encoded: %s
  within: %s
  modified: <path:secret/data/db#c | base64encode>
  plain: %s
stringData: {a: <path:secret/data/db#a>, encoded: %[1]s}`,
		inBase64("<path:secret/data/db#a>"), inBase64("a=<path:secret/data/db#b>\n"), inBase64("<html>"))),
	"a Secret with a path": vaultObject("Secret", withPath, "data: {a: "+inBase64("x<a>y<b>")+"}\nstringData: {c: <c>}"),
	"ignored":              vaultObject("Ant", withPath+", avp.kubernetes.io/ignore: 'True'", "spec: [<a>, <path:secret/data/db#a>]"),
	"not ignored":          vaultObject("Ant", withPath+", avp.kubernetes.io/ignore: 'yes'", "spec: <a>"),
	"optional":             vaultObject("ConfigMap", withPath+", avp.kubernetes.io/remove-missing: 'true'", "data: {a: <a>}"),
	"a List": {"a.yaml": "---\n{apiVersion: v1, kind: List, items: " +
		"[{apiVersion: v1, kind: Ant, metadata: {name: a}, spec: '<path:secret/data/db#a>'}]}"},
	"files": {
		"b.yml": "---\n# Only a comment.\n---\n" + testenv.ConfigMap("b") +
			"data: {a: first, a: <path:secret/data/db#a>}\n---\n" + testenv.ConfigMap("c"),
		"a/deep/a.json":  `{"apiVersion": "v1", "kind": "Ant", "metadata": {"name": "d"}, "spec": [1.5, 12345678901, "<path:secret/data/db#b>"]}`,
		".hidden/e.yaml": testenv.ConfigMap("e"), "f.txt": testenv.ConfigMap("f"), "g.YAML": testenv.ConfigMap("g"), "empty.yaml": "",
	},
	"refused: no files":                  {"a.txt": ""},
	"refused: YAML that starts as JSON":  {"a.yaml": "{apiVersion: v1, kind: Ant, metadata: {name: a}}"},
	"refused: no kind":                   {"a.yaml": testenv.ConfigMap("a"), "values.yaml": "replicas: 1"},
	"refused: an unknown modifier":       vaultObject("Ant", withPath, "spec: <a | upper>"),
	"refused: a modifier's argument":     vaultObject("Ant", withPath, "spec: <a | indent>"),
	"refused: an empty path":             vaultObject("Ant", "avp.kubernetes.io/path: ''", "spec: <a>"),
	"refused: optional in another kind":  vaultObject("Ant", "avp.kubernetes.io/remove-missing: '1'", ""),
	"refused: a modifier before the key": vaultObject("Ant", "", "spec: <path:secret/data/db | sha256sum#a>"),
}

var (
	standIn        = regexp.MustCompile(`standin[0-9a-f]{9}`)
	possibleBase64 = regexp.MustCompile(`[A-Za-z0-9+/]{22,}=*`)
)

// withNumberedValues returns a stream as JSON, with a number in place of each secret value. Equal values get equal numbers.
// Marked lists the objects that are annotated as holding placeholders, and holding lists those that do hold a value.
func withNumberedValues(t *testing.T, stream string) (all string, marked, holding []string) {
	objects, err := manifest.Parse("the output", []byte(stream))
	testenv.Must(t, err)
	var seen []string
	for _, o := range objects {
		if annotations := manifest.Fields(o.Data, "metadata", "annotations"); annotations["slipway/placeholder"] != nil {
			marked = append(marked, o.Name())
			delete(annotations, "slipway/placeholder")
			if len(annotations) == 0 {
				delete(manifest.Fields(o.Data, "metadata"), "annotations")
			}
		}
		encoded, err := json.Marshal(o.Data)
		testenv.Must(t, err)
		text := possibleBase64.ReplaceAllStringFunc(string(encoded), func(word string) string {
			if decoded, err := base64.StdEncoding.DecodeString(word); err == nil && standIn.Match(decoded) {
				return "base64(" + string(decoded) + ")"
			}
			return word
		})
		if standIn.MatchString(text) {
			holding = append(holding, o.Name())
		}
		all += standIn.ReplaceAllStringFunc(text, func(word string) string {
			if !slices.Contains(seen, word) {
				seen = append(seen, word)
			}
			return fmt.Sprintf("VALUE%d", slices.Index(seen, word))
		}) + "\n"
	}
	return all, marked, holding
}

func TestVaultPluginOracle(t *testing.T) {
	judge := vaultPluginPeer.Record(t)
	var vault []string
	if judge.Path != "" {
		vault = filledVault(t)
	}
	setUp := map[string]string{
		"plugin.yaml": "{kind: ConfigManagementPlugin, metadata: {name: own}, spec: {generate: {command: [argocd-vault-plugin, generate, .]}}}",
		"app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, " +
			"spec: {source: {repoURL: 'https://git.example/a.git', path: app, plugin: {name: own}}}}",
	}
	for _, name := range slices.Sorted(maps.Keys(vaultOracles)) {
		t.Run(name, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), setUp)
			app := testenv.Write(t, root+"/app", vaultOracles[name])
			printed, refusal := judge.Answer(t, fmt.Sprint(vaultOracles[name]), func() (string, error) {
				o := testenv.Run(t, app, vault, judge.Path, "generate", ".")
				if o.Status != 0 {
					message, _, _ := strings.Cut(o.Stderr, "Usage:")
					return "", fmt.Errorf("%s", message)
				}
				return o.Stdout, nil
			})
			if (refusal != nil) != strings.HasPrefix(name, "refused") {
				t.Fatalf("the program's refusal is %v", refusal)
			}
			ours := testenv.Run(t, root, testenv.Isolated(t), testenv.Binary(t), "generate", "--app", "app.yaml", "--plugins", "plugin.yaml",
				"--repo-map", "https://git.example/a.git=.", "--secrets", "placeholder")
			if (ours.Status != 0) != (refusal != nil) || refusal != nil && !strings.Contains(ours.Stderr, "argocd-vault-plugin: ") {
				t.Fatalf("slipway exits with %d and says %s, but the program's refusal is %v", ours.Status, ours.Stderr, refusal)
			}
			got, marked, _ := withNumberedValues(t, ours.Stdout)
			want, _, holding := withNumberedValues(t, printed)
			if got != want || !slices.Equal(marked, holding) {
				t.Errorf("slipway marked %q and gave:\n%s\nthe program replaced values in %q and gave:\n%s", marked, got, holding, want)
			}
		})
	}
}
