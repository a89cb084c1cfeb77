package sops

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/cause"
)

// Keyring opens the data keys of files. It reads nothing until it is needed.
type Keyring struct {
	// Offline keeps it from asking a key service.
	Offline bool
	// Placeholders uses no key at all, and gives each encrypted value a placeholder.
	Placeholders bool

	// ready fails if there are no keys to try at all.
	ready func() error
	age   []source
	// pgp and service each open one slot.
	pgp, service func(slot) ([]byte, error)
	// advice ends the error for a file that no key fits, by the kind of its first slot.
	advice func(kind string) string
}

// Project holds what the operator gives one project.
type Project struct {
	// Age and PGP hold the texts of key files.
	Age, PGP []string
	// Allows reports whether the sops program may be asked for a KMS or Vault key.
	Allows func(key string) bool
	// Env is all that the program gets, as NAME=VALUE.
	Env []string
}

// ProjectKeys returns a Keyring of what read returns, and of nothing else.
func ProjectKeys(read func() (Project, error)) *Keyring {
	read = sync.OnceValues(read)
	project := func() Project { p, _ := read(); return p } // ready reports the error.
	identities := func() (all []age.Identity, problem error) {
		for i, text := range project().Age {
			more, err := parseIdentities(text, false)
			if err != nil && problem == nil {
				problem = fmt.Errorf("file %d of the project's ageKeys: %w", i+1, err)
			}
			all = append(all, more...)
		}
		return all, problem
	}
	return &Keyring{
		ready: func() error { _, err := read(); return err },
		age:   []source{sync.OnceValues(identities)},
		pgp:   withPGPKeys(func() []string { return project().PGP }),
		service: func(s slot) ([]byte, error) {
			if p := project(); p.Allows == nil || !s.allowedBy(p.Allows) {
				return nil, nil
			}
			return askSOPS(s, project().Env)
		},
		advice: func(kind string) string {
			list := cmp.Or(map[string]string{"age": "ageKeys", "pgp": "pgpKeys"}[kind], "sopsKeys")
			return "ask the operator to add its key to the project's " + list + " in SLIPWAY_POLICY"
		},
	}
}

// ErrOtherKeys marks a file for which another program may have a key.
var ErrOtherKeys = errors.New("has keys of another kind than age")

// dataKey opens enough of a file's key groups.
func (k *Keyring) dataKey(meta fields) ([]byte, error) {
	if err := k.ready(); err != nil {
		return nil, fmt.Errorf("is encrypted with SOPS: %w", err)
	}
	groups := meta.groups()
	needed, _ := strconv.Atoi(meta["shamir_threshold"])
	if needed < 2 || needed > len(groups) {
		needed = len(groups)
	}
	var shares [][]byte
	var problem error
	for _, slots := range groups {
		share, err := k.open(slots)
		problem = cmp.Or(problem, err)
		if err == nil {
			shares = append(shares, share)
		}
		if len(shares) == needed {
			return combine(shares)
		}
	}
	switch {
	case len(groups) == 0:
		return nil, cause.Reword(ErrOtherKeys, "is encrypted with SOPS for no key")
	case len(groups) > 1:
		return nil, cause.Reword(ErrOtherKeys, fmt.Sprintf("needs %d of its SOPS key groups, and %d opened; one %v", needed, len(shares), problem))
	case !slices.ContainsFunc(groups[0], func(s slot) bool { return s.kind == "age" }):
		return nil, cause.Reword(ErrOtherKeys, problem.Error())
	}
	return nil, problem
}

// open tries one group's slots: age, then PGP, then those that need the network.
func (k *Keyring) open(slots []slot) ([]byte, error) {
	key, problem := openWithAge(k.age, slots)
	var pgp, remote []slot
	for _, s := range slots {
		if s.kind == "pgp" {
			pgp = append(pgp, s)
		} else if s.kind != "age" {
			remote = append(remote, s)
		}
	}
	for _, s := range append(pgp, remote...) {
		var err error
		switch {
		case key != nil:
		case s.kind == "pgp":
			key, err = k.pgp(s)
		case k.Offline:
			err = errors.New("--offline forbids asking a key service")
		default:
			key, err = k.service(s)
		}
		problem = cmp.Or(problem, err)
	}
	if key != nil {
		return key, nil
	}
	what := "key"
	if len(pgp)+len(remote) == 0 {
		what = "age key"
	}
	err := fmt.Errorf("is encrypted with SOPS for %s, and no %s fits; %s", recipients(slots), what, k.advice(slots[0].kind))
	if problem != nil {
		err = fmt.Errorf("%w (%w)", err, problem)
	}
	return nil, err
}

// recipients keeps an error short: a post-quantum recipient is 2 kB.
func recipients(slots []slot) string {
	const shown, longest = 3, 120
	var names []string
	for _, s := range slots[:min(len(slots), shown)] {
		names = append(names, fmt.Sprintf("%.*s", longest, s.name()))
	}
	if more := len(slots) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}

const dataKeySize = 32

var errDamagedKey = errors.New("its SOPS data key is damaged")

// readKey reads a data key, or a share, which is one byte longer.
func readKey(plain io.Reader) ([]byte, error) {
	key, err := io.ReadAll(io.LimitReader(plain, dataKeySize+2))
	if err != nil || len(key) != dataKeySize && len(key) != dataKeySize+1 {
		return nil, errDamagedKey
	}
	return key, nil
}
