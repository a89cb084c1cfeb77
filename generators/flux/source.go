package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// inertInSource includes the credentials, as only the operator's policy gives those.
const inertInSource = "interval timeout suspend accessFrom provider secretRef certSecretRef proxySecretRef serviceAccountName"

// bootstrapSource is the GitRepository that `flux bootstrap` writes.
const bootstrapSource = "flux-system"

var errVerify = errors.New("spec.verify is not supported, as slipway checks no signatures; remove it, or set flux.mode to delegate")

// artifact is what a source yields.
type artifact struct {
	tree repo.Tree
	// revision is a commit or a digest. It is a function since to ask for this
	// repository's is to be rendered again at each commit.
	revision func() string
	// label starts the names of its files in messages.
	label string
}

func (e *expansion) thisRepository(rules sourceRules) artifact {
	hidden := func(name string) bool { return generators.IsSettings(name) || e.in.IsNamed(name) }
	return artifact{tree: newFiltered(e.in.Repo, rules, hidden), revision: func() string { return e.in.Env.Get(generators.Revision) }}
}

// artifact opens a source. The chain holds the sources that are being made of it.
func (e *expansion) artifact(ctx context.Context, k key, chain ...key) (a artifact, err error) {
	if slices.Contains(chain, k) {
		return a, fmt.Errorf("%s includes itself", k)
	}
	chain = append(slices.Clip(chain), k)
	if k.Kind == kindArtifact {
		return e.generated(ctx, k, chain)
	}
	if !slices.Contains([]string{kindGit, kindOCI, kindChart}, k.Kind) {
		return a, fmt.Errorf("a source of kind %q is not supported here; use a GitRepository, an OCIRepository or an ExternalArtifact", k.Kind)
	}
	o, err := e.find(k, k.Kind == kindGit && k.Name == bootstrapSource)
	switch {
	case err != nil:
		return a, err
	case o.Data == nil:
		return e.thisRepository(sourceRules{}), nil
	case k.Kind == kindGit:
		a, err = e.git(ctx, o, chain)
	case k.Kind == kindChart:
		a, err = e.packagedChart(ctx, o, k, chain)
	default:
		a, err = e.oci(ctx, o)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", k, err)
	}
	return a, nil
}

type gitSpec struct {
	sourceRules
	URL               string `json:"url"`
	Ref               gitRef `json:"ref"`
	RecurseSubmodules bool   `json:"recurseSubmodules"`
	Include           []struct {
		Repository key    `json:"repository"`
		FromPath   string `json:"fromPath"`
		ToPath     string `json:"toPath"`
	} `json:"include"`
	Verify manifest.Map `json:"verify"`
}

func decodeGit(o manifest.Object) (gitSpec, error) {
	return decodeSpec[gitSpec](o, inertInSource+" gitImplementation")
}

func (e *expansion) isThisRepository(k key) bool {
	o, defined := e.peek(k)
	if k.Kind != kindGit || !defined {
		return k.Kind == kindGit && k.Name == bootstrapSource
	}
	spec, err := decodeGit(o)
	return err == nil && e.isRequested(k, spec)
}

func (e *expansion) git(ctx context.Context, o manifest.Object, chain []key) (a artifact, err error) {
	k := chain[len(chain)-1]
	spec, err := decodeGit(o)
	switch {
	case err != nil:
	case spec.Verify != nil:
		err = errVerify
	case e.isRequested(k, spec):
		a = e.thisRepository(spec.sourceRules)
	default:
		e.warnIfSameBranch(o, k, spec)
		a, err = e.clone(ctx, spec)
	}
	if err != nil || len(spec.Include) == 0 {
		return a, err
	}
	tree := newOverlay(a.tree)
	for _, include := range spec.Include {
		other, err := e.artifact(ctx, key{kindGit, k.Namespace, include.Repository.Name}, chain...)
		if err != nil {
			return a, fmt.Errorf("spec.include: %w", err)
		}
		files, from := repo.New(other.tree), within(include.FromPath)
		names, err := filesBelow(files, from)
		if err != nil {
			return a, fmt.Errorf("spec.include: %s%w", other.label, err)
		}
		for _, name := range names {
			to := within(cmp.Or(include.ToPath, include.Repository.Name))
			if name != from {
				to = path.Join(to, repo.Rel(from, name))
			}
			tree.add(to, func() ([]byte, error) { return files.ReadFile(name) })
		}
	}
	a.tree = tree
	return a, nil
}

func (e *expansion) clone(ctx context.Context, spec gitSpec) (a artifact, err error) {
	ref := fetch.Ref{Kind: fetch.Git, URL: spec.URL, Version: spec.Ref.name(), Submodules: spec.RecurseSubmodules, AllSubmodules: true}
	if ref.Version == "" {
		tag, err := e.newest(ctx, fetch.Ref{Kind: fetch.GitTags, URL: spec.URL}, spec.Ref.SemVer, "", false)
		if err != nil {
			return a, err
		}
		ref.Version = tagPrefix + tag
	}
	return e.unpack(ctx, ref, spec.sourceRules)
}

func (e *expansion) unpack(ctx context.Context, ref fetch.Ref, rules sourceRules) (artifact, error) {
	tree, resolved, err := e.in.Remote.Tree(ctx, ref)
	if err != nil {
		return artifact{}, err
	}
	return artifact{newFiltered(repo.New(tree), rules, generators.IsSettings), func() string { return resolved }, fetch.WithoutLogin(ref.URL) + "//"}, nil
}

// newest returns the highest tag in a range. A chart's tag has "_" for "+".
func (e *expansion) newest(ctx context.Context, tags fetch.Ref, wanted, filter string, isChart bool) (string, error) {
	allowed, err := regexp.Compile(filter)
	if err != nil {
		return "", fmt.Errorf("spec.ref.semverFilter: %w", err)
	}
	list, err := e.in.Remote.Get(ctx, tags)
	if err != nil {
		return "", err
	}
	var candidates []string
	for tag := range strings.FieldsSeq(string(list.Data)) {
		if strings.Count(tag, ".") >= 2 && allowed.MatchString(tag) {
			if isChart {
				tag = strings.ReplaceAll(tag, "_", "+")
			}
			candidates = append(candidates, tag)
		}
	}
	tag, err := fetch.Newest(candidates, wanted)
	if err != nil {
		return "", fmt.Errorf("spec.ref.semver %s: %s: %w", wanted, tags, err)
	}
	if isChart {
		tag = strings.ReplaceAll(tag, "+", "_")
	}
	return tag, nil
}
