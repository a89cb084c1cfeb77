package server_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// outcome renders an app, and returns whether that was a hit or a miss.
func outcome(t *testing.T, s *sidecar.Server, app sidecar.App) string {
	t.Helper()
	before := len(s.Lines("generate", 0))
	s.Names(t.Context(), app)
	return s.Lines("generate", before+1)[before].Cache
}

func cacheFiles(t *testing.T, s *sidecar.Server) []string {
	names, err := filepath.Glob(s.CacheDir + "/*/renders/*")
	testenv.Must(t, err)
	return names
}

func TestWhatMakesAMiss(t *testing.T) {
	s := sidecar.Start(t)
	repository := func(changes files) sidecar.App {
		all := files{
			"app/a.jsonnet": "{apiVersion: 'v1', kind: 'K', metadata: {name: import 'name.libsonnet'}}", "app/vendor/name.libsonnet": "'a'",
			"app/README": "read me", "other/b.yaml": cm("b"),
		}
		for name, content := range changes {
			all[name] = content
		}
		return sidecar.Files(all)
	}
	base := repository(nil)
	for _, c := range []struct {
		change, want string
		app          sidecar.App
	}{
		{"a commit to other files", "hit", repository(files{"other/b.yaml": cm("c"), "new/c.yaml": "", "app/README": "edited"}).With("ARGOCD_APP_REVISION", "fedcba")},
		{"an unused variable", "hit", base.With("KUBE_VERSION", "1.34.0").Set("PLAIN", "x")},
		{"a file that was read", "miss", repository(files{"app/vendor/name.libsonnet": "'b'"})},
		{"a file that was missing", "miss", repository(files{"app/lib/name.libsonnet": "'b'"})},
		{"a listing", "miss", repository(files{"app/b.yaml": cm("b")})},
		{"a setting", "miss", base.Set("strict", "true")},
		{"another project", "miss", base.With("ARGOCD_APP_PROJECT_NAME", "other")},
		{"another repository", "miss", base.With("ARGOCD_APP_SOURCE_REPO_URL", "https://git.example/other.git")},
	} {
		outcome(t, s, base)
		if got := outcome(t, s, c.app); got != c.want {
			t.Errorf("%s: a %s, want a %s", c.change, got, c.want)
		}
	}
	pinned := base.Set("jsonnet.extVars", "{rev: $ARGOCD_APP_REVISION}")
	if outcome(t, s, pinned) != "miss" || outcome(t, s, pinned) != "hit" || outcome(t, s, pinned.With("ARGOCD_APP_REVISION", "fedcba")) != "miss" {
		t.Error("an app that uses the revision does not follow it")
	}
}

func TestWhatIsNeverCached(t *testing.T) {
	s := sidecar.Start(t)
	for name, c := range map[string]struct {
		app  sidecar.App
		want string
	}{
		"an error":                {jsonnetApp("error 'no'"), "miss"},
		"chance":                  {chartApp("a{{ randNumeric 9 }}"), "miss"},
		"the clock, through tpl":  {chartApp(`a{{ tpl "{{ now | unixEpoch }}" . }}`), "miss"},
		"a build":                 {buildApp("true"), "miss"},
		"chance that is not used": {chartApp("a{{ if false }}{{ uuidv4 }}{{ end }}"), "hit"},
		"a build with inputs":     {buildApp("true").Set("build.inputs", "."), "hit"},
	} {
		outcome(t, s, c.app)
		if got := outcome(t, s, c.app.With("ARGOCD_APP_REVISION", "fedcba")); got != c.want {
			t.Errorf("%s: the second time is a %s, want a %s", name, got, c.want)
		}
	}
}

func TestTheCacheOutlivesARestartButNotThePolicy(t *testing.T) {
	s, app := sidecar.Start(t), buildApp("true").Set("build.inputs", ".")
	s.Want(t, app, "built")
	s.Stop(syscall.SIGTERM)
	if got := outcome(t, s.Run("slipway"), app); got != "hit" {
		t.Errorf("after a restart it is a %s", got)
	}
	s.Stop(syscall.SIGTERM)
	s.Cmd.Env = append(s.Cmd.Env, "SLIPWAY_ALLOW_BUILD=")
	s.Run("slipway").WantError(t, app, "SLIPWAY_ALLOW_BUILD")
}

func TestAnotherBinaryMisses(t *testing.T) {
	s := sidecar.Start(t)
	s.Want(t, plainApp(), "a")
	s.Stop(syscall.SIGTERM)
	other := filepath.Join(t.TempDir(), "slipway")
	data, err := os.ReadFile(s.Cmd.Path)
	testenv.Must(t, err)
	id := strings.TrimSpace(testenv.Output(t, ".", nil, "go", "tool", "buildid", s.Cmd.Path))
	testenv.Must(t, os.WriteFile(other, bytes.ReplaceAll(data, []byte(id), []byte(strings.ToUpper(id))), 0o755))
	s.Cmd.Path = other
	if got := outcome(t, s.Run("slipway"), plainApp()); got != "miss" {
		t.Errorf("it is a %s", got)
	}
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	s := sidecar.Start(t)
	app := sidecar.Files(files{"app/a.yaml": cm("intact")})
	for name, damage := range map[string]func(string) string{
		"edited":    func(data string) string { return strings.ReplaceAll(data, "intact", "broken") },
		"cut short": func(data string) string { return data[:len(data)/2] },
		"empty":     func(string) string { return "" },
		"replaced":  func(data string) string { return noise(len(data)) },
	} {
		outcome(t, s, app)
		for _, file := range cacheFiles(t, s) {
			data, err := os.ReadFile(file)
			testenv.Must(t, err)
			testenv.Must(t, os.WriteFile(file, []byte(damage(string(data))), 0o600))
		}
		if first, second := outcome(t, s, app), outcome(t, s, app); first != "miss" || second != "hit" {
			t.Errorf("%s: a %s and then a %s", name, first, second)
		}
	}
	s.Want(t, app, "intact")
}

func TestTheCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	const limit = 200 << 10
	s := sidecar.Start(t, fmt.Sprint("SLIPWAY_CACHE_SIZE=", limit))
	app := func(i int) sidecar.App {
		return chartApp(`a`+"\n"+`data: {v: {{ repeat 20000 "x" }} }`).With("ARGOCD_APP_NAME", fmt.Sprint("app", i))
	}
	outcome(t, s, app(0))
	for i := 1; i < 40; i++ {
		outcome(t, s, app(i))
		if got := outcome(t, s, app(0)); got != "hit" {
			t.Fatalf("after %d others, the app in use is a %s", i, got)
		}
		var size int64
		for _, name := range cacheFiles(t, s) {
			info, err := os.Stat(name)
			testenv.Must(t, err)
			size += info.Size()
		}
		if size > limit {
			t.Fatalf("the cache holds %d bytes", size)
		}
	}
	off := sidecar.Start(t, "SLIPWAY_CACHE_SIZE=0")
	first, second := outcome(t, off, app(0)), outcome(t, off, app(0))
	if first != "miss" || second != "miss" || len(cacheFiles(t, off)) > 0 {
		t.Error("size 0 does not turn the cache off")
	}
}

func TestTheCommandLineUsesTheCache(t *testing.T) {
	dir, env := testenv.Write(t, t.TempDir(), files{"a.yaml": cm("a")}), testenv.Isolated(t)
	for i, c := range []struct{ flag, want string }{{"--no-cache", "false"}, {"-v", "false"}, {"-v", "true"}, {"--no-cache", "false"}} {
		if o := testenv.Run(t, dir, env, testenv.Binary(t), "generate", "-v", c.flag); !strings.Contains(o.Stderr, "reused="+c.want) || o.Stdout != "---\n"+cm("a") {
			t.Errorf("run %d gives %+v", i, o)
		}
	}
}
