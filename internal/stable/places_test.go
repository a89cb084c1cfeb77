package stable

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

const (
	password = "randAlphaNum 12"
	helpers  = `{{ define "hex" }}{{ range until . }}{{ mod (randNumeric 4 | atoi) 16 | printf "%x" }}{{ end }}{{ end }}` +
		`{{ define "strong" }}{{ print (randAlpha 1 | lower) (randNumeric 1) (regexReplaceAll "\\W" (randAscii 8) "@") | shuffle }}{{ end }}`
)

func workload(name, annotation string) string {
	return "\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + ", annotations: {sum: '{{ " + annotation + " }}'}}}\n"
}

func TestAValueSurvivesAnUpgrade(t *testing.T) {
	const header = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	memo := `{{ if not .password }}{{ $_ := set . "password" (` + password + `) }}{{ end }}`
	want := valueOf(t, password)
	for name, upgraded := range map[string]templates{
		"the template is renamed":     {"z/other.yaml": secret("db", "value", password)},
		"an earlier key is added":     {"secret.yaml": secret("db", "admin", password, "value", password)},
		"an earlier Secret is added":  {"a.yaml": secret("a", "value", password), "secret.yaml": secret("db", "value", password)},
		"an unused call is added":     {"secret.yaml": "{{ $_ := " + password + " }}" + secret("db", "value", password)},
		"a checksum renders it twice": {"a.yaml": workload("a", `include "s.yaml" . | sha256sum`), "s.yaml": secret("db", "value", password)},
		"data becomes stringData":     {"secret.yaml": header + "stringData: {value: '{{ " + password + " }}'}"},
		"the namespace is named":      {"secret.yaml": strings.Replace(secret("db", "value", password), "name: db", "name: db\n  namespace: shop", 1)},
		"another template makes it":   {"a.yaml": memo + workload("a", ".password | sha256sum"), "s.yaml": secret("db", "value", ".password")},
		"a ConfigMap gets a copy": {
			"a.yaml": memo + "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '{{ .password }}'}}",
			"s.yaml": secret("db", "value", ".password"),
		},
		"a URL gets a copy":           {"s.yaml": memo + secret("db", "a-url", `print "db://me:" .password "@host"`, "value", ".password")},
		"a further Secret has a copy": {"s.yaml": memo + secret("db-binding", "a", ".password") + secret("db", "value", ".password")},
		"a hash is stored beside it":  {"s.yaml": memo + secret("db", "auth", `htpasswd "me" .password`, "value", ".password")},
		"only the Secret's copy is transformed": {
			"s.yaml": memo + workload("a", ".password | sha256sum") + secret("db", "value", ".password | swapcase | nospace"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := upgraded.render(t).entry("value"); !strings.EqualFold(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestALineOfAFileKeepsItsValue(t *testing.T) {
	conf := func(lines ...string) string {
		text := "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  conf: |\n    " + strings.Join(lines, "\n    ")
		return templates{"s.yaml": strings.ReplaceAll(text, "VALUE", "{{ "+password+" }}")}.render(t).entry("conf")
	}
	want := strings.TrimSpace(strings.TrimPrefix(conf("password = VALUE"), "password = "))
	for _, lines := range [][]string{
		{"# Settings.", "admin_password = VALUE", "password = VALUE"},
		{"users: [", `  { user: "me", token: "VALUE", password: "VALUE" }`},
		{"<password>VALUE</password>"},
	} {
		if got := conf(lines...); !regexp.MustCompile(`\bpassword\W+` + want).MatchString(got) {
			t.Errorf("the password is not %s in %q", want, got)
		}
	}
}

var expressions = []string{
	password, "randAlpha 3", "randNumeric 1", "randInt 0 2", "randAlphaNum 20 | lower | trunc 9", "randBytes 16", "uuidv4",
	`include "hex" 9`, `include "strong" .`, `shuffle "abcdefghijklmnop"`, `randAlphaNum 8 | sha256sum | trunc 20`, `genPrivateKey "ed25519"`,
}

// Each version of a chart spreads some of the same entries over templates in its own way, among unused calls and checksums.
func TestNoRearrangementChangesAValue(t *testing.T) {
	type entry struct{ secret, expression string }
	testenv.PropertyN(t, 60, func(t *rapid.T) {
		var entries []entry
		for i := range rapid.IntRange(1, 5).Draw(t, "entries") {
			entries = append(entries, entry{fmt.Sprint("s", i), rapid.SampledFrom(expressions).Draw(t, "expression")})
		}
		version := func() rendered {
			files := templates{"_helpers.tpl": helpers}
			for _, e := range rapid.Permutation(entries).Draw(t, "order")[rapid.IntRange(0, len(entries)-1).Draw(t, "dropped"):] {
				file := rapid.SampledFrom([]string{"b.yaml", "m.yaml", "y.yaml"}).Draw(t, "file")
				if rapid.Bool().Draw(t, "unused call") {
					files[file] += "{{ $_ := " + rapid.SampledFrom(expressions[:7]).Draw(t, "unused") + " }}"
				}
				files[file] += secret(e.secret, "value", e.expression)
				if rapid.Bool().Draw(t, "checksum") {
					files[rapid.SampledFrom([]string{"a.yaml", "z.yaml"}).Draw(t, "workloads")] += workload(e.secret, `include "`+file+`" . | sha256sum`)
				}
			}
			return files.render(t)
		}
		before, after := version(), version()
		for _, e := range entries {
			was, is := before["Secret/"+e.secret].Text("data", "value"), after["Secret/"+e.secret].Text("data", "value")
			if was != "" && is != "" && was != is {
				t.Fatalf("%s changes from %s to %s", e.expression, was, is)
			}
		}
	})
}

func TestEachInputGivesOtherValues(t *testing.T) {
	seed, err := ParseSeed([]byte(strings.Repeat("a", MinSeed)))
	testenv.Must(t, err)
	files := templates{"s.yaml": secret("db", "value", password, "other", password) + secret("cache", "value", password)}
	seen := map[string]string{}
	add := func(name string, key Key, release, namespace string) {
		chart := files.chart(nil)
		chart.Release, chart.Namespace = release, namespace
		out, err := Render(chart, Options{Key: key})
		testenv.Must(t, err)
		if len(out.Secrets) != 3 {
			t.Fatalf("%s: got the secrets %v", name, out.Secrets)
		}
		for _, value := range out.Secrets {
			if other, repeated := seen[value]; repeated {
				t.Errorf("%s gives the same value as %s", name, other)
			}
			seen[value] = name
		}
	}
	add("the start", seed.ForApp("ab", "c", ""), "r", "n")
	add("another seed", seed.Derive("other").ForApp("ab", "c", ""), "r", "n")
	add("another project", seed.ForApp("x", "c", ""), "r", "n")
	add("another app", seed.ForApp("ab", "x", ""), "r", "n")
	add("the same letters", seed.ForApp("a", "bc", ""), "r", "n")
	add("a salt", seed.ForApp("ab", "c", "1"), "r", "n")
	add("another release", seed.ForApp("ab", "c", ""), "x", "n")
	add("another namespace", seed.ForApp("ab", "c", ""), "r", "x")
}

func TestHowOftenAChartIsExecuted(t *testing.T) {
	checksum := workload("a", `include "s.yaml" . | sha256sum`)
	for name, c := range map[string]struct {
		files templates
		want  int
	}{
		"no random call":         {templates{"s.yaml": secret("db", "value", `"fixed"`)}, 1},
		"passwords and checksum": {templates{"a.yaml": checksum, "s.yaml": secret("db", "a", password, "b", password, "c", "uuidv4")}, 3},
		"a certificate":          {templates{"s.yaml": `{{ $c := genCA "ca" 1 }}` + secret("db", "a", "$c.Cert", "b", "$c.Key")}, 3},
		"unused calls":           {templates{"s.yaml": "{{ range until 3 }}{{ $_ := uuidv4 }}{{ end }}" + secret("db", "a", password)}, 4},
		"a call for each digit":  {templates{"_h.tpl": helpers, "s.yaml": secret("db", "a", `include "hex" 64`, "b", `include "hex" 64`)}, 5},
	} {
		passes := 0
		_, err := Render(c.files.chart(&passes), testOptions(t))
		testenv.Must(t, err)
		if passes != c.want {
			t.Errorf("%s: %d times, want %d", name, passes, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{{ range until (randInt 1 9) }}{{ $_ := uuidv4 }}{{ end }}`:        "a random value decides",
		`{{ if randInt 0 2 }}` + secret("db", "value", `"x"`) + `{{ end }}`: "a random value decides",
		`{{ range until 5001 }}{{ $_ := uuidv4 }}{{ end }}`:                 "allows 5000 calls",
		`{{ $_ := genCA "ca" 0 }}`:                                          "valid for 1 to 106751 days, not 0",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: { {{ range until 201 }}k{{ . }}: '{{ randAlpha 2 }}', {{ end }} }}": "about 200 short",
	} {
		if _, err := Render(templates{"a.yaml": text}.chart(nil), testOptions(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestAContrastDiffersFromAnyThrowawayValue(t *testing.T) {
	files := templates{"s.yaml": secret("db", "coin", "randInt 0 2", "digit", "randNumeric 1", "letter", "randAlpha 1", "order", `shuffle "ab"`)}
	out, err := Contrast(files.chart(nil), testTime)
	testenv.Must(t, err)
	contrast := parseOutput(t, out)["Secret/db"].Data
	for seed := range 100 {
		throwaway := files.renderWith(t, Options{Key: Key{byte(seed)}, Throwaway: true})["Secret/db"].Data
		if paths := manifest.Differences(throwaway, contrast); len(paths) != 4 {
			t.Fatalf("with seed %d, only %v differ", seed, paths)
		}
	}
}
