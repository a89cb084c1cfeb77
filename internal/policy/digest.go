package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/cache"
)

// Digest changes whenever the policy file gives a project other hosts, filters, keys
// or credentials. A result that was made under another Digest may no longer be allowed.
func Digest(p Policy, project string) cache.Key {
	rules, err := readRules(p.File)
	if err != nil {
		return cache.NewKey(err.Error())
	}
	own := rules.project(project)
	names, err := rules.files(slices.Concat(own.Credentials, own.AgeKeys, own.PGPKeys))
	parts := []string{fmt.Sprintf("%q %q %v", own, rules.Filters, err)}
	for _, name := range names {
		parts = append(parts, name, contentOf(name))
		// A credential may be a mounted Secret, with a file for each key.
		entries, _ := os.ReadDir(name)
		for _, entry := range entries {
			parts = append(parts, entry.Name(), contentOf(filepath.Join(name, entry.Name())))
		}
	}
	return cache.NewKey(parts...)
}

// contentOf returns nothing for a directory, or a file that cannot be read.
func contentOf(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}
