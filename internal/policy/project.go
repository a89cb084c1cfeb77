package policy

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sops"
)

// Project is a Policy as it applies to one project's app.
type Project struct {
	policy        Policy
	name, repoURL string
	// rules reads the file when it is first needed, which for most apps is never.
	rules func() (*rules, error)
}

// ForProject applies p to an app of that project and repository.
func ForProject(p Policy, name, repoURL string) *Project {
	return &Project{p, name, repoURL, sync.OnceValues(func() (*rules, error) { return readRules(p.File) })}
}

// Access returns the hosts and logins that the project may use. Env is the request's.
func (p *Project) Access(env map[string]string) (fetch.Access, error) {
	rules, err := p.rules()
	if err != nil {
		return fetch.Access{}, err
	}
	own := rules.project(p.name)
	access := fetch.Access{Project: p.name, Enforced: p.policy.Enforced, Hosts: own.Hosts, Operator: fetch.Operator{Env: os.Environ()}}
	if p.policy.Enforced {
		access.App = fetch.NewAppLogin(p.repoURL, env)
	}
	names, err := rules.files(own.Credentials)
	for _, name := range names {
		credentials, err := fetch.ReadCredentials(name)
		if err != nil {
			return access, fmt.Errorf("SLIPWAY_POLICY: %w", err)
		}
		for _, c := range credentials {
			// Argo CD's own Secrets may say which project they are for.
			if c.Project == "" || c.Project == p.name {
				access.Credentials = append(access.Credentials, c)
			}
		}
	}
	return access, err
}

// Keys returns the project's SOPS keys or, where the user is the operator and
// names no policy file, the user's own.
func (p *Project) Keys() *sops.Keyring {
	if !p.policy.Enforced && p.policy.File == "" {
		return sops.UserKeys()
	}
	return sops.ProjectKeys(func() (keys sops.Project, err error) {
		rules, err := p.rules()
		if err != nil {
			return keys, err
		}
		own := rules.project(p.name)
		keys.Env = append(Variables(own.SopsEnv), "PATH="+p.policy.Path)
		keys.Allows = func(key string) bool {
			return slices.ContainsFunc(own.SopsKeys, func(pattern string) bool { return urlPattern(pattern).MatchString(giturl.Fold(key)) })
		}
		keys.Age, err = rules.texts(own.AgeKeys)
		if err == nil {
			keys.PGP, err = rules.texts(own.PGPKeys)
		}
		return keys, err
	})
}

// Filter returns the command of a filter that the project is offered.
func (p *Project) Filter(name string) ([]string, error) {
	rules, err := p.rules()
	if err != nil {
		return nil, err
	}
	offered := maps.Clone(rules.Filters)
	maps.DeleteFunc(offered, func(_ string, f filterRules) bool {
		return f.Projects != nil && !slices.Contains(f.Projects, p.name) && !slices.Contains(f.Projects, everyProject)
	})
	if f, ok := offered[name]; ok {
		return f.Command, nil
	}
	if len(offered) == 0 {
		return nil, fmt.Errorf("SLIPWAY_POLICY offers the project %q no filters", p.name)
	}
	return nil, fmt.Errorf("SLIPWAY_POLICY offers the project %q only %s", p.name, strings.Join(slices.Sorted(maps.Keys(offered)), ", "))
}

// CheckBuild returns an error unless the app's repository may run builds.
func (p *Project) CheckBuild() error {
	if !p.policy.allowsBuild(p.repoURL) {
		return fmt.Errorf("needs a build, and builds are not allowed for the repository %q; add it to SLIPWAY_ALLOW_BUILD in the sidecar's environment", p.repoURL)
	}
	return nil
}

// Sandbox returns the sandbox for the app's builds.
func (p *Project) Sandbox() (sandbox.Config, error) {
	config := p.policy.Sandbox
	if config.Mode == "" && p.policy.Enforced {
		config.Mode = sandbox.Required
	}
	rules, err := p.rules()
	if err == nil {
		config.Protect = slices.Concat(config.Protect, rules.secretDirs())
	}
	if seed := p.policy.SeedFile; seed != "" {
		// In a mounted Secret, the file is a link, and the directory also holds the file's earlier and later versions.
		config.Protect = slices.Concat(config.Protect, []string{seed, filepath.Dir(seed)})
	}
	return config, err
}
