package flux

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

const branchPrefix, tagPrefix = "refs/heads/", "refs/tags/"

// gitRef is a GitRepository's spec.ref.
type gitRef struct {
	Branch string `json:"branch"`
	Tag    string `json:"tag"`
	SemVer string `json:"semver"`
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

// name returns the commit or the full ref that Flux checks out, or "" for a range.
func (r gitRef) name() string {
	switch {
	case r.Commit != "" || r.Name != "":
		return cmp.Or(r.Commit, r.Name)
	case r.Tag != "":
		return tagPrefix + r.Tag
	case r.SemVer != "":
		return ""
	}
	return branchPrefix + cmp.Or(r.Branch, "master")
}

func (e *expansion) hasOwnURL(spec gitSpec) bool {
	return spec.URL != "" && giturl.Same(spec.URL, e.in.Env.Get(generators.RepoURL))
}

// followedRef returns the app's branch, tag or range, or "" if it follows HEAD or a commit.
func (e *expansion) followedRef() string {
	target := e.in.Env.Get(generators.TargetRevision)
	// The hexadecimal test comes first, as to read the commit is to be rendered again at each one.
	mayBeCommit := len(target) >= 7 && strings.Trim(target, "0123456789abcdef") == ""
	if target == "HEAD" || mayBeCommit && strings.HasPrefix(e.in.Env.Get(generators.Revision), target) {
		return ""
	}
	return target
}

// isRequested reports whether the request holds the source, which is then not fetched.
func (e *expansion) isRequested(k key, spec gitSpec) bool {
	if !e.hasOwnURL(spec) {
		return false
	}
	if spec.Ref.Commit != "" {
		return spec.Ref.Commit == e.in.Env.Get(generators.Revision)
	}
	name, followed := spec.Ref.name(), e.followedRef()
	switch {
	case name == "":
		return followed == spec.Ref.SemVer
	case followed != "":
		return name == followed || name == branchPrefix+followed || name == tagPrefix+followed
	}
	// The request does not say which branch it is from, so it stands for the main one.
	branch, isBranch := strings.CutPrefix(name, branchPrefix)
	return isBranch && (branch == "main" || branch == "master" || k.Name == bootstrapSource)
}

// warnIfSameBranch is for a branch that is fetched, though the request may be a change to it.
func (e *expansion) warnIfSameBranch(o manifest.Object, k key, spec gitSpec) {
	branch, isBranch := strings.CutPrefix(spec.Ref.name(), branchPrefix)
	if isBranch && e.hasOwnURL(spec) && e.followedRef() == "" {
		e.in.Warnf("%s: %s is fetched from the branch %s, and not read from the app's files; name the app's own branch in targetRevision (%s)",
			o.Source, k, branch, generators.TargetRevision)
	}
}
