package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

var (
	codeBlock      = regexp.MustCompile("(?ms)^(?:<!-- (?:run by|shown in) (\\S+) -->\n)?```(\\w*)\n(.*?)^```$")
	fileName       = regexp.MustCompile(`\A(?:#|//) (\S+)\n`)
	findsSomething = regexp.MustCompile(`^slipway (diff|check) `)
	link           = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
)

// needs lists the programs for a command that holds some text, beyond those of any Unix.
var needs = map[string][]string{
	"testdata/examples/autotools": {"make", "autoreconf", "automake", "jq"},
	"testdata/examples/helmfile":  {"helmfile"},
	"generate tenants":            {"jq"},
	"| jq":                        {"jq"},
}

// reader follows a page in a directory that holds the examples.
type reader struct {
	*testing.T
	dir string
	env []string
}

func newReader(t *testing.T) reader {
	testenv.Need(t, "bash")
	r := reader{t, t.TempDir(), testenv.Isolated(t)}
	r.env = append(r.env, "GOBIN="+t.TempDir(), "PATH="+filepath.Dir(testenv.Binary(t))+":"+os.Getenv("PATH"))
	for _, dir := range []string{"testdata/examples", "testdata/fleet", "deploy/plugins"} {
		testenv.Must(t, os.CopyFS(filepath.Join(r.dir, dir), os.DirFS(filepath.Join(testenv.Root(), dir))))
	}
	const url = "https://git.example/platform/shop.git"
	app := remote.LiveApp{
		Definition: application("reports", "repoURL: "+url+", path: live"),
		Revision:   remote.Commit(t, r.dir, map[string]string{"live/a.yaml": cm("reports")}),
		Manifests:  cm("reports"),
	}
	remote.Git(t, r.dir, "remote", "add", "origin", url)
	argo := remote.StartArgoCD(t, remote.Options{}, app)
	r.env = append(r.env, "ARGOCD_SERVER="+argo.URL, "ARGOCD_AUTH_TOKEN="+remote.ArgoCDToken, "ARGOCD_CONFIG_DIR="+t.TempDir())
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.2.0", remote.Chart("db", "1.2.0", nil))
	web.Commit("bases.git", map[string]string{"web/kustomization.yaml": "resources: [a.yaml]", "web/a.yaml": cm("web")})
	r.env = append(r.env, "CHARTS="+web.URL, "BASES="+web.URL+"/bases.git")
	return r
}

// TestDocs runs each code block. A block that starts with a file's name in a
// comment is written there; an Application is also rendered. A block that
// another test or script runs says which, and must stand in it.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs/*.md"))
	testenv.Must(t, err)
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md"), filepath.Join(testenv.Root(), "CHANGELOG.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			text := r.read(page)
			for i, m := range codeBlock.FindAllStringSubmatch(text, -1) {
				r.step(fmt.Sprint("block ", i+1), func(r reader) { r.block(m[1], m[2], m[3]) })
			}
			for _, m := range link.FindAllStringSubmatch(text, -1) {
				r.link(page, m[1], m[2])
			}
		})
	}
}

func TestHelpExamples(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	root := newRoot(newConsole())
	// The server runs throughout, for the sake of health.
	server := sidecar.New(t)
	server.Run("slipway", strings.Fields(newServe(newConsole()).Example)[2:]...)
	r.env = append(r.env, "ARGOCD_PLUGINSOCKFILEPATH="+server.Dir)
	for _, cmd := range append(root.Commands(), root) {
		if help := r.succeed(cmd.CommandPath() + " --help"); cmd.Example == "" || !strings.Contains(help, cmd.Example) {
			t.Errorf("%s --help shows no example", cmd.CommandPath())
		}
		if cmd.Name() != "serve" {
			r.step(cmd.Name(), func(r reader) { r.succeed(cmd.Example) })
		}
	}
}

// step runs a subtest, so that a missing program skips no more than that.
func (r reader) step(name string, do func(reader)) {
	r.Run(name, func(t *testing.T) { do(reader{t, r.dir, r.env}) })
}

func (r reader) read(name string) string {
	data, err := os.ReadFile(name)
	testenv.Must(r, err)
	return string(data)
}

func (r reader) block(elsewhere, language, text string) {
	switch name := fileName.FindStringSubmatch(text); {
	case elsewhere != "":
		r.standsIn(elsewhere, text)
	case language == "sh":
		r.succeed(text)
	case language == "console":
		for _, exchange := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, want, _ := strings.Cut(strings.TrimSuffix(exchange, "\n")+"\n", "\n")
			r.expect(command, want)
		}
	case name == nil:
		r.Errorf("nothing runs this block:\n%s", text)
	case name[1] == "application.yaml":
		r.application(text)
	default:
		testenv.Write(r, r.dir, map[string]string{name[1]: text})
	}
}

func (r reader) standsIn(file, text string) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	if !strings.Contains(squeeze(r.read(filepath.Join(testenv.Root(), file))), squeeze(text)) {
		r.Errorf("%s does not hold:\n%s", file, text)
	}
}

func (r reader) run(script string) testenv.Outcome {
	for text, programs := range needs {
		if strings.Contains(script, text) {
			testenv.Need(r, programs...)
		}
	}
	dir := r.dir
	if strings.HasPrefix(script, "go ") {
		dir = testenv.Root()
	}
	return testenv.Run(r, dir, r.env, "bash", "-e", "-o", "pipefail", "-c", script)
}

func (r reader) succeed(script string) string {
	o := r.run(script)
	if o.Status != 0 {
		r.Errorf("%s: exit status %d\n%s", script, o.Status, o.Stderr)
	}
	return o.Stdout
}

// expect compares a command's output with the page's, where … stands for any text.
func (r reader) expect(command, want string) {
	o := r.run(command)
	pattern := strings.NewReplacer("…\n", "(?s:.*)", "…", ".*").Replace(regexp.QuoteMeta(want))
	if got := o.Stderr + o.Stdout; !regexp.MustCompile(`\A`+pattern+`\z`).MatchString(got) || (o.Status != 0) != (strings.HasPrefix(want, "error: ") || findsSomething.MatchString(command)) {
		r.Errorf("%s: exit status %d, and printed:\n%s\nThe page has:\n%s", command, o.Status, got, want)
	}
}

func (r reader) application(text string) {
	var app struct {
		Metadata struct{ Name string }
		Spec     struct {
			Source struct {
				Path   string
				Plugin struct {
					Name       string
					Parameters json.RawMessage
				}
			}
		}
	}
	testenv.Must(r, yaml.Unmarshal([]byte(text), &app))
	source := app.Spec.Source
	if source.Plugin.Name != "slipway" {
		r.Errorf("the Application names the plugin %q", source.Plugin.Name)
	}
	r.env = append([]string{"ARGOCD_APP_NAME=" + app.Metadata.Name, fmt.Sprintf("ARGOCD_APP_PARAMETERS=%s", source.Plugin.Parameters)}, r.env...)
	r.succeed("slipway generate " + source.Path)
}

func (r reader) link(page, target, anchor string) {
	if target != "" {
		page = filepath.Join(filepath.Dir(page), target)
	}
	if _, err := os.Stat(page); err != nil {
		r.Errorf("a link is broken: %v", err)
	} else if anchor != "" && !strings.Contains(strings.ToLower(strings.NewReplacer(" ", "-", "`", "", "'", "").Replace(r.read(page))), "#-"+anchor+"\n") {
		r.Errorf("%s has no heading #%s", target, anchor)
	}
}
