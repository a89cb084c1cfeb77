package policy

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// everyProject is the entry for the projects that have none of their own.
const everyProject = "*"

// rules is the file that SLIPWAY_POLICY names.
type rules struct {
	Projects map[string]projectRules `json:"projects"`
	Filters  map[string]filterRules  `json:"filters"`

	file string
}

type projectRules struct {
	Hosts []string `json:"hosts"`
	// Credentials, AgeKeys and PGPKeys hold paths or globs, relative to the policy.
	Credentials []string `json:"credentials"`
	AgeKeys     []string `json:"ageKeys"`
	PGPKeys     []string `json:"pgpKeys"`
	// SopsKeys holds patterns for the KMS and Vault keys that the sops program may be
	// asked for, and SopsEnv for the names of the variables that it gets.
	SopsKeys []string `json:"sopsKeys"`
	SopsEnv  []string `json:"sopsEnv"`
	// Clusters maps the names for helm.lookupCluster to kubeconfig files, relative to the policy.
	Clusters map[string]string `json:"clusters"`
}

func (p projectRules) kubeconfigs() []string { return slices.Sorted(maps.Values(p.Clusters)) }

type filterRules struct {
	Command []string `json:"command"`
	// Projects may use the filter. The default is all.
	Projects []string `json:"projects"`
}

func readRules(file string) (*rules, error) {
	r := &rules{file: file}
	if file == "" {
		return r, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("SLIPWAY_POLICY: %w", err)
	}
	if err := r.parse(data); err != nil {
		return nil, fmt.Errorf("SLIPWAY_POLICY: %w", err)
	}
	return r, nil
}

func (r *rules) parse(data []byte) error {
	docs, err := manifest.Parser{}.Documents(r.file, data)
	if err != nil || len(docs) == 0 {
		return err
	}
	if len(docs) > 1 {
		return errors.New(r.file + ": has several documents; keep one")
	}
	if err := yaml.UnmarshalStrict(manifest.AppendJSON(nil, docs[0]), r); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		return fmt.Errorf("%s: %s", r.file, cause)
	}
	for name, p := range r.Projects {
		for _, host := range p.Hosts {
			if err := fetch.CheckHost(host); err != nil {
				return fmt.Errorf("%s: projects.%s.hosts: %w", r.file, name, err)
			}
		}
		for cluster, kubeconfig := range p.Clusters {
			if kubeconfig == "" {
				return fmt.Errorf("%s: projects.%s.clusters.%s names no kubeconfig file", r.file, name, cluster)
			}
		}
	}
	for name, f := range r.Filters {
		if len(f.Command) == 0 {
			return fmt.Errorf("%s: filters.%s has no command", r.file, name)
		}
	}
	return nil
}

func (r *rules) project(name string) projectRules {
	if p, listed := r.Projects[name]; listed {
		return p
	}
	return r.Projects[everyProject]
}

// files expands paths of the policy's, each of which must match.
func (r *rules) files(patterns []string) ([]string, error) {
	var names []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(r.place(pattern)) // A bad pattern matches nothing.
		if len(matches) == 0 {
			return nil, fmt.Errorf("SLIPWAY_POLICY: %s does not exist", r.place(pattern))
		}
		// Kubernetes keeps its own copies under names that start with two dots.
		names = append(names, slices.DeleteFunc(matches, func(name string) bool { return strings.HasPrefix(filepath.Base(name), "..") })...)
	}
	return names, nil
}

// texts reads the files that files finds.
func (r *rules) texts(patterns []string) (texts []string, err error) {
	names, err := r.files(patterns)
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("SLIPWAY_POLICY: %w", err)
		}
		texts = append(texts, string(data))
	}
	return texts, err
}

func (r *rules) place(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(r.file), name)
}

// secretDirs lists the directories of the policy, and of every project's secrets.
func (r *rules) secretDirs() []string {
	if r.file == "" {
		return nil
	}
	dirs := []string{filepath.Dir(r.file)}
	for _, p := range r.Projects {
		for _, pattern := range slices.Concat(p.Credentials, p.AgeKeys, p.PGPKeys, p.kubeconfigs()) {
			matches, _ := filepath.Glob(r.place(pattern))
			for _, name := range matches {
				dirs = append(dirs, name, filepath.Dir(name))
			}
		}
	}
	return dirs
}
