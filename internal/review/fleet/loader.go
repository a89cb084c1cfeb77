package fleet

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/decoy"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/review/source"
)

// Renderer renders one source of an app. It must be safe for concurrent use.
// Render and Expand also return how long the request waited for its turn, which is not counted as the app's time.
type Renderer interface {
	Render(ctx context.Context, req render.Request) (_ *render.Result, waited time.Duration, err error)
	// Expand returns an ApplicationSet's Applications, under the request's limits.
	Expand(
		ctx context.Context, req render.Request, set manifest.Object, world appset.World,
	) (_ []manifest.Object, waited time.Duration, err error)
	// Discover reports whether the request's plugin takes the app.
	Discover(ctx context.Context, req render.Request) (bool, error)
}

// Sources gives the files to render, as source.Sources does.
type Sources interface {
	WorkingTree() *argocd.Repository
	Commit(revision string) (string, error)
	TrustedCommit() (string, error)
	At(ctx context.Context, commit string) (*argocd.Repository, error)
	ChangedSince(commit string) ([]string, error)
	Repositories(own *argocd.Repository, submodules bool) argocd.Repositories
	Others() map[*argocd.Repository]argocd.Location
	IsCheckout(url string) bool
	MayBeUnderReview(url, revision string) bool
}

// SizeVariable sets Options.MaxSize, whose default is DefaultMaxSize.
const (
	SizeVariable              = "SLIPWAY_MAX_DRY_RUN_SIZE"
	DefaultMaxSize limit.Size = 512 << 20
)

// Options say which apps to render, and how.
type Options struct {
	// Base is the request for the checkout. It has the policy and the cluster's
	// capabilities, and its Params apply to the Applications at the top of the tree.
	Base render.Request
	// Roots hold the apps at the top of the tree. With no roots, Base's directory is the only app.
	Roots  []source.Root
	Inputs Inputs
	Choice Choice
	// Recursive follows the Applications and ApplicationSets in each app's output.
	Recursive bool
	// SkipUnsupported accepts apps that a dry run cannot render.
	SkipUnsupported bool
	// Deployable means that the manifests are printed with their secrets.
	Deployable bool
	// NeedsCRDs renders an app that is left out if it may have CRDs.
	NeedsCRDs bool
	// MaxSize bounds the manifests of all apps, which are held in memory. Equal manifests count once. Zero means no limit.
	MaxSize limit.Size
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
	memo     *memo
	// Both sides have the same decoys, so that a secret is hidden in the same way on both.
	sameShape, otherShape decoy.Maker
	// other is what the sides that have been walked tell the next walk.
	other otherSide
	// reason says why a part that differs from its decoy is not shown.
	reason mask.Reason
	// revisions holds the Spec.Revisions of apps, by their ids.
	revisions map[string][]string
}

// NewLoader returns a Loader for one command.
func NewLoader(sources Sources, renderer Renderer, options Options) *Loader {
	seed := cmp.Or(options.Base.App.Preview, render.NewPreview()).Seed
	reason := mask.Secret
	if options.Base.App.Placeholders {
		reason = mask.Placeholder
	}
	return &Loader{
		sources: sources, renderer: renderer, options: options, memo: newMemo(), reason: reason,
		sameShape:  decoy.Maker{Style: decoy.SameShape, Seed: seed.Derive("decoys of the same shape")},
		otherShape: decoy.Maker{Style: decoy.OtherShape, Seed: seed.Derive("decoys of another shape")},
		other:      newOtherSide(),
	}
}

// Load renders the apps of the working tree.
func (l *Loader) Load(ctx context.Context) (*Fleet, error) {
	side, err := l.walkWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	return l.seal(side, scopesOf(side)), nil
}

func (l *Loader) walkWorkingTree(ctx context.Context) (*side, error) {
	given, err := l.readWorkingInputs(ctx)
	if err != nil {
		return nil, err
	}
	side, err := l.walk(ctx, l.sources.WorkingTree(), walkOptions{given: given, needsApps: true})
	if err != nil {
		return nil, err
	}
	return side, l.options.Choice.check(side.top)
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
	decrypted := false
	for n := range side.top.all() {
		decrypted = decrypted || n.actual.anyResult(func(r *render.Result) bool { return r.Decrypted })
	}
	var generated []Generated
	for n := range side.top.all() {
		if l.selects(n) {
			name := title(n.definition.kind, n.definition.name)
			generated = append(generated, Generated{App: name, Manifests: n.actual.output(), Decrypted: decrypted})
		}
	}
	return l.seal(side, scopesOf(side)), generated, nil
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
