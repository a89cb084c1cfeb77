package sops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// rule says which values of a file are encrypted.
type rule struct {
	matches func(string) bool
	// encrypts is whether a match means encrypted, rather than left in the clear.
	encrypts bool
	// byComment is whether it tests the comments over a value, rather than its keys.
	byComment bool
}

var ruleNames = []string{
	"unencrypted_suffix", "encrypted_suffix", "unencrypted_regex", "encrypted_regex",
	"unencrypted_comment_regex", "encrypted_comment_regex",
}

func (f fields) rule() (rule, error) {
	name, text := "", "_unencrypted"
	for _, candidate := range ruleNames {
		if f[candidate] == "" {
			continue
		}
		if name != "" {
			return rule{}, fmt.Errorf("its SOPS metadata has both %s and %s; only one is allowed", name, candidate)
		}
		name, text = candidate, f[candidate]
	}
	r := rule{
		matches:   func(key string) bool { return strings.HasSuffix(key, text) },
		encrypts:  strings.HasPrefix(name, "encrypted"),
		byComment: strings.Contains(name, "comment"),
	}
	if strings.HasSuffix(name, "regex") {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return rule{}, fmt.Errorf("sops.%s: %w", name, err)
		}
		r.matches = pattern.MatchString
	}
	return r, nil
}

// place is where a value stands. List indices are no part of it.
type place struct {
	keys []string
	// comments are those over the value, and over each map or list that holds it.
	comments []string
}

func (p place) under(key string) place {
	return place{append(slices.Clip(p.keys), key), p.comments}
}

func (p place) after(comment string) place {
	return place{p.keys, append(slices.Clip(p.comments), comment)}
}

func (p place) String() string { return strings.Join(p.keys, ".") }

// additionalData ties a ciphertext to its keys.
func (p place) additionalData() string { return strings.Join(p.keys, ":") + ":" }

func (r rule) selects(p place) bool {
	if r.byComment {
		return slices.ContainsFunc(p.comments, r.matches) == r.encrypts
	}
	return slices.ContainsFunc(p.keys, r.matches) == r.encrypts
}
