package sops

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	yaml "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

// try is run for a file that sops may refuse.
func (p peer) try(dir, name, text string, args ...string) (string, bool) {
	testenv.Write(p, dir, map[string]string{name: text})
	o := testenv.Run(p, dir, []string{"SOPS_AGE_KEY=" + p.key, "HOME=" + dir}, append(append([]string{"sops"}, args...), name)...)
	return o.Stdout, o.Status == 0
}

func withCRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func TestFilesSavedOnWindowsMatchSOPS(t *testing.T) {
	for name, text := range map[string]string{
		"crlf.env":  "# note\r\nUSER=reporter\r\ndata=tangerine\r\n",
		"bom.env":   "\ufeffUSER=reporter\ndata=tangerine\n",
		"both.ini":  "\ufeff; one\r\n; two\r\n[db]\r\nuser = \"\"\"a\r\nb\"\"\"\r\n# note\r\ndata = \"\"\"c\r\nd\"\"\"\r\n",
		"both.yaml": "\ufeff# note\r\nuser: |\r\n  reporter\r\ndata: \"a\\r\\nb\"\r\n",
		"crlf.json": "{\"user\": \"a\\r\\n\",\r\n\"data\": 1}\r\n",
	} {
		for _, rule := range []string{"", "encrypted_regex: ^data$", "mac_only_encrypted: true\nencrypted_regex: ^data$"} {
			t.Run(name+" "+rule, func(t *testing.T) {
				t.Parallel()
				p := newPeer(t)
				encrypted := p.encrypt(name, text, rule)
				got, err := p.ours(name, encrypted)
				if want := p.run(map[string]string{name: encrypted}, "decrypt", name); err != nil || got != want {
					t.Errorf("got %q and %v; sops gives %q", got, err, want)
				}
			})
		}
	}
}

var (
	anyKey  = rapid.SampledFrom([]string{"data", "user", "a_x", "b_unencrypted", "c.d", "on"})
	anyText = rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"a", "no", "1", "0x1f", "2024-01-02", " ", "\t", "#", ";", "=", ":", `"`, "'", "`", `\n`, `\`, "%(user)s", "é", "mark"}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(t, "pieces"), "")
	})
)

// anyValue draws JSON, which is also YAML.
func anyValue(t *rapid.T, depth int) string {
	switch rapid.IntRange(0, min(1+depth*2, 3)).Draw(t, "shape") {
	case 0:
		return rapid.SampledFrom([]string{"null", "true", "0", "-7", "1.0", "2.50", "1e3", "1e21", "9007199254740993", `"a\r\nb\n"`}).Draw(t, "literal")
	case 1:
		text, _ := json.Marshal(anyText.Draw(t, "text"))
		return string(text)
	case 2:
		return "[" + anyValue(t, depth-1) + ", " + anyValue(t, depth-1) + "]"
	}
	return fmt.Sprintf("{%q: %s}", anyKey.Draw(t, "key"), anyValue(t, depth-1))
}

func anyFile(t *rapid.T, format Format) string {
	var lines []string
	for _, key := range rapid.SliceOfNDistinct(anyKey, 1, 5, rapid.ID).Draw(t, "keys") {
		if format == INI && rapid.Bool().Draw(t, "section") {
			lines = append(lines, "["+anyKey.Draw(t, "name")+"]")
		}
		for range rapid.IntRange(0, 2).Draw(t, "comments") {
			if format != JSON {
				lines = append(lines, "# "+anyText.Draw(t, "comment"))
			}
		}
		if format == JSON || format == YAML {
			lines = append(lines, fmt.Sprintf("%q: %s", key, anyValue(t, 2)))
		} else {
			lines = append(lines, key+"="+anyText.Draw(t, "value"))
		}
	}
	if format == JSON {
		return "{" + strings.Join(lines, ",\n") + "}\n"
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestGeneratedFilesMatchSOPS(t *testing.T) {
	p, dir, compared := newPeer(t), t.TempDir(), 0
	testenv.PropertyN(t, 30, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a.env", "a.ini", "a.json", "a.yaml"}).Draw(t, "name")
		text := anyFile(t, FormatOf(name))
		if rapid.Bool().Draw(t, "CRLF before") {
			text = withCRLF(text)
		}
		rule := strings.ReplaceAll(rapid.SampledFrom(rules).Draw(t, "rule"), "\n", "\n  ")
		testenv.Write(p, dir, map[string]string{".sops.yaml": "creation_rules:\n- age: " + p.recipient + "\n  " + rule + "\n"})
		encrypted, ok := p.try(dir, name, text, "encrypt")
		if rapid.Bool().Draw(t, "CRLF after") && name != "a.env" {
			encrypted = withCRLF(encrypted)
		}
		want, opens := p.try(dir, name, encrypted, "decrypt")
		if !ok || !opens {
			t.Skip("sops refuses it")
		}
		compared++
		got, err := p.ours(name, encrypted)
		if err != nil || got != want && (name != "a.yaml" || !sameYAML(got, want)) {
			t.Fatalf("%q: got %q and %v; sops gives %q", text, got, err, want)
		}
	})
	t.Logf("compared %d files", compared)
}

// sameYAML allows for other quotes: ours also suit YAML 1.1.
func sameYAML(a, b string) bool {
	var x, y map[string]any
	return yaml.Unmarshal([]byte(a), &x) == nil && yaml.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}
