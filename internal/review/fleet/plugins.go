package fleet

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// errRenderedPlugin marks the failure of a plugin's own commands, if only the apps' output defines the plugin.
// That says nothing against the app, as the commands ran without the sidecar's programs, variables and network.
var errRenderedPlugin = errors.New("failed here, outside its sidecar; " +
	"install its programs, or put a plugin of that name in .slipway/, or give it grants with --plugins")

// pluginFile is one key of a ConfigMap in an app's output, with the plugins in it.
type pluginFile struct {
	configMap, key string
	plugins        []argocd.Plugin
}

// addPluginFiles records the plugins in a ConfigMap of an app's output. It returns a warning for those that cannot be used.
func (s *side) addPluginFiles(e *entry) (warnings []string) {
	shown := parse(e.shown)
	if e.hasSecrets {
		return []string{"the plugins in " + shown.Source + " are not used, as their ConfigMap holds secrets; put them in .slipway/"}
	}
	data := manifest.Fields(shown.Data, "data")
	for _, key := range slices.Sorted(maps.Keys(data)) {
		shown.Data["data"] = manifest.Map{key: data[key]}
		plugins, err := argocd.PluginsIn(shown, s.given.parseFlags)
		if err != nil {
			warnings = append(warnings, "a plugin is not used: "+err.Error())
			continue
		}
		s.pluginFiles = append(s.pluginFiles, pluginFile{shown.Name(), key, plugins})
	}
	return warnings
}

// renderedPlugins holds the plugins in the apps' output, by name. Several installs of Argo CD may each have a version.
type renderedPlugins map[string][]argocd.Plugin

// renderedPlugins leaves out a plugin that no sidecar runs, if the apps render the repo-server too.
func (s *side) renderedPlugins() renderedPlugins {
	isOther := func(r setting) bool { return r.isElsewhere || !argocd.IsRepoServer(r.object) }
	repoServers := slices.DeleteFunc(slices.Clone(s.settings), isOther)
	byName := renderedPlugins{}
	for _, file := range s.pluginFiles {
		mountsIt := func(r setting) bool { return argocd.Mounts(r.object, file.configMap, file.key) }
		if len(repoServers) > 0 && !slices.ContainsFunc(repoServers, mountsIt) {
			continue
		}
		for _, p := range file.plugins {
			p = p.FromRepository()
			p.Source, p.IsRendered = "", true
			if !slices.ContainsFunc(byName[p.Name], func(other argocd.Plugin) bool { return reflect.DeepEqual(p, other) }) {
				byName[p.Name] = append(byName[p.Name], p)
			}
		}
	}
	return byName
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
	for _, name := range slices.Sorted(maps.Keys(s.renderedPlugins())) {
		if !slices.ContainsFunc(s.plugins, func(p argocd.Plugin) bool { return p.AnswersTo(name) }) {
			warnings = append(warnings, "the apps render several plugins named "+name+", so none is used; put the right one in .slipway/")
		}
	}
	return warnings
}

// assumedPlugins names the rendered plugins that the change edits, and whose apps were rendered by a stand-in.
func assumedPlugins(b bothSides) (assumptions []string) {
	before, after := b.before.renderedPlugins(), b.after.renderedPlugins()
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		i := slices.IndexFunc(b.after.plugins, func(p argocd.Plugin) bool { return p.AnswersTo(name) && !p.IsRendered })
		if i >= 0 && !reflect.DeepEqual(before[name], after[name]) {
			const format = "the change edits the plugin %s, but its apps were rendered as %s defines it, so the edit's effect is not shown"
			assumptions = append(assumptions, fmt.Sprintf(format, name, b.after.plugins[i].Source))
		}
	}
	return assumptions
}
