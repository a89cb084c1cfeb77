package helmfile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/repo"
)

// These are the variables that argo-cd-helmfile and its forks take from an
// Application. Those that only tune their caches have no effect.

// refuseUnsupported also drops the variables that would lead outside the sandbox.
func refuseUnsupported(vars map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		switch {
		case vars[name] == "":
		case slices.Contains([]string{"HELM_BINARY", "HELMFILE_BINARY", "HELMFILE_HELM_BINARY", "HELMFILE_KUSTOMIZE_BINARY"}, name):
			return fmt.Errorf("%s is not supported, as slipway runs its own helm and kustomize, and the helmfile on PATH; remove it, and set helm.version if need be", name)
		case strings.HasPrefix(name, "LOVELY_"):
			return fmt.Errorf("%s is argocd-lovely-plugin's, and the helmfile generator does not read it; set generator: lovely", name)
		case strings.HasPrefix(name, "HELM") && strings.HasSuffix(name, "_HOME"):
			delete(vars, name)
		}
	}
	return nil
}

var expandedVariables = []string{
	"HELMFILE_GLOBAL_OPTIONS", "HELMFILE_TEMPLATE_OPTIONS", "HELM_TEMPLATE_OPTIONS", "HELMFILE_ENV_FILE", "HELMFILE_INIT_SCRIPT_FILE",
}

// noteScript records shell text, and refuses it if it reads a variable of the sidecar's that is not granted.
func (r *run) noteScript(reader, text string) error {
	r.scripts = append(r.scripts, text)
	return r.session.CheckScript(reader, text, r.env)
}

func (r *run) noteScriptFile(name string) error {
	text, _ := r.session.Files().ReadFile(r.in.Path(name)) // Running it reports a file that cannot be read.
	return r.noteScript(r.in.Path(name), string(text))
}

func (r *run) expanded(name string) string {
	return os.Expand(r.env[name], func(name string) string { return r.env[name] })
}

// options splits a variable into arguments at white space, as those plugins' shell does.
func (r *run) options(name string) []string { return strings.Fields(r.expanded(name)) }

func (r *run) followPluginVariables(ctx context.Context) error {
	if err := r.sourceEnvFile(ctx); err != nil {
		return err
	}
	for _, name := range expandedVariables {
		if err := r.noteScript(name, r.env[name]); err != nil {
			return err
		}
	}
	if own, _ := limit.ParseBool(r.env["HELMFILE_USE_CONTEXT_NAMESPACE"]); own {
		r.Namespace = ""
	}
	if text, given := r.env["HELMFILE_HELMFILE"]; given {
		if err := r.useInline(text); err != nil {
			return err
		}
	}
	if script := r.expanded("HELMFILE_INIT_SCRIPT_FILE"); script != "" {
		if err := r.noteScriptFile(script); err != nil {
			return err
		}
		_, err := r.session.Run(ctx, build.Command{Title: "HELMFILE_INIT_SCRIPT_FILE", Argv: []string{"bash", "--", script}, Dir: r.in.Dir, Env: r.env})
		return err
	}
	return nil
}

func (r *run) sourceEnvFile(ctx context.Context) error {
	name := cmp.Or(r.expanded("HELMFILE_ENV_FILE"), ".argo-cd-helmfile-env")
	if !r.session.Files().IsFile(r.in.Path(name)) {
		return nil
	}
	if err := r.noteScriptFile(name); err != nil {
		return err
	}
	// The plugin sees its own variables even if the file does not export them.
	const script = `source "./$1" >&2 && export ${!HELM*} HOME && env -0`
	printed, err := r.session.Run(ctx, build.Command{Title: "source " + name, Argv: []string{"bash", "-ec", script, "bash", name}, Dir: r.in.Dir, Env: r.env, Capture: true})
	if err != nil {
		return err
	}
	clear(r.env)
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(printed), "\x00"), "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		r.env[name] = value
	}
	return refuseUnsupported(r.env)
}

// useInline puts the helmfile of HELMFILE_HELMFILE in a directory below the app's,
// where those plugins put it, so that its relative paths mean the same.
func (r *run) useInline(text string) error {
	const dir = ".slipway-helmfile.d"
	files, own := r.session.Files(), r.in.Path(In(r.in.Repo, r.in.Dir))
	copyFile := func(name, to string) error {
		data, err := files.ReadFile(name)
		return cmp.Or(err, r.session.WriteFile(r.in.Path(path.Join(dir, to)), data))
	}
	var err error
	switch strategy := cmp.Or(r.env["HELMFILE_HELMFILE_STRATEGY"], "REPLACE"); {
	case strategy != "REPLACE" && strategy != "INCLUDE":
		err = fmt.Errorf("HELMFILE_HELMFILE_STRATEGY: %q is neither REPLACE nor INCLUDE", strategy)
	case strategy == "REPLACE" || own == r.in.Dir:
	case files.IsFile(own):
		err = copyFile(own, path.Base(own))
	default:
		err = files.Walk(own, func(name string, kind repo.Kind) error {
			if kind == repo.Dir {
				return nil
			}
			return copyFile(name, repo.Rel(own, name))
		})
	}
	r.File = dir
	// That plugin's helmfile takes every file for a template. This one needs the extension.
	return cmp.Or(err, r.session.WriteFile(r.in.Path(dir+"/zzzz-inline.yaml.gotmpl"), []byte(text)))
}
