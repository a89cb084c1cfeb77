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
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/sops"
	"github.com/slipway/slipway/internal/stable"
)

// workspace is what a request opens: its repository, scratch space and
// connections. The pipeline sees it only as a generators.Input.
type workspace struct {
	req     Request
	vars    map[string]string
	layers  settings.Layers
	project *policy.Project
	tree    repo.Tree
	// files, env and remote record what the render reads.
	files  *repo.FS
	env    *generators.Env
	remote *generators.Remote
	report *generators.Report
	// trustedCommand means that the command is the operator's, so SLIPWAY_ALLOW_BUILD does not apply.
	trustedCommand bool
	// localRepositories holds the file:// URLs that may be fetched.
	localRepositories []string

	// tempDir and fetcher are made on first use, which most apps never reach.
	tempDir func() (string, error)
	fetcher func() (*fetch.Fetcher, error)
	fetched atomic.Bool
	// seed reads the operator's seed on first use.
	seed        func() (stable.Key, error)
	seedWasUsed atomic.Bool
	// denial holds the error of Host.BeforeDownload, if it has returned one.
	denial atomic.Pointer[error]

	mu       sync.Mutex
	cleanUps []func()
	clusters map[string]*lookup.Cluster
	// downloads and refusedDownload are for the render's SecretUse.
	downloads       []fetch.Ref
	refusedDownload bool
}

// open opens a request's repository. Close the workspace after use.
func open(req Request) (*workspace, error) {
	if req.App.Placeholders && req.App.Policy.Enforced {
		return nil, ErrPlaceholders
	}
	req.App.Path = cleanPath(req.App.Path)
	req.Host.Arrived = cmp.Or(req.Host.Arrived, time.Now())
	if req.Host.Observe == nil {
		req.Host.Observe = func(Event) {}
	}
	w := &workspace{req: req, clusters: map[string]*lookup.Cluster{}}
	w.trustedCommand = req.App.Plugin.Hosted() && !req.App.Plugin.FromBranch
	tree, err := w.openTree()
	if err != nil {
		return nil, err
	}
	w.tree = repo.Narrowed(repo.WithFiles(tree, req.App.ExtraFiles), req.App.SentPath)
	w.vars, w.layers = w.req.variables()
	w.project = policy.ForProject(req.App.Policy, w.vars[generators.ProjectName], w.vars[generators.RepoURL])
	w.files = repo.New(w.tree)
	w.report = w.newReport()
	w.env = generators.NewEnv(w.vars, req.App.Dialect)
	w.tempDir = sync.OnceValues(w.makeTempDir)
	w.fetcher = sync.OnceValues(w.makeFetcher)
	w.seed = sync.OnceValues(w.project.Seed)
	w.remote = generators.NewRemote(w, req.Host.TempDir)
	w.remote.Afresh.Store(req.Host.NoCache)
	w.onClose(w.remote.Close)
	return w, nil
}

func (w *workspace) openTree() (repo.Tree, error) {
	files := &w.req.Files
	switch {
	case files.Tree != nil:
		return files.Tree, nil
	case files.Commit != "":
		return git.OpenTree(files.Root, files.Commit)
	case files.Root == "":
		return nil, errors.New("the request names no repository")
	}
	disk, err := repo.OpenDisk(files.Root)
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository: %w", err)
	}
	w.onClose(func() { disk.Close() })
	files.Root = disk.Dir()
	return repo.Without(disk, files.Ignored), nil
}

func cleanPath(name string) string { return path.Join(".", filepath.ToSlash(name)) }

func (w *workspace) onClose(cleanUp func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cleanUps = append(w.cleanUps, cleanUp)
}

// close frees all that was opened.
func (w *workspace) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cleanUp := range slices.Backward(w.cleanUps) {
		cleanUp()
	}
}

func (w *workspace) input() (*generators.Input, error) {
	dir, info, err := w.files.Resolve(w.req.App.Path)
	if err != nil {
		return nil, err
	}
	if info.Kind != repo.Dir {
		return nil, fmt.Errorf("%s: is a file; name the app's directory", w.req.App.Path)
	}
	p := &w.req.App.Policy
	in := &generators.Input{
		Repo: w.files, Dir: dir, Env: w.env, Remote: w.remote, Host: w.host, Named: map[string]bool{}, Dialect: w.req.App.Dialect,
		Parser: manifest.Parser{Limits: &p.Limits}, Limits: p.Limits, HelmVersion: cmp.Or(w.req.App.ForcedHelm, p.HelmVersion),
		HelmIsForced: w.req.App.ForcedHelm != "",
		PlainJsonnet: p.PlainJsonnet, PlainKustomize: p.PlainKustomize,
		Preview: w.req.App.Preview, Decoys: w.req.App.Secrecy.Decoys, Seed: w.useSeed, Cluster: w.cluster, Report: w.report,
	}
	in.Plugin, in.NoSecrets = w.req.App.Plugin, w.req.App.Placeholders
	in.Keys = sync.OnceValue(func() *sops.Keyring {
		keys := w.project.Keys()
		keys.Offline, keys.Placeholders = w.req.App.Offline, w.req.App.Placeholders
		return keys
	})
	return in, nil
}

func (w *workspace) makeTempDir() (string, error) {
	if w.req.Host.TempDir != "" {
		return w.req.Host.TempDir, nil
	}
	dir, remove, err := cache.Scratch(w.req.Host.WorkDir)
	if err == nil {
		w.onClose(remove)
	}
	return dir, err
}

// self returns the slipway binary, or "".
func (w *workspace) self() string {
	found, err := exec.LookPath(cmp.Or(w.req.Host.Self, "slipway"))
	if err != nil {
		return w.req.Host.Self
	}
	return found
}

func (w *workspace) host() (h generators.Host, err error) {
	h = generators.Host{Self: w.self(), Path: w.req.App.Policy.Path}
	plugin := w.req.App.Plugin
	if err := w.project.CheckBuild(); err != nil && !w.trustedCommand {
		return h, err
	}
	h.Sandbox, err = w.project.Sandbox()
	if err != nil {
		return h, err
	}
	h.Sandbox.Network = h.Sandbox.Network || plugin.Network
	h.Sandbox.Read = slices.Concat(h.Sandbox.Read, plugin.Read)
	h.NoDownloads = w.req.App.Policy.Enforced && !h.Sandbox.Network && h.Sandbox.Mode != sandbox.Off
	h.Sandbox.Network = h.Sandbox.Network && !w.req.App.Offline
	if w.req.App.Policy.Enforced {
		h.Withheld = policy.Withheld(plugin.Env)
	}
	shortfall, err := h.Sandbox.Check()
	if err != nil {
		return h, err
	}
	if shortfall != "" {
		w.req.Host.Observe(Event{Trouble: shortfall})
	}
	h.TempDir, err = w.tempDir()
	return h, err
}
