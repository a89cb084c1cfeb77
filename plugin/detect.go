package plugin

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// The generators' names, which are also the groups of their settings.
const (
	useBuild     = "build"
	useDirectory = "directory"
	useHelm      = "helm"
	useJsonnet   = "jsonnet"
	useKustomize = "kustomize"
)

// useSources stands for a generator where an app is made of several parts.
const useSources = "sources"

// choice is the generator for an app.
type choice struct {
	name string
	// why is the rule that matched.
	why string
	// afterHelm feeds a chart's output to the kustomization beside it.
	afterHelm bool
	// guessedMain means that nobody said main.jsonnet is the whole app.
	guessedMain bool
	flux        fluxUse
}

func (c choice) String() string {
	if c.afterHelm {
		return useHelm + "+" + c.name
	}
	if c.name == useFlux && c.flux.delegates {
		return c.name + " (delegate)"
	}
	return c.name
}

// uses reports whether a setting has any effect under this choice.
func (c choice) uses(s *setting) bool {
	if s.name == "helm.version" && c.name != useDirectory && c.name != useClusterAPI && !c.flux.delegates {
		return true // Any of these may render a chart.
	}
	if c.name == useFlux && s.group() != "" {
		return c.flux.takes(s)
	}
	switch group := s.group(); group {
	case "":
		return c.name != useSources || s.name != "generator"
	case c.name:
		return true
	case useJsonnet:
		return c.name == useDirectory && s.name != "jsonnet.main"
	default:
		return group == useHelm && c.afterHelm
	}
}

// chooseHelm lets helm.version replace the default, for the part and its sources.
func (s *settings) chooseHelm(in *generators.Input) {
	if s.helm.Version != "" {
		in.HelmVersion = generators.HelmVersion(s.helm.Version)
	}
}

// generatorFor returns any generator but build, which needs the policy's leave.
func (s *settings) generatorFor(c choice) generators.Generator {
	switch c.name {
	case useClusterAPI:
		return s.clusterAPI
	case useFlux:
		g := s.flux
		g.Helm = s.helm
		return g
	case useHelm:
		return s.helm
	case useJsonnet:
		return s.jsonnet
	case useKustomize:
		g := s.kustomize
		if c.afterHelm {
			g.Chart = s.helm
		}
		return g
	}
	g := s.directory
	g.Jsonnet = s.jsonnet
	return g
}

// detect chooses the generator. The first rule that matches wins.
func detect(in *generators.Input, s *settings) (choice, error) {
	switch {
	case len(s.sources) > 0:
		return choice{name: useSources, why: "sources is set"}, nil
	case s.generator != "":
		return choice{name: s.generator, flux: s.fluxUse(), why: "generator is set"}, nil
	case s.hasGroup(useBuild):
		return choice{name: useBuild, why: "a build setting is given"}, nil
	case s.jsonnet.Main != "":
		return choice{name: useJsonnet, why: "jsonnet.main is set"}, nil
	}
	if top, err := build.Autotools(in); top != "" || err != nil {
		return choice{name: useBuild, why: path.Join(top, "configure") + " builds the app"}, err
	}
	entries, err := in.Repo.ReadDir(in.Dir)
	if err != nil {
		return choice{}, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e repo.Entry) bool { return e.Name == name && e.Kind != repo.Dir })
	}
	// Any part of a remote chart's address counts, so that Helm asks for the rest.
	hasChart := has(helm.ChartFile) || s.helm.Chart+s.helm.RepoURL+s.helm.ChartVersion != ""
	if file := kustomize.Find(in.Repo, in.Dir); file != "" {
		if !hasChart {
			return choice{name: useKustomize, why: "there is " + file}, nil
		}
		inflates, err := kustomize.HasHelmCharts(in.Repo, file)
		return choice{name: useKustomize, afterHelm: !inflates, why: "there is a chart, and " + file}, err
	}
	if hasChart {
		return choice{name: useHelm, why: "there is a chart, and no kustomization"}, nil
	}
	if has(jsonnet.MainFile) {
		if _, inProject := in.Repo.FindUp(in.Dir, jsonnet.ProjectFile); inProject || has("spec.json") {
			return choice{name: useJsonnet, guessedMain: true, why: "there is main.jsonnet, with spec.json or jsonnetfile.json"}, nil
		}
	}
	// A Makefile beside manifests is a helper, and is never run unasked.
	if slices.ContainsFunc(build.Makefiles, has) && !s.hasGroup(useDirectory) {
		if found, err := manifestFiles(in, func(string) bool { return false }); len(found) == 0 {
			return choice{name: useBuild, why: "there is a Makefile, and no manifest"}, err
		}
	}
	for _, e := range entries {
		if e.Kind != repo.Dir && isMisnamedMarker(in, e.Name) {
			in.Warnf("%s: is not named %s or kustomization.yaml, so the app is read as plain manifests; rename it, or set generator", in.Path(e.Name), helm.ChartFile)
		}
	}
	return choice{name: useDirectory, why: "there is no configure, kustomization, chart or Jsonnet project"}, nil
}

// misnamedMarker matches typos in the names that mark a chart or a kustomization.
var misnamedMarker = regexp.MustCompile(`(?i)^(chart|kustomi[sz]ation)\.(ya?ml|ymal)(\.txt|\s+)?$`)

func isMisnamedMarker(in *generators.Input, name string) bool {
	if name != "chart.yaml" && name != "chart.yml" {
		return misnamedMarker.MatchString(name)
	}
	// That is also a natural name for a manifest, such as a HelmRelease.
	data, _ := in.Repo.ReadFile(in.Path(name))
	_, err := manifest.ParseFound(name, data)
	return errors.Is(err, manifest.ErrNotManifests) && !in.IsNamed(in.Path(name))
}

// manifestFiles lists the files in the app's own directory that the directory
// generator would take objects from, or fail on, but for those to skip.
func manifestFiles(in *generators.Input, skip func(name string) bool) ([]string, error) {
	entries, err := in.Repo.ReadDir(in.Dir)
	var found []string
	for _, e := range entries {
		name := path.Join(in.Dir, e.Name)
		if e.Kind == repo.Dir || !directory.Reads(name) || in.IsNamed(name) || skip(name) {
			continue
		}
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if path.Ext(name) == ".jsonnet" {
			found = append(found, name)
		} else if objects, err := directory.Objects(in.Report, name, data); err != nil || len(objects) > 0 {
			found = append(found, name)
		}
	}
	return found, err
}

// checkNothingBeside makes sure that taking main.jsonnet alone drops nothing.
func checkNothingBeside(in *generators.Input) error {
	found, err := manifestFiles(in, in.Repo.WasRead)
	for _, name := range found {
		if path.Base(name) == "spec.json" {
			continue // It describes a Tanka environment.
		}
		message := fmt.Sprintf("%s: is beside %s, which never reads it; set generator to directory to render both, or to jsonnet to leave it out", name, jsonnet.MainFile)
		if path.Ext(name) != ".jsonnet" {
			return errors.New(message)
		}
		in.Warn(message)
	}
	return err
}
