package apps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin"
)

// errOtherPlugin marks a source that only another sidecar can render.
var errOtherPlugin = errors.New("is not slipway")

// task is one source, ready to render.
type task struct {
	plugin.Request
	place *place
}

// tasks returns the requests that the repo-server would make for an Application.
func (w *walk) tasks(ctx context.Context, n *Node, spec applicationSpec) ([]task, error) {
	raws, err := spec.sources()
	if err != nil {
		return nil, err
	}
	sources := make([]source, len(raws))
	for i, raw := range raws {
		if err := manifest.Decode(raw, &sources[i]); err != nil {
			return nil, fmt.Errorf("the source: %w", err)
		}
	}
	// Only spec.sources can refer to one another.
	var refs []source
	if len(spec.Sources) > 0 {
		refs = sources
	}
	var tasks []task
	for i, s := range sources {
		if refs != nil && s.Path == "" && s.Chart == "" && s.Ref != "" {
			continue
		}
		t, err := w.task(ctx, n, s, raws[i], refs)
		if err != nil && len(sources) > 1 {
			err = fmt.Errorf("source %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func (w *walk) task(ctx context.Context, n *Node, s source, raw manifest.Map, refs []source) (t task, err error) {
	dir := path.Clean(s.Path)
	switch {
	case s.RepoURL == "" || s.Path == "" && s.Chart == "":
		return t, errors.New("the source needs repoURL, and path or chart")
	case s.Chart != "":
		t.place, err = w.places.chart(ctx, s)
		dir = "."
	case !fs.ValidPath(dir):
		return t, fmt.Errorf("the path %s is not within the repository", s.Path)
	default:
		t.place, err = w.places.git(ctx, w.own, s.RepoURL, s.TargetRevision)
	}
	if err != nil {
		return t, err
	}
	t.Request = w.request(t.place, dir)
	name := n.Name
	if n.Namespace != w.argoNamespace {
		name = n.Namespace + "_" + name
	}
	t.Env = map[string]string{
		generators.AppName: name, generators.AppNamespace: n.Destination.Namespace, generators.ProjectName: n.Project,
		generators.RepoURL: s.RepoURL, generators.SourcePath: s.Path, generators.TargetRevision: s.TargetRevision,
		generators.KubeVersion: w.Base.Env[generators.KubeVersion], generators.KubeAPIVersions: w.Base.Env[generators.KubeAPIVersions],
	}
	plugin.SetRevision(t.Env, t.place.revision)
	if n.depth > 0 {
		t.Params = nil
	}
	if s, err = withOverrides(raw, t.place.files, dir, name); err != nil {
		return t, err
	}
	generator, err := s.nativeType(t.place.files, dir)
	if err != nil {
		return t, err
	}
	if generator == "" {
		return t, t.usePlugin(s)
	}
	if s.Helm != nil && refs != nil {
		if err := w.resolveRefs(ctx, &t, s.Helm, refs); err != nil {
			return t, err
		}
	}
	t.Frontend.Native, t.Env[plugin.ParametersVariable] = true, s.nativeParameters(generator)
	return t, nil
}

func (w *walk) request(p *place, dir string) plugin.Request {
	req := w.Base
	req.Root, req.Path, req.Frontend = p.dir, dir, plugin.Frontend{DryRun: true, Inputs: w.remembering}
	if p.snapshot != nil {
		req.Frontend.Files = p.snapshot
	}
	return req
}

func (t *task) usePlugin(s source) error {
	name := s.Plugin.Name
	if name == "" && !t.place.files.IsFile(path.Join(t.Path, generators.SettingsFile)) {
		return fmt.Errorf("the plugin that discovery would choose %w", errOtherPlugin)
	}
	if name != "" && name != "slipway" && !strings.HasPrefix(name, "slipway-") {
		return fmt.Errorf("the plugin %s %w", name, errOtherPlugin)
	}
	build := maps.Clone(t.Env)
	for _, entry := range s.Plugin.Env {
		t.Env[generators.PluginEnvPrefix+entry.Name] = generators.ExpandAsArgoCD(entry.Value, func(name string) string { return build[name] })
	}
	parameters, err := json.Marshal(s.Plugin.Parameters)
	t.Env[plugin.ParametersVariable] = string(parameters)
	return err
}

// refsDir is where a render finds the files of other sources.
const refsDir = ".argocd-refs"

// resolveRefs points each $ref/path at a copy of that file.
func (w *walk) resolveRefs(ctx context.Context, t *task, h *helmSource, sources []source) error {
	t.Frontend.Extra = map[string][]byte{}
	var files []string
	for _, entry := range h.ValueFiles {
		names, err := w.resolveRef(ctx, t, entry, sources, h.IgnoreMissingValueFiles)
		if err != nil {
			return fmt.Errorf("helm.valueFiles: %w", err)
		}
		files = append(files, names...)
	}
	h.ValueFiles = files
	for i, p := range h.FileParameters {
		names, err := w.resolveRef(ctx, t, p.Path, sources, false)
		if err != nil {
			return fmt.Errorf("helm.fileParameters: %w", err)
		}
		h.FileParameters[i].Path = names[0]
	}
	return nil
}

var asLiteral = strings.NewReplacer("$", "$$", "*", "_", "?", "_", "[", "_")

func (w *walk) resolveRef(ctx context.Context, t *task, entry string, sources []source, mayBeMissing bool) (names []string, err error) {
	first, rest, _ := strings.Cut(entry, "/")
	ref, isRef := strings.CutPrefix(first, "$")
	if !isRef {
		return []string{entry}, nil
	}
	i := slices.IndexFunc(sources, func(s source) bool { return s.Ref == ref })
	if i < 0 || sources[i].Chart != "" {
		return nil, fmt.Errorf("%s: no Git source has the ref %q", entry, ref)
	}
	p, err := w.places.git(ctx, w.own, sources[i].RepoURL, sources[i].TargetRevision)
	if err != nil {
		return nil, err
	}
	env := generators.NewEnv(t.Env)
	env.Native = true
	matches, err := p.files.Glob(".", "/"+env.Expand(rest))
	for _, m := range matches {
		if err == nil && m.Kind == repo.File {
			name := asLiteral.Replace(path.Join(refsDir, ref, m.Name))
			t.Frontend.Extra[strings.ReplaceAll(name, "$$", "$")], err = p.files.ReadFile(m.Name)
			names = append(names, "/"+name)
		}
	}
	if err == nil && len(names) == 0 && !mayBeMissing {
		err = fmt.Errorf("%s: no such file in %s", entry, fetch.WithoutLogin(sources[i].RepoURL))
	}
	return names, err
}
