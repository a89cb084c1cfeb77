package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// ParametersVariable holds an Application's plugin.parameters as JSON.
const ParametersVariable = "ARGOCD_APP_PARAMETERS"

// job is a Request with its defaults filled in and its repository open.
type job struct {
	Request
	tree repo.Tree
	// vars are the variables that generators may use, and envSettings the
	// entries of plugin.env that are settings.
	vars, envSettings map[string]string

	files *repo.FS
	env   *generators.Env

	// These are made when first needed, which for most apps is never.
	rules   func() (*rules, error)
	tempDir func() (string, error)
	fetcher func() (*fetch.Fetcher, error)
	remote  *generators.Remote
	// explanation is filled in if it was asked for.
	explanation Explanation

	mu       sync.Mutex
	cleanUps []func()
	// fetched is set once anything remote is asked for.
	fetched atomic.Bool
}

func newJob(req Request) (*job, error) {
	j := &job{Request: req}
	j.Path = path.Join(".", filepath.ToSlash(req.Path))
	if j.Policy == nil {
		policy, err := PolicyFromEnv()
		if err != nil {
			return nil, err
		}
		j.Policy = &policy
	}
	tree := req.Frontend.Files
	if tree == nil {
		if req.Root == "" {
			return nil, errors.New("the request names no repository")
		}
		disk, err := repo.OpenDisk(req.Root)
		if err != nil {
			return nil, fmt.Errorf("cannot open the repository: %w", err)
		}
		tree = disk
		j.later(func() { disk.Close() })
		j.Root = disk.Dir()
	}
	j.tree = repo.Narrowed(repo.WithFiles(tree, req.Frontend.Extra), req.Frontend.SentPath)
	j.sortVariables()
	j.files, j.env = repo.New(j.tree), generators.NewEnv(j.vars)
	j.env.Native = j.Frontend.Native
	j.rules = sync.OnceValues(func() (*rules, error) { return readRules(j.Policy.File) })
	j.tempDir, j.fetcher = sync.OnceValues(j.makeTempDir), sync.OnceValues(j.makeFetcher)
	j.remote = generators.NewRemote(j, cmp.Or(j.Frontend.TempDir, os.TempDir()))
	j.later(j.remote.Close)
	return j, nil
}

func (j *job) later(cleanUp func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cleanUps = append(j.cleanUps, cleanUp)
}

func (j *job) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, cleanUp := range slices.Backward(j.cleanUps) {
		cleanUp()
	}
}

func (j *job) makeTempDir() (string, error) {
	if j.Frontend.TempDir != "" {
		return j.Frontend.TempDir, nil
	}
	dir, remove, err := Scratch(j.WorkDir)
	if err == nil {
		j.later(remove)
	}
	return dir, err
}

// self returns the slipway binary, or "".
func (j *job) self() string {
	if j.Frontend.Self != "" {
		return j.Frontend.Self
	}
	found, err := exec.LookPath("slipway")
	if err != nil {
		return ""
	}
	return found
}

func (j *job) sortVariables() {
	j.vars, j.envSettings = map[string]string{}, map[string]string{}
	for name, value := range j.Env {
		entry, inPluginEnv := strings.CutPrefix(name, generators.PluginEnvPrefix)
		switch {
		case inPluginEnv && (strings.Contains(entry, ".") || lookup(entry) != nil):
			j.envSettings[entry] = value
		case inPluginEnv || slices.Contains(generators.BuildVariables, name):
			j.vars[name] = value
		}
	}
	if j.vars[generators.AppName] == "" {
		j.vars[generators.AppName] = defaultName(filepath.Join(j.Root, j.Path))
	}
	// Builds and errors see the URL.
	j.vars[generators.RepoURL] = fetch.WithoutLogin(j.vars[generators.RepoURL])
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]+`)

// defaultName spells a directory's name as an Application's must be.
func defaultName(dir string) string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-."), "app")
}

func (j *job) input() (*generators.Input, error) {
	dir, info, err := j.files.Resolve(j.Path)
	if err != nil {
		return nil, err
	}
	if info.Kind != repo.Dir {
		return nil, fmt.Errorf("%s: is a file; name the app's directory", j.Path)
	}
	in := &generators.Input{Repo: j.files, Dir: dir, Env: j.env, Remote: j.remote, Report: j.report(), HelmVersion: j.Policy.HelmVersion}
	if j.Policy.Enforced || j.Policy.File != "" {
		in.AgeKeys = j.ageKeys
	}
	return in, nil
}

func (j *job) report() *generators.Report {
	report := &generators.Report{Explaining: j.Frontend.Explain}
	if j.Observe != nil {
		report.OnStep = func(name string) { j.Observe(Event{Step: name}) }
		report.OnOutput = func(text string) { j.Observe(Event{Output: text}) }
	}
	return report
}
