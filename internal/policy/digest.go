package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/cache"
)

// Digest changes with the seed, and whenever the policy file gives a project other hosts, filters,
// keys, clusters or credentials. A result that was made under another Digest may no longer be allowed.
func Digest(p Policy, project string) cache.Key {
	rules, err := readRules(p.File)
	if err != nil {
		return cache.NewKey(err.Error())
	}
	own := rules.project(project)
	names, err := rules.files(slices.Concat(own.Credentials, own.AgeKeys, own.PGPKeys))
	parts := []string{fmt.Sprintf("%q %q %v", own, rules.Filters, err), contentOf(p.SeedFile)}
	for _, kubeconfig := range own.kubeconfigs() {
		parts = append(parts, contentOf(rules.place(kubeconfig)))
	}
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

// ForCacheKey returns the policy without the fields that cannot change the manifests of a
// repository's app. Every other field, including any new one, is part of the render cache's key.
func ForCacheKey(p Policy, repoURL string) Policy {
	// Only the verdict on this repository matters.
	allowsBuild := p.allowsBuild(repoURL)
	p.AllowBuild = nil
	if allowsBuild {
		p.AllowBuild = []string{"*"}
	}
	// A cache entry records the hosts, logins and seed that these files gave to its render.
	p.File, p.SeedFile = "", ""
	// A render that reads a cluster is never cached.
	p.LookupClusters = nil
	// These say when to give up or to check again.
	p.Timeout, p.DownloadIdleTimeout, p.VersionCheckInterval = 0, 0, 0
	// These say where slipway keeps its own files, which may differ between replicas.
	p.CacheDir, p.CacheSize, p.DownloadCacheSize = "", 0, 0
	p.Sandbox.Protect = nil
	return p
}
