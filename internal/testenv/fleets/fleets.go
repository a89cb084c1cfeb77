// Package fleets makes fleets for tests, with no process, file or network. The apps are in memory, and the
// real pipeline renders them. It has the key of the files that package sopsfile encrypts. To stand in for
// a build that differs on every render, the word RANDOM in an app's output is another text each time.
package fleets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/memory"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

// URL is the checkout's URL.
const URL = "https://git.example/team/apps.git"

// Root is the file of the apps at the top, unless the options name other roots.
const Root = "root.yaml"

// Application returns an app of the project "default" that renders a directory of the checkout into the namespace "shop".
func Application(name, dir string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source: {repoURL: %q, path: %s}
`, name, URL, dir)
}

// ViaSlipway is Application for an app that slipway renders as its plugin, and so decrypts.
func ViaSlipway(name, dir string) string {
	return strings.Replace(Application(name, dir), "path: "+dir, "path: "+dir+", plugin: {name: slipway}", 1)
}

// Chart returns the files of a chart with one template. Its values are encrypted.
func Chart(dir, secrets, template string) memory.Tree {
	return memory.Tree{
		dir + "/Chart.yaml":         "{apiVersion: v2, name: c, version: 1.0.0}",
		dir + "/slipway.yaml":       "helm: {valueFiles: [secrets.yaml]}",
		dir + "/secrets.yaml":       sopsfile.Values(secrets),
		dir + "/templates/all.yaml": template,
	}
}

var giveKey = sync.OnceValue(func() error { return os.Setenv(sopsfile.KeyVariable, sopsfile.Key()) })

// Load returns the fleet of a working tree.
func Load(t testing.TB, files memory.Tree, options fleet.Options) *fleet.Fleet {
	t.Helper()
	loader, _ := NewLoader(nil, files, options)
	f, err := loader.Load(t.Context())
	testenv.Must(t, err)
	return f
}

// LoadBoth returns the fleets before and after some changes to the files.
func LoadBoth(t testing.TB, files, changes memory.Tree, options fleet.Options) (before, after *fleet.Fleet) {
	t.Helper()
	loader, _ := NewLoader(files, files.With(changes), options)
	before, after, err := loader.LoadBoth(t.Context(), "main")
	testenv.Must(t, err)
	return before, after
}

// NewLoader returns a Loader for a checkout with one commit and a working tree. It always follows child apps.
func NewLoader(committed, working memory.Tree, options fleet.Options) (*fleet.Loader, *Renderer) {
	if err := giveKey(); err != nil {
		panic(err)
	}
	options.Recursive, options.Parallel = true, 4
	if options.Roots == nil {
		options.Roots = []source.Root{{Label: Root, Path: Root}}
	}
	s := sources{committed: committed, working: working, workingTree: repository(working, "new")}
	renderer := &Renderer{}
	return fleet.NewLoader(s, renderer, options), renderer
}

func repository(files memory.Tree, revision string) *argocd.Repository {
	return argocd.NewRepository(files, render.Files{Tree: files}, revision)
}

// sources implements fleet.Sources.
type sources struct {
	committed, working memory.Tree
	workingTree        *argocd.Repository
}

func (s sources) WorkingTree() *argocd.Repository                { return s.workingTree }
func (s sources) Commit(string) (string, error)                  { return "old", nil }
func (s sources) TrustedCommit() (string, error)                 { return "", nil }
func (s sources) MayBeUnderReview(url, _ string) bool            { return url == URL }
func (s sources) Others() map[*argocd.Repository]argocd.Location { return nil }
func (s sources) IsCheckout(url string) bool                     { return url == URL }

func (s sources) At(_ context.Context, commit string) (*argocd.Repository, error) {
	return repository(s.committed, commit), nil
}

func (s sources) ChangedSince(string) ([]string, error) {
	names := slices.Sorted(maps.Keys(s.committed.With(s.working)))
	return slices.DeleteFunc(names, func(name string) bool { return s.committed[name] == s.working[name] }), nil
}

func (s sources) Repositories(own *argocd.Repository, _ bool) argocd.Repositories {
	return OneRepository{own}
}

// OneRepository implements argocd.Repositories. Every URL and revision leads to the same files.
type OneRepository struct{ Repository *argocd.Repository }

// Open implements argocd.Repositories.
func (r OneRepository) Open(context.Context, string, string) (*argocd.Repository, error) {
	return r.Repository, nil
}

// Chart implements argocd.Repositories.
func (OneRepository) Chart(context.Context, fetch.Ref) (*argocd.Repository, error) {
	return nil, errors.ErrUnsupported
}

// Tags implements argocd.Repositories.
func (OneRepository) Tags(context.Context, string) ([]string, error) { return nil, nil }

// UnderReview implements argocd.Repositories.
func (OneRepository) UnderReview(string, string) bool { return true }

// Renderer implements fleet.Renderer in this process.
type Renderer struct {
	mu       sync.Mutex
	rendered []string
}

// Rendered names the app of each render so far, sorted.
func (r *Renderer) Rendered() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.rendered))
}

// Discover implements fleet.Renderer.
func (r *Renderer) Discover(ctx context.Context, req render.Request) (bool, error) {
	return render.Discover(ctx, req)
}

// Render implements fleet.Renderer.
func (r *Renderer) Render(ctx context.Context, req render.Request) (*render.Result, time.Duration, error) {
	r.mu.Lock()
	r.rendered = append(r.rendered, req.AppName())
	random := fmt.Sprint("random-", len(r.rendered))
	r.mu.Unlock()

	result, err := render.Run(ctx, req)
	if err != nil {
		return nil, 0, err
	}
	for i, m := range result.Manifests {
		if strings.Contains(m.JSON, "RANDOM") {
			result.Manifests[i].JSON = strings.ReplaceAll(m.JSON, "RANDOM", random)
			result.Volatile = []string{m.Source + " is random"}
		}
	}
	return result, 0, nil
}

// Expand implements fleet.Renderer.
func (r *Renderer) Expand(
	ctx context.Context, req render.Request, set manifest.Object, world appset.World,
) ([]manifest.Object, time.Duration, error) {
	apps, err := appset.Options{Preview: req.App.Preview}.Expand(ctx, set, world)
	return apps, 0, err
}
