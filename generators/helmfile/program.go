package helmfile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/internal/repo"
)

// program runs helmfile in one directory of a session.
type program struct {
	session   *build.Session
	path, dir string
	env       map[string]string
	// addRepositories, if set, holds the arguments of a run that must come before each render.
	addRepositories []string
	// sources holds each file of the repository that helmfile could load as a state file or template.
	sources map[string][]byte
}

var sourceExtensions = []string{".yaml", ".yml", ".gotmpl", ".tpl", ".tmpl"}

// Template returns what the helmfile program prints in dir. The session must have been opened for it.
func Template(ctx context.Context, s *build.Session, dir string, env map[string]string, args ...string) ([]byte, error) {
	p, err := newProgram(s, dir, env)
	if err != nil {
		return nil, err
	}
	return p.template(ctx, args)
}

func newProgram(s *build.Session, dir string, env map[string]string) (*program, error) {
	installed, found := s.Find("helmfile")
	if !found {
		return nil, fmt.Errorf("%s: helmfile is not installed; slipway's default image has it, and its makers publish it at https://github.com/helmfile/helmfile/releases", dir)
	}
	p := &program{session: s, path: installed, dir: dir, env: env, sources: map[string][]byte{}}
	return p, p.readSources(s.Files(), ".")
}

func (p *program) readSources(files *repo.FS, dir string) error {
	entries, err := files.ReadDir(dir)
	for i := 0; err == nil && i < len(entries); i++ {
		switch name := path.Join(dir, entries[i].Name); {
		case entries[i].Kind == repo.Dir:
			err = p.readSources(files, name)
		case entries[i].Kind == repo.File && slices.Contains(sourceExtensions, path.Ext(name)):
			var text []byte
			text, err = files.ReadFile(name)
			if mayMatter(text) {
				p.sources[name] = text
			}
		}
	}
	return err
}

// mayMatter keeps a large repository's plain manifests out of memory.
func mayMatter(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("skipDeps") || has("skipRefresh") || has("hooks") || has("envsubst") || has("{{") && (has("env") || has("Env") || has("exec"))
}

func (p *program) mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.sources)), pattern.Match)
}

func (p *program) template(ctx context.Context, args []string) ([]byte, error) {
	args, err := p.inOrder(ctx, args)
	if err != nil {
		return nil, err
	}
	if err := p.refuseWithheld(ctx, args); err != nil {
		return nil, err
	}
	return p.render(ctx, "helmfile template", p.env, args)
}

func (p *program) render(ctx context.Context, title string, env map[string]string, args []string) ([]byte, error) {
	if p.addRepositories != nil {
		if _, err := p.run(ctx, "helmfile repos", env, p.addRepositories); err != nil {
			return nil, err
		}
	}
	return p.run(ctx, title, env, args)
}

// inOrder keeps helmfile from rendering the files of a directory in parallel. Their order would
// vary, and with it which of two equal objects wins. A helmfile without the flag never does that.
func (p *program) inOrder(ctx context.Context, args []string) ([]string, error) {
	const flag = "--sequential-helmfiles"
	namesFile := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-f") || strings.HasPrefix(arg, "--file") })
	if !namesFile && p.env["HELMFILE_FILE_PATH"] == "" && In(p.session.Files(), p.dir) != "helmfile.d" {
		return args, nil
	}
	help, err := p.run(ctx, "helmfile --help", p.env, []string{"--help"})
	if bytes.Contains(help, []byte(flag)) {
		args = append([]string{flag}, args...)
	}
	return args, err
}

func (p *program) run(ctx context.Context, title string, env map[string]string, args []string) ([]byte, error) {
	env = maps.Clone(env)
	// Helmfile decrypts only once it has found helm-secrets, whose job our helm does.
	env["HELM_PLUGINS"], env["HELMFILE_UPGRADE_NOTICE_DISABLED"] = p.session.HelmPlugins(), "true"
	argv := append([]string{p.path, "--no-color"}, args...)
	return p.session.Run(ctx, build.Command{Title: title, Argv: argv, Dir: p.dir, Env: env, Capture: true})
}
