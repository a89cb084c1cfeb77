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
	"time"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/sandbox"
)

// keyShapes are the forms of a key's name. Outside them, a part could be read
// as another host or path than the one that a pattern matched.
var keyShapes = map[string]*regexp.Regexp{
	"kms":      regexp.MustCompile(`^arn:aws[\w-]*:kms:[\w-]+:\d+:(key|alias)/[\w/-]+$`),
	"gcp_kms":  regexp.MustCompile(`^projects(/[\w:-][\w.:-]*)+$`),
	"hckms":    regexp.MustCompile(`^[\w-]+:[\w-]+$`),
	"azure_kv": keyURL,
	"hc_vault": keyURL,
}

var keyURL = regexp.MustCompile(`^https?://[\w.-]+(:\d+)?(/+\w[\w.-]*)+/?$`)

// allowedBy reports whether the key is allowed, and any AWS role or profile that it names.
func (s slot) allowedBy(allows func(key string) bool) bool {
	shape, role, profile := keyShapes[s.kind], s.fields["role"], s.fields["aws_profile"]
	return shape != nil && shape.MatchString(s.name()) && allows(s.name()) &&
		(role == "" || allows(role)) && (profile == "" || allows("profile:"+profile))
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
		if strings.ContainsAny(name, "=\n") {
			return nil, errDamagedKey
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
