package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
)

const pluginKind = "ConfigManagementPlugin"

// Plugin is a ConfigManagementPlugin that slipway answers for.
type Plugin struct {
	generators.Plugin
	// Discovery means that it is asked about each app. With no rule of its own, it has slipway's.
	Discovery       bool
	ProvideGitCreds bool

	// These come from the flags of a command that is slipway's own.
	timeout          time.Duration
	offline, noCache bool
	vars             map[string]*string
}

// Configure makes req one for this plugin.
func (p Plugin) Configure(req *render.Request) {
	req.Plugin = p.Plugin
	if p.Hosted() {
		req.Dialect, req.Params = generators.Dialect{NoSettingsFile: true, NoParameters: true}, nil
	}
	req.Offline, req.NoCache = req.Offline || p.offline, req.NoCache || p.noCache
	req.Policy.Timeout = cmp.Or(p.timeout, req.Policy.Timeout)
	for name, value := range p.vars {
		req.Env[name] = cmp.Or(req.Env[name], *value)
	}
}

// ReadPlugins reads files, or directories of files, that hold plugins or the ConfigMaps
// that they are kept in. They come in the order in which Argo CD asks them.
func ReadPlugins(paths []string) (plugins []Plugin, err error) {
	for _, name := range paths {
		found, err := readPlugins(name)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s: holds no %s", name, pluginKind)
		}
		if err != nil {
			return nil, fmt.Errorf("--plugins: %w", err)
		}
		plugins = append(plugins, found...)
	}
	slices.SortFunc(plugins, func(a, b Plugin) int { return cmp.Compare(a.Name+".sock", b.Name+".sock") })
	for i := 1; i < len(plugins); i++ {
		if plugins[i].Name == plugins[i-1].Name {
			return nil, fmt.Errorf("--plugins: two are named %s; remove or rename one", plugins[i].Name)
		}
	}
	return plugins, nil
}

func readPlugins(top string) (plugins []Plugin, err error) {
	objects, err := ReadObjects(top)
	for i := 0; err == nil && i < len(objects); i++ {
		o := objects[i]
		if o.Kind() == pluginKind {
			var p Plugin
			p, err = parsePlugin(o)
			plugins = append(plugins, p)
		}
		for _, key := range slices.Sorted(maps.Keys(manifest.Fields(o.Data, "data"))) {
			if text := o.Text("data", key); err == nil && o.Kind() == "ConfigMap" && strings.Contains(text, pluginKind) {
				var inner []manifest.Object
				inner, err = manifest.Parser{}.Lenient(nil).Parse(fmt.Sprintf("%s: %s: %s", o.Source, o, key), []byte(text))
				objects = append(objects, inner...)
			}
		}
	}
	return plugins, err
}

// ReadObjects reads a file, or the manifests directly in a directory, such as a mounted ConfigMap.
func ReadObjects(top string) (objects []manifest.Object, err error) {
	names := []string{top}
	if entries, err := os.ReadDir(top); err == nil {
		names = nil
		for _, e := range entries {
			if !e.IsDir() && manifest.HasExtension(e.Name()) {
				names = append(names, filepath.Join(top, e.Name()))
			}
		}
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		more, err := manifest.Parser{}.Lenient(nil).ParseFound(name, data)
		if err != nil && !errors.Is(err, manifest.ErrNotManifests) {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

type command struct{ Command, Args []string }

func (c command) argv() []string {
	if len(c.Command) == 0 {
		return nil
	}
	return slices.Concat(c.Command, c.Args)
}

// isOwn reports whether it is `slipway VERB`, with any flags.
func (c command) isOwn(verb string) bool {
	argv := c.argv()
	return len(argv) > 1 && path.Base(argv[0]) == "slipway" && argv[1] == verb
}

// unlessOwn returns nothing for a command that slipway does in place.
func (c command) unlessOwn(verb string) []string {
	if c.isOwn(verb) {
		return nil
	}
	return c.argv()
}

type pluginSpec struct {
	Version         string
	Init, Generate  command
	ProvideGitCreds bool
	Discover        struct {
		FileName string
		Find     struct {
			command
			Glob string
		}
	}
	Parameters struct {
		Static  []settings.Field
		Dynamic command
	}
}

func parsePlugin(o manifest.Object) (p Plugin, err error) {
	var spec pluginSpec
	err = manifest.Decode(o.Data["spec"], &spec)
	find := spec.Discover.Find
	p.Plugin = generators.Plugin{
		Name: strings.TrimSuffix(o.Name()+"-"+spec.Version, "-"), Init: spec.Init.unlessOwn("init"), Generate: spec.Generate.unlessOwn("generate"),
		FileName: spec.Discover.FileName, Glob: find.Glob, Find: find.unlessOwn("discover"),
		Static: spec.Parameters.Static, Dynamic: spec.Parameters.Dynamic.unlessOwn("parameters"),
	}
	p.Discovery, p.ProvideGitCreds = p.Discovers() || find.isOwn("discover"), spec.ProvideGitCreds
	switch {
	case err != nil:
	case o.Name() == "" || strings.Contains(p.Name, "/"):
		err = errors.New("it needs a metadata.name with no slash in it")
	case spec.Generate.argv() == nil:
		err = errors.New("it has no spec.generate.command")
	case !p.Hosted() && p.Init != nil:
		err = errors.New("its generate is slipway's, so its init cannot be another command; make that a step in build.steps")
	case !p.Hosted():
		err = p.readFlags(spec.Generate.argv()[2:])
	}
	if err == nil {
		err = p.readGrants(manifest.Fields(o.Data, "metadata", "annotations"))
	}
	if err != nil {
		return p, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	return p, nil
}

func (p *Plugin) readGrants(annotations manifest.Map) (err error) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		text := fmt.Sprint(annotations[key])
		list := strings.Fields(strings.NewReplacer(",", " ", ":", " ").Replace(text))
		switch {
		case key == "slipway/network":
			p.Network, err = limit.ParseBool(text)
		case key == "slipway/env":
			p.Env = policy.Variables(list)
		case key == "slipway/read" && !slices.ContainsFunc(list, func(name string) bool { return !filepath.IsAbs(name) }):
			p.Read = list
		case key == "slipway/read":
			err = errors.New("each path must be absolute")
		case strings.HasPrefix(key, "slipway/"):
			err = errors.New("is none of slipway/network, slipway/env and slipway/read")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// readFlags takes those of `slipway generate` as the plugin's defaults.
func (p *Plugin) readFlags(args []string) error {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.StringArrayVarP(&p.Defaults, "param", "p", nil, "")
	f.BoolVar(&p.offline, "offline", false, "")
	f.BoolVar(&p.noCache, "no-cache", false, "")
	f.Func("timeout", "", func(text string) (err error) { p.timeout, err = limit.ParseDuration(text); return err })
	p.vars = map[string]*string{
		generators.AppName: f.String("name", "", ""), generators.AppNamespace: f.String("namespace", "", ""),
		generators.KubeVersion: f.String("kube-version", "", ""), generators.KubeAPIVersions: f.String("api-versions", "", ""),
	}
	// These change no object.
	f.StringP("output", "o", "", "")
	f.BoolP("verbose", "v", false, "")
	for _, name := range []string{"work-dir", "loglevel", "logformat"} {
		f.String(name, "", "")
	}
	if err := f.Parse(args); err != nil {
		return fmt.Errorf("slipway generate: %w", err)
	}
	if f.NArg() > 1 || path.Clean(f.Arg(0)) != "." {
		return errors.New("slipway generate: the directory must be the app's own")
	}
	table := render.Settings()
	defaults, err := table.FromParams(manifest.Parser{}, "slipway generate", p.Defaults)
	for i := 0; err == nil && i < len(defaults); i++ {
		_, _, err = table.Apply(defaults[i])
	}
	return err
}
