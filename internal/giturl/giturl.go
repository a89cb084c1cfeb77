// Package giturl decides when two spellings of a URL mean the same repository. There is more
// than one rule, because some imitate another tool, and some guard a secret or a permission:
//
//   - [Same] is the loosest. It picks the checkout that stands for a URL, so HTTPS and SSH count as equal.
//   - [Address.Covers] picks a credential. A login must not go to another scheme or port, so both must be equal.
//   - [Fold] prepares text for the operator's patterns. It does not parse, since a pattern is not a URL,
//     and it keeps the scheme, the user and the port, so that a pattern admits only what it spells out.
//   - [AsArgoCD] predicts what Argo CD accepts, so it must be neither looser nor stricter than Argo CD.
//   - [AsBundler] gives a directory's name, which must be the name that jsonnet-bundler gives.
//
// The first three agree on which paths are equal: Same and Covers apply Fold to the path.
package giturl

import (
	"regexp"
	"slices"
	"strings"
)

// Fold returns a URL, a path or a pattern in lower case, with no "/" or ".git" at its end.
func Fold(text string) string {
	text = strings.TrimRight(strings.ToLower(text), "/")
	return strings.TrimSuffix(text, ".git")
}

// Same reports whether two URLs are spellings of one Git repository, perhaps by different protocols.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	x, errX := Parse(a)
	y, errY := Parse(b)
	if errX != nil || errY != nil {
		return false
	}
	// A server has another port for each protocol, so ports can be compared only within one scheme.
	samePort := x.Port == y.Port || x.Scheme != y.Scheme
	return x.Host == y.Host && samePort && slices.Equal(x.Segments(), y.Segments())
}

// scpPrefix matches the user@host: of an SSH URL in scp's form, or of a pattern for such URLs.
var scpPrefix = regexp.MustCompile(`^(!?[^/:]+@[^/:]+):`)

// AsArgoCD follows NormalizeGitURL in Argo CD, which compares the sources of an app with each
// other and with a project's sourceRepos. It keeps the "!" that starts a pattern of that list.
// Unlike Fold, it makes the two forms of an SSH URL equal, and a final "/" makes a difference.
func AsArgoCD(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	url = scpPrefix.ReplaceAllString(url, "$1/")
	url = strings.TrimSuffix(url, ".git")
	return strings.Replace(url, "ssh://", "", 1)
}

// bundlerRemote matches a URL with a scheme, scp's user@host:path, or a bare host/path.
var bundlerRemote = regexp.MustCompile(`^(?:\w+://(?:[^/]*@)?([^/]+)/|[^/@]+@([^/:]+):|([^/:]+)/)(.+?)(?:\.git)?/?$`)

// BundlerRemote is a Git remote in a jsonnetfile.json.
type BundlerRemote struct {
	// URL is where to fetch the repository.
	URL string
	// Dir is the host and the path, which name its directory under vendor/. It is not cleaned, and may hold "..".
	Dir string
}

// AsBundler reads a remote as jsonnet-bundler does. Unlike the other rules it keeps upper
// case, since imports spell out the directory, and it takes a URL with no scheme for HTTPS.
func AsBundler(url string) (remote BundlerRemote, ok bool) {
	m := bundlerRemote.FindStringSubmatch(url)
	if m == nil {
		return BundlerRemote{}, false
	}
	urlHost, scpHost, bareHost, path := m[1], m[2], m[3], m[4]
	if bareHost != "" {
		url = "https://" + url
	}
	return BundlerRemote{URL: url, Dir: urlHost + scpHost + bareHost + "/" + path}, true
}
