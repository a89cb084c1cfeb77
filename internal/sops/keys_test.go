package sops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/testenv"
)

// example returns a file of the example, so that these tests need no sops.
func example(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata/examples/sops", name))
	testenv.Must(t, err)
	return string(data)
}

// noUserKeys empties SOPS's usual places, and returns the new home directory.
func noUserKeys(t *testing.T) string {
	for _, name := range []string{"KEY", "KEY_FILE", "KEY_CMD", "SSH_PRIVATE_KEY_FILE", "SSH_PRIVATE_KEY_CMD"} {
		t.Setenv("SOPS_AGE_"+name, "")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home+"/config")
	return home
}

func TestUsualPlaces(t *testing.T) {
	key, encrypted := example(t, "example-key.txt"), []byte(example(t, "mail.env"))
	other, err := age.GenerateX25519Identity()
	testenv.Must(t, err)
	words := strings.Fields(key)
	dir := testenv.Write(t, t.TempDir(), map[string]string{"sops/age/keys.txt": key})
	for name, value := range map[string]string{
		"SOPS_AGE_KEY":      other.String() + " " + words[len(words)-1],
		"SOPS_AGE_KEY_FILE": dir + "/sops/age/keys.txt",
		"SOPS_AGE_KEY_CMD":  "cat '" + dir + "/sops/age/keys.txt'",
		"XDG_CONFIG_HOME":   dir,
	} {
		noUserKeys(t)
		if _, err := (Decrypter{Keys: UserKeys()}).Decrypt(encrypted, Dotenv); err == nil || !strings.Contains(err.Error(), "SOPS_AGE_KEY_FILE") {
			t.Errorf("without %s: got %v", name, err)
		}
		t.Setenv(name, value)
		if plain, err := (Decrypter{Keys: UserKeys()}).Decrypt(encrypted, Dotenv); string(plain) != "SMTP_TOKEN=walnut-77\n" {
			t.Errorf("%s: got %q and %v", name, plain, err)
		}
		if _, err := keysOf(other.String()).Decrypt(encrypted, Dotenv); err == nil || !strings.Contains(err.Error(), "ageKeys in SLIPWAY_POLICY") {
			t.Errorf("a project with %s set: got %v", name, err)
		}
	}
}

func TestUnusableProjectKeys(t *testing.T) {
	for key, want := range map[string]string{
		"# note\nAGE-SECRET-KEY-1QUINCE":                "file 1 of the project's ageKeys: line 2 is not an age key",
		"AGE-PLUGIN-QUINCE-1QQQQQQ":                     "is for an age plugin, which slipway does not run",
		"-----BEGIN OPENSSH PRIVATE KEY-----\nQUINCE\n": "is not an Ed25519 or RSA SSH key",
	} {
		_, err := keysOf(key).Decrypt([]byte(example(t, "mail.env")), Dotenv)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "QUINCE") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPostQuantumKey(t *testing.T) {
	p := newPeer(t)
	identity, err := age.GenerateHybridIdentity()
	testenv.Must(t, err)
	p.key, p.recipient = identity.String(), p.recipient+","+identity.Recipient().String()
	if plain, err := p.ours("a.env", p.encrypt("a.env", "A=1\n", "")); plain != "A=1\n" {
		t.Errorf("got %q and %v", plain, err)
	}
}

func TestSSHKey(t *testing.T) {
	testenv.Need(t, "ssh-keygen")
	p, home := newPeer(t), noUserKeys(t)
	testenv.Must(t, os.Mkdir(home+"/.ssh", 0o700))
	testenv.Output(t, home, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", ".ssh/id_ed25519")
	p.recipient = strings.TrimSpace(testenv.Output(t, home, nil, "ssh-keygen", "-y", "-f", ".ssh/id_ed25519"))
	if plain, err := (Decrypter{Keys: UserKeys()}).Decrypt([]byte(p.encrypt("a.env", "A=1\n", "")), Dotenv); string(plain) != "A=1\n" {
		t.Errorf("got %q and %v", plain, err)
	}
}
