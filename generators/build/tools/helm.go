package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
)

type helmCommand struct {
	helm.Command
	outputDir, postRenderer string
	postRendererArgs        []string
	login                   login
	destination, untarDir   string
	untar, short            bool
	format                  string
}

func runHelm(args []string) error {
	c := &helmCommand{Command: helm.Command{Read: readArg}}
	c.Namespace = os.Getenv("HELM_NAMESPACE")
	flags := c.flags()
	err := flags.Parse(args)
	if err != nil && slices.Contains(args, "template") {
		return err
	}
	words := append(flags.Args(), "", "")
	name, rest := words[0], flags.Args()[min(1, flags.NArg()):]
	if alias, known := helmAliases[name]; known {
		name = alias
	}
	if name != "template" && name != "pull" && name != "version" {
		name, rest = name+" "+words[1], rest[min(1, len(rest)):]
	}
	run := map[string]func(*generators.Input, []string) error{
		"version": c.version, "template": c.template, "pull": c.pull, "show chart": c.showChart, "secrets decrypt": decrypt,
		"dependency build": c.dependencies(false), "dependency update": c.dependencies(true), "dependency up": c.dependencies(true),
		"repo add": c.login.addRepository, "repo list": listRepositories, "registry login": c.login.addRegistry,
		// The fetcher checks an index whenever it needs one.
		"repo update": func(*generators.Input, []string) error { return nil },
	}[name]
	if run == nil || err != nil {
		return fmt.Errorf("%q %w, which has template, pull, show chart, dependency, repo, registry login and version", strings.Join(args, " "), errUnsupported)
	}
	return withInput(".", func(in *generators.Input) error { return run(in, rest) })
}

var helmAliases = map[string]string{"dep": "dependency", "dependencies": "dependency", "fetch": "pull", "inspect": "show"}

func (c *helmCommand) flags() *pflag.FlagSet {
	f := c.Flags()
	f.StringVar(&c.outputDir, "output-dir", "", "write one file for each template into this directory")
	f.StringVar(&c.postRenderer, "post-renderer", "", "a program to pass the output through, under Helm 3")
	f.StringArrayVar(&c.postRendererArgs, "post-renderer-args", nil, "an argument for it")
	f.StringVarP(&c.destination, "destination", "d", ".", "where to put a pulled chart")
	f.BoolVar(&c.untar, "untar", false, "unpack it")
	f.StringVar(&c.untarDir, "untardir", ".", "where to unpack it, from the destination")
	f.StringVarP(&c.login.username, "username", "u", "", "the login for a repository or registry")
	f.StringVarP(&c.login.password, "password", "p", "", "its password")
	f.BoolVar(&c.login.onStdin, "password-stdin", false, "read that from standard input")
	f.BoolVar(&c.short, "short", false, "print only the version's number")
	f.StringVar(&c.format, "template", "", "a Go template for the version")
	f.BoolP("client", "c", false, "accepted for compatibility")
	return f
}

// helmVersion returns the version that the build was given.
func helmVersion() (generators.HelmVersion, error) {
	version := generators.Helm4
	err := limit.FromEnv(generators.HelmVersionVariable, &version, generators.ParseHelmVersion)
	return version, err
}

func (c *helmCommand) version(in *generators.Input, _ []string) error {
	format := cmp.Or(c.format, `version.BuildInfo{Version:"{{.Version}}"}`+"\n")
	if c.short {
		format = "{{.Version}}\n"
	}
	t, err := template.New("--template").Parse(format)
	if err != nil {
		return err
	}
	return t.Execute(os.Stdout, struct{ Version, GitCommit string }{helm.Version(in.HelmVersion), "slipway"})
}

func (c *helmCommand) template(in *generators.Input, args []string) error {
	docs, err := c.Template(context.Background(), in, args)
	switch {
	case err != nil:
		return err
	case c.postRenderer != "":
		return c.postRender(in, docs)
	case c.outputDir == "":
		return emit("", helm.Text(docs...), false)
	}
	files := map[string][]byte{}
	for _, doc := range docs {
		name := filepath.Join(c.outputDir, doc.Template)
		files[name] = append(files[name], helm.Text(doc)...)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// Helmfile finds the files by these lines.
		err = errors.Join(err, emit(name, files[name], true), printLine("wrote "+name))
	}
	return err
}

// postRender keeps hooks from the program, as Helm 3 does.
func (c *helmCommand) postRender(in *generators.Input, docs []helm.Document) error {
	if in.HelmVersion != generators.Helm3 || c.outputDir != "" {
		return errors.New("--post-renderer needs helm.version: v3, and no --output-dir; Helm 4 takes only a plugin")
	}
	hooks := slices.DeleteFunc(slices.Clone(docs), func(d helm.Document) bool { return !d.IsHook() })
	cmd := exec.Command(c.postRenderer, c.postRendererArgs...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(helm.Text(slices.DeleteFunc(docs, helm.Document.IsHook)...)), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("--post-renderer %s: %w", c.postRenderer, err)
	}
	return emit("", slices.Concat(bytes.TrimSpace(out), []byte("\n"), helm.Text(hooks...)), false)
}

// Decrypted is the kind of Ref by which `helm secrets decrypt` asks the worker for the file at URL.
const Decrypted fetch.Kind = "decrypted file"

func decrypt(in *generators.Input, args []string) error {
	if len(args) != 1 {
		return errors.New("usage: helm secrets decrypt FILE")
	}
	plain, err := in.Remote.Get(context.Background(), fetch.Ref{Kind: Decrypted, URL: "/" + in.Path(args[0])})
	if err != nil {
		return err
	}
	return emit("", plain.Data, false)
}
