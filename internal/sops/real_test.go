package sops

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// peer is the real sops, with a key of its own.
type peer struct {
	*testing.T
	key, recipient string
}

func newPeer(t *testing.T) peer {
	testenv.Need(t, "sops")
	identity, err := age.GenerateX25519Identity()
	testenv.Must(t, err)
	return peer{t, identity.String(), identity.Recipient().String()}
}

func (p peer) run(files map[string]string, args ...string) string {
	p.Helper()
	dir := testenv.Write(p, p.TempDir(), files)
	return testenv.Output(p, dir, []string{"SOPS_AGE_KEY=" + p.key, "HOME=" + dir}, append([]string{"sops"}, args...)...)
}

// encrypt takes a rule as it stands in .sops.yaml.
func (p peer) encrypt(name, text, rule string) string {
	p.Helper()
	config := "creation_rules:\n- age: " + p.recipient + "\n  " + strings.ReplaceAll(rule, "\n", "\n  ") + "\n"
	return p.run(map[string]string{name: text, ".sops.yaml": config}, "encrypt", name)
}

func keysOf(texts ...string) Decrypter {
	return Decrypter{Keys: ProjectKeys(func() (Project, error) { return Project{Age: texts}, nil })}
}

func (p peer) ours(name, encrypted string) (string, error) {
	p.Helper()
	format, ok := Detect(name, []byte(encrypted))
	if !ok {
		p.Fatalf("not seen to be encrypted:\n%s", encrypted)
	}
	plain, err := keysOf(p.key).Decrypt([]byte(encrypted), format)
	return string(plain), err
}

const secret = `apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  user: reporter
  # mark
  password: tangerine-42
  answer: "no"
`

var samples = map[string]string{
	"secret.yaml":  secret,
	"several.yaml": secret + "---\n# second\nkind: Other\ndata: {a: 1}\n---\nlast_x: [1, two]\n",
	"types.yml": `data:
  strings: ["no", on, "y", "1", "1e3", "0755", "0o7", "null", "~", "", "1:30", "2024-01-02", "a: b", " é\t", "#", "=", "1_0"]
  numbers: [0, -7, 0755, 0x1f, 1.5, 1.0, 1e21, 1e-7, 9007199254740993, .inf]
  others: [true, false, null, 2024-01-02, 2024-01-02T03:04:05.5+01:00, {}, [], [[a]], !!binary /w==]
  on: a key that YAML 1.1 misreads
  text: |
    one
      two
base_unencrypted: &base {n: 1, f: 2.50, b: true, t: 2024-01-02, s: "no", none: null}
copy_x: *base
`,
	"comments.yaml": `# top

# first
a: 1 # beside
data:
  # mark
  b: two
  c: three # mark
  list:
    # over an item
    - x
    # mark
    - y
    - z # beside an item
    - k: v
      # mark
      l: w
  # mark
  nested:
    # inside
    d: four
  e: five
  # under
z_x: last
# end
`,
	"types.json": `{"data": {"s": ["no", "", "<a&b>", "é\n\u2028", " a\nb", "<<"], "n": [1, -2.5, 1e21, 12345678901, 9007199254740993], "o": [true, null, {}, []]},
"a_unencrypted": [1, 2.50, 1e3, false, "x", 9007199254740993], "b_x": "y"}`,
	"data.json": `{"data": "not a binary file"}`,
	"app.env":   "# note\ndata=a=b\nQUOTED=\"x y\"\n\n# mark\nLINES=one\\ntwo\nEMPTY=\nA_unencrypted=1\nB_x=2\n",
	"app.ini":   "top = 1\n; about\n[data]\n; mark\nuser = reporter\nlonger_x = `a;b`\nempty =\n[other]\nlines = \"\"\"a\nb\"\"\"\nc_unencrypted = \" d \"\n",
	"key.bin":   "\x00\xff\xfe binary\r\n",
}

var rules = []string{
	"", "unencrypted_suffix: _x", "encrypted_suffix: _x", "unencrypted_regex: ^(kind|data)$", "encrypted_regex: ^(data|stringData)$",
	"unencrypted_comment_regex: mark", "encrypted_comment_regex: mark",
	"mac_only_encrypted: true", "mac_only_encrypted: true\nencrypted_regex: ata$",
}

func TestSameBytesAsSOPS(t *testing.T) {
	for name, text := range samples {
		for _, rule := range rules {
			if name == "key.bin" && rule != "" {
				continue
			}
			t.Run(name+" "+rule, func(t *testing.T) {
				t.Parallel()
				p := newPeer(t)
				encrypted := p.encrypt(name, text, rule)
				got, err := p.ours(name, encrypted)
				testenv.Must(t, err)
				// Some releases fail their own MAC where a list holds a comment.
				if want := p.run(map[string]string{name: encrypted}, "decrypt", "--ignore-mac", name); got != want {
					t.Errorf("got:\n%s\nsops gives:\n%s", got, want)
				}
			})
		}
	}
}

func TestChangedFiles(t *testing.T) {
	p := newPeer(t)
	encrypted := p.encrypt("s.yaml", secret, "encrypted_regex: ^stringData$")
	for _, c := range []struct{ name, pattern, with, want string }{
		{"a clear value", `name: db`, "name: other", ErrMAC.Error()},
		{"a value removed", ` +user: .*\n`, "", ErrMAC.Error()},
		{"values reordered", `(apiVersion: .*\n)(kind: .*\n)`, "$2$1", ErrMAC.Error()},
		{"the time", `lastmodified: "2`, `lastmodified: "1`, ErrMAC.Error()},
		{"the MAC's reach", `(?m)^    version:`, "    mac_only_encrypted: true\n$0", ErrMAC.Error()},
		{"a key renamed", `password:`, "pass:", "stringData.pass cannot be decrypted"},
		{"a type", `(password: .*type:)str`, "${1}int", "stringData.password cannot be decrypted"},
		{"no nonce", `(password: .*iv:)[^,]*`, "$1", "stringData.password cannot be decrypted"},
		{"a clear value added", `stringData:\n`, "$0    more: tangerine\n", "stringData.more is not encrypted"},
		{"an alias", `kind: Secret`, "kind: &k Secret\nagain: *k", "again is an alias"},
		{"a document added", `\z`, "---\nkind: Other\n", "not encrypted together"},
		{"two rules", `(?m)^    version:`, "    encrypted_suffix: x\n$0", "only one is allowed"},
		{"another key type", `    age:`, "    pgp:", "no key fits; ask the operator to add its key to the project's pgpKeys"},
	} {
		plain, err := p.ours("s.yaml", regexp.MustCompile(c.pattern).ReplaceAllString(encrypted, c.with))
		if err == nil || plain != "" || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "tangerine") {
			t.Errorf("%s: got %q and %v, want the error %q", c.name, plain, err, c.want)
		}
	}
}

func TestMACInEveryFormat(t *testing.T) {
	p := newPeer(t)
	for name, clear := range map[string]string{"types.json": `"x"`, "app.env": "unencrypted=1", "app.ini": `" d "`} {
		changed := strings.Replace(p.encrypt(name, samples[name], ""), clear, strings.NewReplacer("x", "y", "1", "2", " d", " e").Replace(clear), 1)
		if _, err := p.ours(name, changed); !errors.Is(err, ErrMAC) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestKeyGroups(t *testing.T) {
	peers := []peer{newPeer(t), newPeer(t), newPeer(t), newPeer(t)}
	for threshold := 2; threshold <= len(peers); threshold++ {
		config, keys := fmt.Sprintf("creation_rules:\n- shamir_threshold: %d\n  key_groups:\n", threshold), []string{}
		for _, p := range peers {
			config, keys = config+"  - age: ["+p.recipient+"]\n", append(keys, p.key)
		}
		for name, format := range map[string]Format{"secret.yaml": YAML, "app.env": Dotenv, "app.ini": INI} {
			p := peers[0]
			p.key = strings.Join(keys, "\n")
			encrypted := p.run(map[string]string{name: samples[name], ".sops.yaml": config}, "encrypt", name)
			want := p.run(map[string]string{name: encrypted}, "decrypt", name)
			for _, held := range [][]string{keys[:threshold], keys[len(keys)-threshold:]} {
				if plain, err := keysOf(held...).Decrypt([]byte(encrypted), format); string(plain) != want {
					t.Errorf("%s with %d groups: got %q and %v", name, threshold, plain, err)
				}
			}
			_, err := keysOf(keys[1:threshold]...).Decrypt([]byte(encrypted), format)
			if !errors.Is(err, ErrOtherKeys) || !strings.Contains(err.Error(), fmt.Sprintf("needs %d of its SOPS key groups, and %d opened", threshold, threshold-1)) {
				t.Errorf("%s with a group too few: got %v", name, err)
			}
		}
	}
}

func TestWindowsLineEnds(t *testing.T) {
	p := newPeer(t)
	for _, name := range []string{"secret.yaml", "app.env", "app.ini", "key.bin"} {
		encrypted := p.encrypt(name, samples[name], "")
		want, _ := p.ours(name, encrypted)
		if got, err := p.ours(name+".enc", "\ufeff"+strings.ReplaceAll(encrypted, "\n", "\r\n")); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestObjectNeedsNoMAC(t *testing.T) {
	p := newPeer(t)
	parse := func(text string) manifest.Map {
		objects, err := manifest.Parse("s.yaml", []byte(strings.Replace(text, "name: db", "name: prod-db", 1)))
		testenv.Must(t, err)
		return objects[0].Data
	}
	text := secret + "spec:\n  list:\n  # a note\n  - 9007199254740993\n  - true\n  - 1.5\n"
	for _, rule := range []string{"encrypted_regex: ^(stringData|spec)$", "encrypted_comment_regex: mark"} {
		got, err := keysOf(p.key).DecryptObject(parse(p.encrypt("s.yaml", text, rule)))
		if want := parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v and %v, want %v", rule, got, err, want)
		}
	}
}
