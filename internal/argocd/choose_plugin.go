package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
)

// choosePlugin returns req for the plugin that a source names, or else for the
// first that takes it. A source with no plugin block may be taken by none.
func (r RepoServer) choosePlugin(ctx context.Context, req Request, block *pluginSource) (_ Request, found bool, err error) {
	given := cmp.Or(block, &pluginSource{})
	dir := req.Render.App.Path
	for _, p := range r.Plugins {
		isNamed := p.AnswersTo(given.Name)
		if !isNamed && (given.Name != "" || !p.Discovery) {
			continue
		}
		candidate := req.withPluginEnv(given)
		p.Configure(&candidate.Render)
		candidate.ByRenderedPlugin = p.IsRendered && p.Hosted()
		takes := true
		if p.Discovery {
			takes, err = r.Discover(ctx, candidate.Render)
		}
		switch {
		case takes:
			return candidate, true, nil
		case given.Name != "" && err != nil:
			return req, false, err
		case given.Name != "":
			return req, false, fmt.Errorf("the discovery rule of the plugin %s does not match %s, so Argo CD will not use it%s",
				p.Name, dir, render.DiscoveryHint(candidate.Render))
		}
		// Argo CD goes on to the next plugin after a failure too.
	}
	name := given.Name
	switch {
	case block == nil:
		return req, false, nil
	case name == "" && !req.Repository.Files.IsFile(path.Join(dir, generators.SettingsFile)):
		return req, false, fmt.Errorf("the plugin that discovery would choose %w", ErrOtherPlugin)
	case name != "" && !IsOwnPlugin(name):
		return req, false, fmt.Errorf("the plugin %s %w, such as\n%s", name, ErrOtherPlugin, examplePlugin(name))
	}
	return req.withPluginEnv(given), true, nil
}

// IsOwnPlugin reports whether a plugin's name is slipway's, with or without a version.
func IsOwnPlugin(name string) bool { return name == "slipway" || strings.HasPrefix(name, "slipway-") }

// examplePlugin returns a file for --plugins. If the name holds a generator's, that renders it.
func examplePlugin(name string) string {
	command := "PROGRAM, ARGUMENT"
	for _, generator := range render.Settings().Find("generator").Choices {
		if strings.Contains(name, generator) {
			command = "slipway, generate, -p, generator=" + generator
		}
	}
	if strings.Contains(name, "helmfile") || strings.Contains(name, "lovely") || strings.Contains(name, "tanka") {
		command += ", -p, helm.version=v3" // Those plugins ship it.
	}
	return fmt.Sprintf("  {kind: %s, metadata: {name: %s}, spec: {generate: {command: [%s]}}}", PluginKind, name, command)
}

// withPluginEnv returns the request with the variables that Argo CD makes of a plugin block.
func (req Request) withPluginEnv(block *pluginSource) Request {
	build := req.Render.App.Env
	env := maps.Clone(build)
	for _, entry := range block.Env {
		env[generators.PluginEnvPrefix+entry.Name] = generators.ExpandAsArgoCD(entry.Value, func(name string) string { return build[name] })
	}
	parameters, _ := json.Marshal(block.Parameters) // They were parsed as JSON.
	env[settings.ParametersVariable] = string(parameters)
	req.Render.App.Env = env
	return req
}
