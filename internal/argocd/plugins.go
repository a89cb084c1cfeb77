package argocd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// PluginKind is the kind of a plugin's file.
const PluginKind = "ConfigManagementPlugin"

// Plugin is a ConfigManagementPlugin that slipway answers for.
type Plugin struct {
	generators.Plugin
	// Source is the file that defines the plugin.
	Source string
	// IsRendered means that the plugin was found in an app's output.
	IsRendered bool
	// Discovery means that it is asked about each app. With no rule of its own, it has slipway's.
	Discovery       bool
	ProvideGitCreds bool

	// Aliases are more names that it answers to.
	Aliases []string

	// Grants lists the network access, variables and paths that the plugin's annotations allow, as they were written.
	Grants []string

	// Flags are those of a generate command that is slipway's own.
	Flags GenerateFlags
}

// GenerateFlags are what `slipway generate` was given.
type GenerateFlags struct {
	Params           []string
	Timeout          *time.Duration
	Offline, NoCache bool
	// Env holds the build variables that flags set, and the entries of plugin.env that the command sets.
	Env map[string]string
}

// Apply changes req as the flags say. It leaves out Params, which are a plugin's defaults or a command's own settings.
func (f GenerateFlags) Apply(req *render.Request) {
	req.App.Offline = req.App.Offline || f.Offline
	req.Host.NoCache = req.Host.NoCache || f.NoCache
	if f.Timeout != nil {
		req.App.Policy.Timeout = *f.Timeout
	}
	for name, value := range f.Env {
		req.App.Env[name] = cmp.Or(value, req.App.Env[name])
	}
}

// FlagParser reads the arguments of `slipway generate`.
type FlagParser func(args []string) (GenerateFlags, error)

// Configure makes req a request to this plugin.
func (p Plugin) Configure(req *render.Request) {
	req.App.Plugin = p.Plugin
	if p.Hosted() {
		req.App.Dialect, req.App.Params = generators.Dialect{NoSettingsFile: true, NoParameters: true}, nil
	}
	p.Flags.Apply(req)
}

// ReadPlugins reads files, or directories of files, that hold plugins or the ConfigMaps
// that they are kept in. They come in the order in which Argo CD asks them.
func ReadPlugins(paths []string, parse FlagParser) ([]Plugin, error) {
	var all []manifest.Object
	for _, name := range paths {
		objects, err := ReadObjects(name)
		if err == nil && !slices.ContainsFunc(objects, HoldsPlugin) {
			err = fmt.Errorf("%s: holds no %s", name, PluginKind)
		}
		if err != nil {
			return nil, fmt.Errorf("--plugins: %w", err)
		}
		all = append(all, objects...)
	}
	plugins, err := ParsePlugins(all, parse)
	if err != nil {
		return nil, fmt.Errorf("--plugins: %w", err)
	}
	return plugins, nil
}

// HoldsPlugin reports whether an object is a ConfigManagementPlugin, or a ConfigMap that holds a plugin.
// A ConfigMap whose plugin is not valid YAML counts too, so that ParsePlugins reports the error.
func HoldsPlugin(o manifest.Object) bool {
	held, err := heldObjects(o)
	return o.Kind() == PluginKind || err != nil || slices.ContainsFunc(held, HoldsPlugin)
}

// ParsePlugins is ReadPlugins for objects that have been read.
func ParsePlugins(objects []manifest.Object, parse FlagParser) (plugins []Plugin, err error) {
	for _, o := range objects {
		found, err := PluginsIn(o, parse)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, found...)
	}
	slices.SortFunc(plugins, bySocket)
	if err := settleNames(plugins); err != nil {
		return nil, err
	}
	return plugins, nil
}

// bySocket is the order in which Argo CD asks plugins.
func bySocket(a, b Plugin) int { return cmp.Compare(a.Name+".sock", b.Name+".sock") }

// PluginsIn returns the plugin that an object is, or those that it holds.
func PluginsIn(o manifest.Object, parse FlagParser) ([]Plugin, error) {
	plugins, err := pluginsIn(o, nil, parse)
	for i := range plugins {
		plugins[i].Source = o.Source
	}
	return plugins, err
}

// settleNames refuses a name that two plugins have. A plugin's own name wins over another's alias.
func settleNames(plugins []Plugin) error {
	var names []string
	for _, p := range plugins {
		names = append(names, p.Name)
	}
	all := slices.Clone(names)
	for i, p := range plugins {
		plugins[i].Aliases = slices.DeleteFunc(p.Aliases, func(alias string) bool { return slices.Contains(names, alias) })
		all = append(all, plugins[i].Aliases...)
	}
	slices.Sort(all)
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] {
			return fmt.Errorf("two are named %s; remove or rename one", all[i])
		}
	}
	return nil
}

// pluginsIn returns the plugin that an object is, or those that it holds. A ConfigMap's
// annotations apply to its plugins, since the argo-cd chart can annotate nothing else.
func pluginsIn(o manifest.Object, inherited manifest.Map, parse FlagParser) (plugins []Plugin, err error) {
	annotations := manifest.Map{}
	maps.Copy(annotations, inherited)
	maps.Copy(annotations, manifest.Fields(o.Data, "metadata", "annotations"))
	if o.Kind() == PluginKind {
		p, err := parsePlugin(o, annotations, parse)
		return []Plugin{p}, err
	}
	held, err := heldObjects(o)
	if err != nil {
		return nil, err
	}
	for _, inner := range held {
		found, err := pluginsIn(inner, annotations, parse)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, found...)
	}
	return plugins, nil
}

// heldObjects parses those of a ConfigMap's values that mention a plugin's kind.
func heldObjects(o manifest.Object) (objects []manifest.Object, err error) {
	for _, key := range slices.Sorted(maps.Keys(manifest.Fields(o.Data, "data"))) {
		text := o.Text("data", key)
		if o.Kind() != "ConfigMap" || !strings.Contains(text, PluginKind) {
			continue
		}
		held, err := manifest.Parser{}.Lenient(nil).Parse(fmt.Sprintf("%s: %s: %s", o.Source, o, key), []byte(text))
		if err != nil {
			return nil, err
		}
		objects = append(objects, held...)
	}
	return objects, nil
}
