package sops

import (
	"encoding/json"
	"strings"
	"testing"

	yaml "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func TestQuotingAnEncryptedFileIsNotBeingOne(t *testing.T) {
	for _, name := range []string{"database.yaml", "mail.env"} {
		encrypted := example(t, name)
		quoted, err := json.Marshal(map[string]string{"file": encrypted})
		testenv.Must(t, err)
		for _, text := range []string{string(quoted), "file: |\n  " + strings.ReplaceAll(encrypted, "\n", "\n  "), "sops: {enabled: true}"} {
			if format, ok := Detect(name, []byte(text)); ok {
				t.Errorf("taken for %s:\n%s", format, text)
			}
		}
	}
}

// The writer follows YAML 1.2, and manifests are read as YAML 1.1.
func TestStringsSurviveBeingWritten(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"no", "Y", "off", "~", "null", "0", "7", "9", "_", ".", "e", "x", "o", "b", "-", "+", ":", "<<", "=", "#", "---", "2024-01-02",
		" ", "\t", "\n", "\r", "\x00", "\u0085", "\u00a0", "\u2028", "\ufeff", `"`, "'", "|",
	})
	testenv.Property(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), "")
		list := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!str", Value: want}}}
		top := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "list"}, list}}
		w, _ := newWalker(make([]byte, dataKeySize), nil, rule{matches: func(string) bool { return true }}, Decrypter{Keys: &Keyring{}})
		text, err := (&yamlFile{docs: []*yaml.Node{{Kind: yaml.DocumentNode, Content: []*yaml.Node{top}}}}).decrypt(w)
		if err != nil {
			t.Fatal(err)
		}
		docs, err := manifest.Parser{}.Documents("f", text)
		if err != nil || manifest.Get(docs[0], "list").([]manifest.Value)[0] != want {
			t.Fatalf("%q was written as %q, and read as %q with %v", want, text, docs, err)
		}
	})
}

func TestRedact(t *testing.T) {
	var r Redactor
	for _, value := range []string{"tangerine", "rine-42", "no", "line one\nsay \"two\""} {
		r.Add(value)
	}
	got := r.Redact(`no: tangerine-42, dGFuZ2VyaW5l, "line one\nsay \"two\"", say "two"`)
	if want := `no: [decrypted], [decrypted], "[decrypted]", [decrypted]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzDecrypt(f *testing.F) {
	d := keysOf(example(f, "example-key.txt"))
	f.Add(example(f, "database.yaml"))
	f.Add(example(f, "mail.env"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{YAML, JSON, Dotenv, INI, Binary} {
			plain, err := d.Decrypt([]byte(text), format)
			if err != nil && (plain != nil || strings.Contains(err.Error(), "tangerine") || strings.Contains(err.Error(), "walnut")) {
				t.Errorf("as %s: got %q with %v", format, plain, err)
			}
		}
	})
}
