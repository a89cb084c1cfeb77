package sops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"filippo.io/age"
)

// UserKeys returns a Keyring of the places where SOPS looks. It may run the user's
// key commands, age plugins, gpg and sops, so it is not for a shared server.
func UserKeys() *Keyring {
	k := &Keyring{
		ready: func() error { return nil }, pgp: askGPG, service: askSOPSAsUser,
		advice: func(kind string) string {
			if kind != "age" {
				return "check that `sops decrypt` opens it"
			}
			return "put its key in the file that SOPS_AGE_KEY_FILE names, in SOPS_AGE_KEY, or in sops/age/keys.txt in your configuration directory"
		},
	}
	add := func(origin, where string, read func(where string) ([]byte, error)) {
		if where == "" {
			return
		}
		k.age = append(k.age, sync.OnceValues(func() (identities []age.Identity, err error) {
			text, err := read(where)
			if err == nil {
				identities, err = parseIdentities(string(text), true)
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", origin, err)
			}
			return identities, err
		}))
	}
	variable := func(name string, read func(string) ([]byte, error)) { add(name, os.Getenv(name), read) }
	usual := func(dir, name string) {
		if dir != "" {
			add(name, filepath.Join(dir, name), readIfThere)
		}
	}
	config, home := os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")
	if config == "" {
		config, _ = os.UserConfigDir()
	}
	variable("SOPS_AGE_KEY", func(text string) ([]byte, error) { return []byte(text), nil })
	variable("SOPS_AGE_KEY_FILE", readNamed)
	usual(config, "sops/age/keys.txt")
	variable("SOPS_AGE_SSH_PRIVATE_KEY_FILE", readNamed)
	// Commands come late, since they may prompt.
	variable("SOPS_AGE_KEY_CMD", runCommand)
	variable("SOPS_AGE_SSH_PRIVATE_KEY_CMD", runCommand)
	usual(home, ".ssh/id_ed25519")
	usual(home, ".ssh/id_rsa")
	return k
}

func askSOPSAsUser(s slot) ([]byte, error) {
	if err := s.checkForUser(os.Getenv); err != nil {
		return nil, err
	}
	return askSOPS(s, nil)
}

// readNamed leaves the name out of its error, in case the key itself was given for it.
func readNamed(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return text, err
}

func readIfThere(name string) ([]byte, error) {
	text, err := readNamed(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func runCommand(line string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.WaitDelay = time.Second
	return cmd.Output()
}
