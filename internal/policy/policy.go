// Package policy holds what the operator allows: from the environment, and for
// each project from the policy file.
package policy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/sandbox"
)

// Policy is what the operator allows. No Application or repository can change it.
type Policy struct {
	// Enforced is true in a sidecar. Otherwise the user is the operator.
	Enforced bool
	// AllowBuild holds patterns for the repository URLs that may run builds
	// when the policy is enforced. In them, * matches any text.
	AllowBuild []string
	// Timeout limits one render. Zero means no limit.
	Timeout time.Duration
	// Path is where builds look for programs.
	Path string
	// CacheDir is where the render cache goes. The default is os.TempDir.
	CacheDir string
	// CacheSize bounds the render cache. Zero turns it off.
	CacheSize limit.Size
	// DownloadCacheSize bounds the cache of downloads. Zero means no bound.
	DownloadCacheSize limit.Size
	// VersionCheckInterval is how long a chart's version or a release's tag is
	// used before it is checked for new content. Zero checks on every render.
	VersionCheckInterval time.Duration
	// DownloadIdleTimeout ends a transfer that brings nothing for so long. Zero means 10 seconds.
	DownloadIdleTimeout time.Duration
	// File holds each project's hosts, credentials and keys, and the filters.
	File string
	// SeedFile holds the seed for helm.stable.
	SeedFile string
	// LookupClusters maps the names that helm.lookupCluster may give to contexts of the
	// user's own kubeconfig. It has no effect if the policy is enforced.
	LookupClusters map[string]string
	// PlainJsonnet leaves Jsonnet's standard library as go-jsonnet has it.
	PlainJsonnet bool
	// PlainKustomize gives every kustomization to Kustomize whole, with no shortcut.
	PlainKustomize bool
	// HelmVersion is the default for every chart: "v3" or "v4". Empty means "v4".
	HelmVersion generators.HelmVersion
	Limits      limit.Limits
	// Sandbox confines builds. With no Mode it is required if the policy is
	// enforced, and otherwise best-effort.
	Sandbox sandbox.Config
}

// WithTimeout applies the time limit, with a cause that says how to raise it.
func (p *Policy) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	raise := "--timeout or SLIPWAY_TIMEOUT"
	if p.Enforced {
		raise = "SLIPWAY_TIMEOUT in the sidecar"
	}
	text := fmt.Sprintf("stopped at the time limit of %s; raise it with %s", p.Timeout, raise)
	return context.WithTimeoutCause(ctx, p.Timeout, cause.Reword(context.DeadlineExceeded, text))
}

func (p *Policy) allowsBuild(url string) bool {
	// An approved prefix must not lead on to another repository.
	climbs := strings.Contains(strings.ReplaceAll(strings.ToLower(url), "%2e", "."), "..")
	return !p.Enforced || slices.ContainsFunc(p.AllowBuild, func(pattern string) bool {
		return pattern == "*" || !climbs && urlPattern(pattern).MatchString(giturl.Fold(url))
	})
}

// urlPattern keeps a * in the host from matching a path, or else
// https://*.example.com/* would admit https://evil.test/.example.com/x.
func urlPattern(pattern string) *regexp.Regexp {
	scheme, rest, hasScheme := strings.Cut(giturl.Fold(pattern), "://")
	if !hasScheme {
		scheme, rest = "", scheme
	} else {
		scheme += "://"
	}
	host, path := rest, ""
	if i := strings.IndexAny(rest, "/:"); i >= 0 {
		host, path = rest[:i], rest[i:]
	}
	wild := func(text, with string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, with) }
	if path == "" && strings.HasSuffix(host, "*") {
		host, path = strings.TrimSuffix(host, "*"), "*"
	}
	return regexp.MustCompile("^" + wild(scheme, `[a-z]*`) + wild(host, `[\w.-]*`) + wild(path, ".*") + "$")
}
