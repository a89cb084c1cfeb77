package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Request is a plugin.Request, with what only slipway's own commands can give.
type Request struct {
	Root, Path, WorkDir    string
	Env                    map[string]string
	Params                 []string
	Policy                 policy.Policy
	Init, Offline, NoCache bool
	Observe                func(Event)

	// Version is slipway's.
	Version string
	// Files stands in for Root.
	Files repo.Tree
	// Commit, if set, is read from Root's Git objects in place of its working tree.
	Commit string
	// Hidden names what Root holds and Git ignores, sorted.
	Hidden []string
	// Extra holds more files, which no listing shows: values from other repositories.
	Extra map[string][]byte
	// LocalRepositories holds the file:// URLs that may be fetched.
	LocalRepositories []string
	// SentPath is the part of the repository that Root holds, if Argo CD sent no more.
	SentPath string
	Dialect  generators.Dialect
	Plugin   generators.Plugin
	// Self is the slipway binary. The default is the one on PATH.
	Self string
	// TempDir is scratch space that the caller cleans.
	TempDir string
	// Arrived is when the request came, and Deadline when its render will be stopped.
	Arrived, Deadline time.Time
	// Wait, if set, is asked before each wait for a host. Its error ends the render.
	Wait func(host string) (done func(), err error)
	// Repeated, if set, reports whether the request may be a hard refresh. It is asked only for an app with downloads.
	Repeated func() bool
	// CacheChecked skips the cache look-up, which the caller has already done.
	CacheChecked bool
	// DryRun skips the look-up of init's result.
	DryRun bool
	// Placeholders needs no keys: each encrypted value gets a stand-in.
	Placeholders bool
	// WantInputs asks for Result.Inputs, and Explain for Result.Explanation too.
	WantInputs, Explain bool
}

// Event is a sign of progress. One of its fields is set.
type Event struct {
	// Step names work that has just begun.
	Step string
	// Output is a piece of a build's output, or a Jsonnet trace.
	Output string
	// Progress says how a download is going. A single space means that it has ended.
	Progress string
	// Trouble is a problem with the machine that does not stop the render.
	Trouble string
}

// Key is the same for requests that give the same result from the same files
// and variables. Those two are left out, as they count only if they are read.
func (r Request) Key(more ...string) cache.Key {
	vars, layers := r.variables()
	return cache.NewKey(append([]string{
		r.Version, binaryID(), policy.Fingerprint(r.Policy, vars[generators.RepoURL]), fmt.Sprint(r.Offline, r.Placeholders, r.Dialect),
		fmt.Sprintf("%#v", r.Plugin), fmt.Sprint(replaced(generators.NewEnv(vars, r.Dialect))),
		vars[generators.ProjectName], vars[generators.RepoURL], vars[generators.AppName], r.Path, r.SentPath, fmt.Sprintf("%q%q", layers, r.Extra),
	}, more...)...)
}

// Identity is Key with all the variables, for results that are not checked against
// what they read. It leaves out Git logins, whose values differ for each request.
func (r Request) Identity() cache.Key {
	vars, _ := r.variables()
	return r.Key(fmt.Sprintf("%q", vars))
}

// binaryID tells apart two builds of one version, so that neither takes the other's
// results. It is the same for copies, as the linker's build ID is among the first bytes.
var binaryID = sync.OnceValue(func() string {
	name, _ := sandbox.RunningBinary()
	head := make([]byte, 32<<10)
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		_, err = io.ReadFull(file, head)
	}
	if err != nil {
		return fmt.Sprint("process ", os.Getpid())
	}
	return string(cache.NewKey(string(head)))
})

// variables splits Env into the variables that generators may use, and settings.
func (r Request) variables() (map[string]string, settings.Layers) {
	isSetting := func(name string) bool { return !r.Dialect.NoParameters && settings.IsName(name) }
	vars := map[string]string{settings.ParametersVariable: r.Env[settings.ParametersVariable]}
	layers := settings.Layers{Defaults: r.Plugin.Defaults, Env: map[string]string{}, Params: r.Params}
	if !r.Dialect.NoParameters {
		layers.Parameters = r.Env[settings.ParametersVariable]
	}
	for name, value := range r.Env {
		entry, inPluginEnv := strings.CutPrefix(name, generators.PluginEnvPrefix)
		switch {
		case inPluginEnv && entry == "cache":
			// Apps may use this name for a variable, so it is the setting only if it is a boolean.
			vars[name] = value
			if _, err := limit.ParseBool(value); err == nil && value != "" && isSetting(entry) {
				layers.Env[entry] = value
			}
		case inPluginEnv && isSetting(entry):
			layers.Env[entry] = value
		case inPluginEnv || slices.Contains(generators.BuildVariables, name):
			vars[name] = value
		}
	}
	var parameters []settings.Parameter
	_ = json.Unmarshal([]byte(r.Env[settings.ParametersVariable]), &parameters) // Reading the settings reports it.
	for _, p := range parameters {
		if !isSetting(p.Name) {
			maps.Copy(vars, p.Variables())
		}
	}
	vars[generators.AppName] = r.AppName()
	// Builds and errors see the URL.
	vars[generators.RepoURL] = fetch.WithoutLogin(vars[generators.RepoURL])
	return vars, layers
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]+`)

// AppName returns the Application's name. The default is the directory's, made valid.
func (r Request) AppName() string {
	dir := strings.ToLower(filepath.Base(filepath.Join(r.Root, r.Path)))
	return cmp.Or(r.Env[generators.AppName], strings.Trim(notInName.ReplaceAllString(dir, "-"), "-."), "app")
}
