package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/sandbox"
)

// service describes one kind of key that the sops program opens.
type service struct {
	// shape is the form of a key's name. Outside it, a part could be read as
	// another host or path than the one that was allowed.
	shape *regexp.Regexp
	// fields matches the names of the fields that sops is given. It takes ROLE for role, for one.
	fields *regexp.Regexp
}

const keyURL = `^https?://[\w.-]+(:\d+)?(/+\w[\w.-]*)+/?$`

func newService(shape, fields string) service {
	return service{regexp.MustCompile(shape), regexp.MustCompile(`^(enc|created_at|` + fields + `)$`)}
}

// services compiles its patterns on first use, which keeps them out of every command's start-up.
var services = sync.OnceValue(func() map[string]service {
	return map[string]service{
		// The region becomes part of a host's name.
		"kms": newService(`^arn:aws[\w-]*:kms:[a-z]+(-[a-z]+)+-\d+:\d+:(key|alias)/[\w/-]+$`,
			`arn|role|aws_profile|context__map_[^=\n]+`),
		"gcp_kms":  newService(`^projects(/[\w:-][\w.:-]*)+$`, `resource_id`),
		"hckms":    newService(`^[\w-]+:[\w-]+$`, `key_id`),
		"azure_kv": newService(keyURL, `vault_url|name|version`),
		"hc_vault": newService(keyURL, `vault_address|engine_path|key_name`),
	}
})

func (s slot) hasValidName() bool {
	kind, known := services()[s.kind]
	return known && kind.shape.MatchString(s.name())
}

// allowedBy reports whether the key is allowed, and any AWS role or profile that it names.
func (s slot) allowedBy(allows func(key string) bool) bool {
	role, profile := s.fields["role"], s.fields["aws_profile"]
	return s.hasValidName() && allows(s.name()) && (role == "" || allows(role)) && (profile == "" || allows("profile:"+profile))
}

var azureVault = regexp.MustCompile(`(?i)^https://[a-z0-9-]+\.(vault|managedhsm)\.(azure\.net|azure\.cn|usgovcloudapi\.net)(:443)?/?$`)

// checkForUser returns an error unless the user's own login may be used for the key.
// The file may come from a branch under review, so it chooses neither the server
// that gets the login, nor which login that is.
func (s slot) checkForUser(getenv func(string) string) error {
	const why = "a file may not choose where your login goes"
	address, profile := s.fields["vault_address"], s.fields["aws_profile"]
	switch {
	case !s.hasValidName():
		return fmt.Errorf("its %.40s key has no valid name", s.kind)
	case s.kind == "hc_vault" && !strings.EqualFold(strings.TrimRight(address, "/"), strings.TrimRight(getenv("VAULT_ADDR"), "/")):
		return fmt.Errorf("%s is not VAULT_ADDR, and %s; if that server is yours, set VAULT_ADDR to it", address, why)
	case s.kind == "azure_kv" && !azureVault.MatchString(s.fields["vault_url"]):
		return fmt.Errorf("%s is not a vault in Azure, and %s", s.fields["vault_url"], why)
	case s.kind == "kms" && profile != "" && profile != getenv("AWS_PROFILE"):
		return fmt.Errorf("the profile %.40q is not AWS_PROFILE, and a file may not choose among your logins; if it is meant, set AWS_PROFILE to it", profile)
	}
	return nil
}

// askSOPS opens a slot with the sops program. That gets a file with this one slot
// and no data, so it calls no other service, and is told to give the key to a new
// age identity. A nil env is this process's.
func askSOPS(s slot, env []string) ([]byte, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	text := "sops_version=3.9.0\nsops_mac=none\nsops_lastmodified=2000-01-01T00:00:00Z\n"
	for name, value := range s.fields {
		if !services()[s.kind].fields.MatchString(name) {
			continue
		}
		text += fmt.Sprintf("sops_%s__list_0__map_%s=%s\n", s.kind, name, strings.ReplaceAll(value, "\n", `\n`))
	}
	dir, err := os.MkdirTemp("", "slipway-sops-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	name, rules := filepath.Join(dir, "key.env"), "creation_rules: [age: "+identity.Recipient().String()+"]"
	err = errors.Join(os.WriteFile(name, []byte(text), 0o600), os.WriteFile(filepath.Join(dir, "rules.yaml"), []byte(rules), 0o600))
	if err != nil {
		return nil, err
	}
	if env != nil {
		env = append([]string{"HOME=" + dir}, env...)
	}
	if _, err := runProgram(dir, env, "", "sops", "--config", "rules.yaml", "updatekeys", "--yes", "key.env"); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	updated, err := parseDotenv(data)
	if err != nil {
		return nil, err
	}
	return decryptAge(updated.metadata()["age__list_0__map_enc"], identity)
}

// commandTimeout leaves time to unlock a password manager.
const commandTimeout = 2 * time.Minute

// runProgram returns what a program prints. Its error has the program's complaint on one line.
func runProgram(dir string, env []string, stdin string, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	wait, err := sandbox.Start(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("it needs the %s program, which is not installed", argv[0])
	}
	if err == nil {
		err = wait()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.600s", argv[0], err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return stdout.Bytes(), nil
}
