package fleet

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/source"
)

// Renderer renders one source of an app. It must be safe for concurrent use.
type Renderer interface {
	// Render also returns how long the request waited for its turn, which is not counted as the app's time.
	Render(ctx context.Context, req render.Request) (_ *render.Result, waited time.Duration, err error)
	// Discover reports whether the request's plugin takes the app.
	Discover(ctx context.Context, req render.Request) (bool, error)
}

// Sources gives the files to render, as source.Sources does.
type Sources interface {
	WorkingTree() *argocd.Repository
	Commit(revision string) (string, error)
	At(ctx context.Context, commit string) (*argocd.Repository, error)
	ChangedSince(commit string) ([]string, error)
	Repositories(own *argocd.Repository, submodules bool) argocd.Repositories
	Others() map[*argocd.Repository]argocd.Location
	IsCheckout(url string) bool
}

// Options say which apps to render, and how.
type Options struct {
	// Base is the request for the checkout. It has the policy and the cluster's
	// capabilities, and its Params apply to the Applications at the top of the tree.
	Base render.Request
	// Roots hold the apps at the top of the tree. With no roots, Base's directory is the only app.
	Roots []source.Root
	// Only holds patterns for the names of the apps to report on.
	Only []string
	// Recursive follows the Applications and ApplicationSets in each app's output.
	Recursive bool
	// SkipUnsupported accepts apps that a dry run cannot render.
	SkipUnsupported bool
	// Clusters holds cluster Secrets besides those that the apps render.
	Clusters []manifest.Object
	// ArgoCD holds Argo CD's settings and projects, in place of those that the apps render.
	ArgoCD []manifest.Object
	// Plugins render the apps that name them.
	Plugins []argocd.Plugin
	// Parallel is how many apps are worked on at once.
	Parallel int
	// Progress, if set, is called as each app starts.
	Progress func(done, known int, name string)
}

// Loader finds apps and renders them. An app's failure is recorded in the app, and stops no other app.
type Loader struct {
	sources  Sources
	renderer Renderer
	options  Options
	memo     memo
}

// NewLoader returns a Loader for one command.
func NewLoader(sources Sources, renderer Renderer, options Options) *Loader {
	return &Loader{sources: sources, renderer: renderer, options: options}
}

// Load renders the apps of the working tree.
func (l *Loader) Load(ctx context.Context) (*Fleet, error) {
	side, err := l.walkWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	return l.seal(side, secretsOf(side)), nil
}

func (l *Loader) walkWorkingTree(ctx context.Context) (*side, error) {
	side, err := l.walk(ctx, l.sources.WorkingTree(), walkOptions{needsApps: true})
	if err != nil {
		return nil, err
	}
	return side, l.checkOnly(side.top)
}

// Generated is one app's manifests, as Argo CD would apply them. They are not safe to show: no secret is hidden.
type Generated struct {
	App       string
	Manifests []render.Manifest
	// Decrypted is true if any app has decrypted a value, since an app can hand a value to its children.
	Decrypted bool
}

// Generate is Load for a command that prints manifests. It also returns the manifests of each selected app.
func (l *Loader) Generate(ctx context.Context) (*Fleet, []Generated, error) {
	side, err := l.walkWorkingTree(ctx)
	if err != nil {
		return nil, nil, err
	}
	decrypted := side.top.anyResult(func(r *render.Result) bool { return r.Decrypted })
	var generated []Generated
	for n := range side.top.all() {
		if l.selects(n) {
			generated = append(generated, Generated{App: n.String(), Manifests: n.output.manifests, Decrypted: decrypted})
		}
	}
	return l.seal(side, secretsOf(side)), generated, nil
}

// ObjectFiles returns the exact file of each object of these apps, in the order of
// Output.Objects. It renders the apps again, because an ordinary render does not track
// those files. It leaves out an app whose second render fails, or gives another number of objects.
func (l *Loader) ObjectFiles(ctx context.Context, apps []*App) map[*App][]string {
	found := make([][]string, len(apps))
	l.inParallel(len(apps), func(i int) {
		n, secrets := apps[i].node, apps[i].Output.secrets
		again, err := l.renderAgain(ctx, n, func(req *render.Request) { req.App.Explain = true })
		if err != nil || len(again.manifests) != len(n.output.manifests) {
			return
		}
		for _, m := range again.manifests {
			found[i] = append(found[i], secrets.hideFileName(m.Source))
		}
	})
	files := map[*App][]string{}
	for i, app := range apps {
		if found[i] != nil {
			files[app] = found[i]
		}
	}
	return files
}

// inParallel calls work for each index below count.
func (l *Loader) inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(max(l.options.Parallel, 1))
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
}
