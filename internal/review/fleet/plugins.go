package fleet

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
)

// errRenderedPlugin marks the failure of a plugin's own commands, if only the apps' output defines the plugin.
// That says nothing against the app, as the commands ran without the sidecar's programs, variables and network.
var errRenderedPlugin = errors.New("failed here, outside its sidecar; " +
	"install its programs, or put a plugin of that name in .slipway/, or give it grants with --plugins")

// renderedPlugins holds the plugins in the apps' output, by name. Several installs of Argo CD may each have a version.
type renderedPlugins map[string][]argocd.Plugin

// addPlugins records the plugins in a ConfigMap of an app's output. It returns a warning if they cannot be used.
func (s *side) addPlugins(e *entry) (warnings []string) {
	shown := parse(e.shown)
	if e.hasSecrets {
		return []string{"the plugins in " + shown.Source + " are not used, as their ConfigMap holds secrets; put them in .slipway/"}
	}
	plugins, err := argocd.PluginsIn(shown, s.given.parseFlags)
	if err != nil {
		return []string{"a plugin is not used: " + err.Error()}
	}
	into := s.renderedPlugins
	for _, p := range plugins {
		p = p.FromRepository()
		p.Source, p.IsRendered = "", true
		if !slices.ContainsFunc(into[p.Name], func(other argocd.Plugin) bool { return reflect.DeepEqual(p, other) }) {
			into[p.Name] = append(into[p.Name], p)
		}
	}
	return nil
}

// pluginsWith returns the plugins that count. A plugin in the folder wins over a rendered plugin, since
// it is there to stand in for a sidecar whose programs this machine lacks.
func (g given) pluginsWith(rendered renderedPlugins) []argocd.Plugin {
	var unambiguous []argocd.Plugin
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if len(rendered[name]) == 1 {
			unambiguous = append(unambiguous, rendered[name][0])
		}
	}
	return argocd.MergePlugins(g.plugins, g.live.plugins, g.folder.plugins, unambiguous)
}

// ambiguousPlugins warns of each plugin that is not used because the apps render several versions of it.
func (s *side) ambiguousPlugins() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(s.renderedPlugins)) {
		if !slices.ContainsFunc(s.plugins, func(p argocd.Plugin) bool { return p.AnswersTo(name) }) {
			warnings = append(warnings, "the apps render several plugins named "+name+", so none is used; put the right one in .slipway/")
		}
	}
	return warnings
}

// assumedPlugins names the rendered plugins that the change edits, and whose apps were rendered by a stand-in.
func assumedPlugins(b bothSides) (assumptions []string) {
	both := renderedPlugins{}
	maps.Copy(both, b.before.renderedPlugins)
	maps.Copy(both, b.after.renderedPlugins)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		i := slices.IndexFunc(b.after.plugins, func(p argocd.Plugin) bool { return p.AnswersTo(name) && !p.IsRendered })
		if i >= 0 && !reflect.DeepEqual(b.before.renderedPlugins[name], b.after.renderedPlugins[name]) {
			const format = "the change edits the plugin %s, but its apps were rendered as %s defines it, so the edit's effect is not shown"
			assumptions = append(assumptions, fmt.Sprintf(format, name, b.after.plugins[i].Source))
		}
	}
	return assumptions
}
