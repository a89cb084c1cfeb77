package render

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/sops"
)

// Workspace is what a request opens: its repository, scratch space and
// connections. The pipeline sees it only as a generators.Input.
type Workspace struct {
	Remote *generators.Remote

	req     Request
	vars    map[string]string
	layers  settings.Layers
	project *policy.Project
	tree    repo.Tree
	// files and env record what is read.
	files *repo.FS
	env   *generators.Env
	// operatorsCommand means that only a plugin's command runs, which needs no leave to build.
	operatorsCommand bool

	// These are made when first needed, which for most apps is never.
	tempDir func() (string, error)
	fetcher func() (*fetch.Fetcher, error)
	fetched atomic.Bool
	// refusal is set if the request's Wait has refused.
	refusal atomic.Pointer[error]

	mu       sync.Mutex
	cleanUps []func()
}

// Open opens a request's repository. Close the Workspace after use.
func Open(req Request) (*Workspace, error) {
	w := &Workspace{operatorsCommand: req.Plugin.Hosted()}
	req.Path = cleanPath(req.Path)
	if req.Observe == nil {
		req.Observe = func(Event) {}
	}
	req.Arrived = cmp.Or(req.Arrived, time.Now())
	if req.Placeholders && req.Policy.Enforced {
		return nil, ErrPlaceholders
	}
	w.tree = req.Files
	if w.tree == nil && req.Commit != "" {
		var err error
		w.tree, err = git.OpenTree(req.Root, req.Commit)
		if err != nil {
			return nil, err
		}
	}
	if w.tree == nil {
		if req.Root == "" {
			return nil, errors.New("the request names no repository")
		}
		disk, err := repo.OpenDisk(req.Root)
		if err != nil {
			return nil, fmt.Errorf("cannot open the repository: %w", err)
		}
		w.onClose(func() { disk.Close() })
		w.tree, req.Root = repo.Without(disk, req.Hidden), disk.Dir()
	}
	w.req, w.tree = req, repo.Narrowed(repo.WithFiles(w.tree, req.Extra), req.SentPath)
	w.vars, w.layers = req.variables()
	w.project = policy.ForProject(req.Policy, w.vars[generators.ProjectName], w.vars[generators.RepoURL])
	w.files, w.env = repo.New(w.tree), generators.NewEnv(w.vars, req.Dialect)
	w.tempDir, w.fetcher = sync.OnceValues(w.makeTempDir), sync.OnceValues(w.makeFetcher)
	w.Remote = generators.NewRemote(w, req.TempDir)
	w.Remote.Afresh.Store(req.NoCache)
	w.onClose(w.Remote.Close)
	return w, nil
}

func cleanPath(name string) string { return path.Join(".", filepath.ToSlash(name)) }

func (w *Workspace) onClose(cleanUp func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cleanUps = append(w.cleanUps, cleanUp)
}

// Close frees all that was opened.
func (w *Workspace) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cleanUp := range slices.Backward(w.cleanUps) {
		cleanUp()
	}
}

func (w *Workspace) input() (*generators.Input, error) {
	dir, info, err := w.files.Resolve(w.req.Path)
	if err != nil {
		return nil, err
	}
	if info.Kind != repo.Dir {
		return nil, fmt.Errorf("%s: is a file; name the app's directory", w.req.Path)
	}
	p := &w.req.Policy
	in := &generators.Input{
		Repo: w.files, Dir: dir, Env: w.env, Remote: w.Remote, Host: w.host, Named: map[string]bool{}, Dialect: w.req.Dialect,
		Parser: manifest.Parser{Limits: &p.Limits}, Limits: p.Limits, HelmVersion: p.HelmVersion,
		PlainJsonnet: p.PlainJsonnet, PlainKustomize: p.PlainKustomize,
		Report: &generators.Report{
			Explaining: w.req.Explain,
			OnStep:     func(name string) { w.req.Observe(Event{Step: name}) },
			OnOutput:   func(text string) { w.req.Observe(Event{Output: text}) },
		},
	}
	in.Plugin = w.req.Plugin
	in.Keys = sync.OnceValue(func() *sops.Keyring {
		keys := w.project.Keys()
		keys.Offline, keys.Placeholders = w.req.Offline, w.req.Placeholders
		return keys
	})
	return in, nil
}

func (w *Workspace) makeTempDir() (string, error) {
	if w.req.TempDir != "" {
		return w.req.TempDir, nil
	}
	dir, remove, err := cache.Scratch(w.req.WorkDir)
	if err == nil {
		w.onClose(remove)
	}
	return dir, err
}

// self returns the slipway binary, or "".
func (w *Workspace) self() string {
	found, err := exec.LookPath(cmp.Or(w.req.Self, "slipway"))
	if err != nil {
		return w.req.Self
	}
	return found
}

func (w *Workspace) host() (h generators.Host, err error) {
	h = generators.Host{Self: w.self(), Path: w.req.Policy.Path}
	plugin := w.req.Plugin
	if err := w.project.CheckBuild(); err != nil && !w.operatorsCommand {
		return h, err
	}
	h.Sandbox, err = w.project.Sandbox()
	if err != nil {
		return h, err
	}
	h.Sandbox.Network, h.Sandbox.Read = h.Sandbox.Network || plugin.Network, slices.Concat(h.Sandbox.Read, plugin.Read)
	h.NoDownloads = w.req.Policy.Enforced && !h.Sandbox.Network && h.Sandbox.Mode != sandbox.Off
	h.Sandbox.Network = h.Sandbox.Network && !w.req.Offline
	if w.req.Policy.Enforced {
		h.Withheld = policy.Withheld(plugin.Env)
	}
	shortfall, err := h.Sandbox.Check()
	if err != nil {
		return h, err
	}
	if shortfall != "" {
		w.req.Observe(Event{Trouble: shortfall})
	}
	h.TempDir, err = w.tempDir()
	return h, err
}
