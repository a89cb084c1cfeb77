package render

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/repo"
)

// Request asks for one app's manifests. Anything that can change the manifests
// belongs in App, because only App is part of the cache key.
type Request struct {
	App   App
	Files Files
	Host  Host
}

// App says what is rendered. It is plain data, and Request.Key hashes all of it,
// so a new field is part of the cache key without being listed anywhere.
type App struct {
	// Path is the app's directory, relative to the repository's root.
	Path string
	// SentPath is the only directory of the repository that Argo CD sent, or "" if it sent everything.
	SentPath string
	// Env holds the variables that Argo CD gives a plugin.
	Env map[string]string
	// Params are settings in the form of --param.
	Params []string
	// ExtraFiles holds values files from other repositories. They appear in no directory listing.
	ExtraFiles map[string][]byte
	Dialect    generators.Dialect
	Plugin     generators.Plugin
	Policy     policy.Policy
	// Version is slipway's version.
	Version string
	Offline bool
	// Placeholders replaces each encrypted value, and each value of argocd-vault-plugin, by a placeholder, so that no key is needed.
	Placeholders bool
	// Preview, if set, makes charts repeat their output, and fills Result.Variation. No such output is fit to deploy.
	Preview generators.Preview
	// ForcedHelm, if set, renders every chart, whichever version the policy or a setting names.
	ForcedHelm generators.HelmVersion
	// Secrecy says how a dry run treats the render's secrets.
	Secrecy Secrecy
	// Explain fills Result.Explanation, and tracks the exact file of each object. It bypasses the render cache.
	Explain bool
}

// Files says where the repository is. Its content is not part of the cache key:
// a cache entry lists the files that its render read, and those are compared instead.
type Files struct {
	// Root is the repository's directory.
	Root string
	// Commit, if set, is read from Root's Git objects in place of the working tree.
	Commit string
	// Ignored names the files under Root that Git ignores, sorted. A render cannot see them.
	Ignored []string
	// Tree, if set, is read in place of Root.
	Tree repo.Tree
}

// Host holds what the calling process provides. None of it can change the manifests.
type Host struct {
	Phase Phase
	// NoCache skips the render cache, and checks every download that can have moved.
	NoCache bool
	// CacheChecked skips the cache look-up, because Caches.Render has already done it.
	CacheChecked bool

	// Self is the slipway binary. The default is the one on PATH.
	Self string
	// WorkDir is the parent of the work directory.
	WorkDir string
	// TempDir is scratch space that the caller cleans. The default is a new directory in the work directory.
	TempDir string

	// Arrived is when the request came, and Deadline is when its render will be stopped.
	Arrived, Deadline time.Time

	// Observe, if set, is told of the render's progress.
	Observe func(Event)
	// BeforeDownload, if set, is called before each wait for a remote host. An error ends the render.
	BeforeDownload func(host string) (done func(), err error)
	// Repeated, if set, reports whether the request may be a hard refresh. It is called only for an app with downloads.
	Repeated func() bool
	// Tokens, if set, gives short-lived logins in place of this process's own store of them.
	Tokens fetch.TokenSource
}

// Phase says what the caller does with the result.
type Phase int

// The phases.
const (
	// Generate prints the result. It takes over the result of an earlier Init, if there is one.
	Generate Phase = iota
	// Init leaves the result in the work directory for Generate.
	Init
	// DryRun examines the result, so it also gets Result.Inputs, and a Failure for an error. It ignores what Init left.
	DryRun
)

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

var notInName = regexp.MustCompile(`[^a-z0-9.-]+`)

// AppName returns the Application's name. The default is the name of the app's directory.
func (r Request) AppName() string {
	if name := r.App.Env[generators.AppName]; name != "" {
		return name
	}
	return ValidAppName(filepath.Base(filepath.Join(r.Files.Root, r.App.Path)))
}

// ValidAppName turns any text into a valid name for an Application.
func ValidAppName(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return cmp.Or(strings.Trim(name, "-."), "app")
}
