package directory

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// tool is one that slipway does not run unasked.
type tool struct {
	name string
	// files matches the names of its files and directories.
	files string
	// step prints its manifests.
	step string
}

var ytt = tool{"ytt", `.*\.star`, "ytt -f . --file-mark slipway.yaml:exclude=true"}

var tools = []tool{
	{"Timoni", `timoni\.(cue|ignore)`, "timoni build $ARGOCD_APP_NAME . -n $ARGOCD_APP_NAMESPACE"},
	{"CUE", `cue\.mod|.*\.cue`, "cue export . --out yaml"},
	ytt,
	{"KCL", `kcl\.mod|.*\.k`, "kcl run"},
	{"Pkl", `PklProject|.*\.pkl`, "pkl eval --format yaml *.pkl"},
	{"Dhall", `.*\.dhall`, "dhall-to-yaml --documents --file package.dhall"},
	{"Nickel", `.*\.ncl`, "nickel export --format yaml main.ncl"},
	{"cdk8s", `cdk8s\.yaml`, "cdk8s synth --stdout"},
	{"Kapitan", `\.kapitan`, "kapitan compile >&2 && cat compiled/*/manifests/*.y*ml"},
	{"qbec", `qbec\.yaml`, "qbec show default"},
	{"Kluctl", `\.kluctl\.ya?ml`, "kluctl render --print-all --offline-kubernetes"},
	{"Helmwave", `helmwave\.ya?ml(\.tpl)?`, "helmwave build --yml >&2 && cat .helmwave/manifest/*.yml"},
	{"Helmfile", `helmfile\.(d|ya?ml(\.gotmpl)?)`, "helmfile template"},
}

// toolFile has a group for each tool, in their order.
var toolFile = sync.OnceValue(func() *regexp.Regexp {
	var groups []string
	for i, t := range tools {
		groups = append(groups, fmt.Sprintf("(?P<t%d>%s)", i, t.files))
	}
	return regexp.MustCompile("^(?:" + strings.Join(groups, "|") + ")$")
})

var (
	templateName = regexp.MustCompile(`\.(ya?ml|json)\.(j2|jinja2?|tmpl|tpl|gotmpl|erb|envsubst)$`)
	yttComment   = regexp.MustCompile(`(?m)^#@(\s|load\b|[a-z]+/[a-z])`)
)

// refuseOtherTools returns an error if the files that would be read are only a part
// of an app that another tool makes.
func (g *Generator) refuseOtherTools(in *generators.Input) error {
	included, excluded, err := g.matchers()
	if err != nil {
		return err
	}
	return in.Repo.Walk(in.Dir, func(name string, kind repo.Kind) error {
		if rel := repo.Rel(in.Dir, name); included(rel) && !excluded(rel) && !in.IsNamed(name) {
			if t, found := toolOf(in, name, kind); found {
				return t.refuse(name)
			}
		}
		if kind == repo.Dir && !g.Recurse {
			return fs.SkipDir
		}
		return nil
	})
}

func (t tool) refuse(name string) error {
	return fmt.Errorf("%s: is for %s, which slipway does not run unasked, so the plain manifests may be only a part of the app. "+
		"Set generator: directory if they are all of it, or else put this in %s:\n  build: {steps: [%q], stdout: true}", name, t.name, generators.SettingsFile, t.step)
}

func toolOf(in *generators.Input, name string, kind repo.Kind) (tool, bool) {
	if match := toolFile().FindStringSubmatch(path.Base(name)); match != nil {
		for i, t := range tools {
			if match[toolFile().SubexpIndex(fmt.Sprint("t", i))] != "" {
				return t, true
			}
		}
	}
	// A template whose result is committed beside it needs no run.
	if kind == repo.Dir || !templateName.MatchString(name) || in.Repo.IsFile(strings.TrimSuffix(name, path.Ext(name))) {
		return tool{}, false
	}
	data, _ := in.Repo.ReadFile(name)
	return tool{name: "a template engine", step: "YOUR-COMMAND " + path.Base(name)}, manifest.LooksLikeManifest(manifest.Clean(data))
}

// hasYttComment looks at real comments only, as a string may hold a template for use in the cluster.
func hasYttComment(data []byte) bool {
	text := manifest.Clean(data)
	if !bytes.Contains(text, []byte("#@")) || generators.Skipped(data) {
		return false
	}
	var has func(n *yaml.Node) bool
	has = func(n *yaml.Node) bool {
		return yttComment.MatchString(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment) || slices.ContainsFunc(n.Content, has)
	}
	docs, err := manifest.Nodes(text)
	// The parser can drop a comment that stands at the margin, where no string can.
	return yttComment.Match(text) || err == nil && slices.ContainsFunc(docs, has)
}
