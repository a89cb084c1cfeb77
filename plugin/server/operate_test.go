package server_test

import (
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func health(t *testing.T, s *sidecar.Server, args ...string) testenv.Outcome {
	return testenv.Run(t, s.Dir, s.Cmd.Env, append([]string{testenv.Binary(t), "health", "--config-dir-path", s.Dir}, args...)...)
}

func TestTheSocketsName(t *testing.T) {
	renamed := sidecar.New(t).Run("builds", "--name", "builds", "--otlp-insecure", "--otlp-address", "")
	renamed.Want(t, plainApp(), "a")
	if health(t, renamed, "--name", "builds").Status != 0 || health(t, renamed).Status != 1 {
		t.Error("health does not follow --name")
	}

	configured := sidecar.New(t)
	testenv.Write(t, configured.Dir, files{"plugin.yaml": "{metadata: {name: old}, spec: {version: v2, generate: {command: [x]}}}"})
	configured.Run("old-v2").Want(t, plainApp(), "a")
	if o := health(t, configured); o.Status != 0 {
		t.Error("health does not follow plugin.yaml:", o.Stderr)
	}
	if info, err := os.Stat(configured.Socket); err != nil || info.Mode().Perm() != 0o666 {
		t.Errorf("another user cannot connect: %v, %v", info, err)
	}
}

func TestStartingFailsClearly(t *testing.T) {
	s := sidecar.Start(t)
	for variable, want := range map[string]string{
		"UNUSED=": "another server is listening",
		"ARGOCD_PLUGINSOCKFILEPATH=" + s.Dir + "/absent": "does not exist",
		"SLIPWAY_WORKERS=0":               "SLIPWAY_WORKERS",
		"SLIPWAY_MEMORY_LIMIT=512":        "give a unit",
		"SLIPWAY_CACHE_SIZE=512m":         "SLIPWAY_CACHE_SIZE",
		"ARGOCD_CMP_SERVER_LOGLEVEL=loud": "ARGOCD_CMP_SERVER_LOGLEVEL",
	} {
		if o := testenv.Run(t, s.Dir, append(s.Cmd.Env, variable), s.Cmd.Args...); o.Status != 1 || !strings.Contains(o.Stderr, want) {
			t.Errorf("%s: status %d, %s", variable, o.Status, o.Stderr)
		}
	}
	s.Want(t, buildApp("true"), "built")
}

func TestASizeWithNoUnitIsPointedOut(t *testing.T) {
	sidecar.Start(t, "SLIPWAY_CACHE_SIZE=256").Lines("SLIPWAY_CACHE_SIZE=256 counts bytes; give a unit, such as Mi, if more is meant", 1)
}

func TestSIGTERMFinishesRunningRequests(t *testing.T) {
	s := sidecar.Start(t)
	running := inBackground(func() string { return s.Names(t.Context(), buildApp("sleep 1001 || true")) })
	sleep := s.Find("sleep 1001")
	testenv.Must(t, s.Cmd.Process.Signal(syscall.SIGTERM))
	sidecar.Eventually(t, "health to fail", func() bool { return health(t, s).Status == 1 })
	testenv.Must(t, syscall.Kill(sleep.PID, syscall.SIGKILL))
	if got := <-running; got != "built" {
		t.Errorf("the running request gave %q", got)
	}
	<-s.Exited
	left, _ := os.ReadDir(s.WorkDir + "/" + onlyEntry(t, s.WorkDir))
	if _, err := os.Stat(s.Socket); !s.Cmd.ProcessState.Success() || err == nil || len(left) > 0 {
		t.Errorf("it ended with %v, the socket gives %v, and %v is left", s.Cmd.ProcessState, err, left)
	}
}

func onlyEntry(t *testing.T, dir string) string {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 1 {
		t.Fatalf("%s holds %v, %v", dir, entries, err)
	}
	return entries[0].Name()
}

func TestBuildsNeedTheOperatorsLeave(t *testing.T) {
	s := sidecar.Start(t, "SLIPWAY_ALLOW_BUILD=https://git.example/other.git")
	s.WantError(t, buildApp("true").With("SLIPWAY_ALLOW_BUILD", "*").Set("SLIPWAY_ALLOW_BUILD", "*"), "SLIPWAY_ALLOW_BUILD")
	s.Want(t, buildApp("true").With("ARGOCD_APP_SOURCE_REPO_URL", "https://git.example/other"), "built")
}

func scrape(t *testing.T, s *sidecar.Server) string {
	reply, err := http.Get("http://" + s.Lines("serving metrics", 1)[0].Address + "/metrics")
	testenv.Must(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	testenv.Must(t, err)
	return string(text)
}

func metric(t *testing.T, s *sidecar.Server, name string) float64 {
	_, rest, _ := strings.Cut(scrape(t, s), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	testenv.Must(t, err)
	return value
}

func withMetrics(t *testing.T, env ...string) *sidecar.Server {
	return sidecar.New(t, env...).Run("slipway", "--metrics-address", "127.0.0.1:0")
}

func awaitMetric(t *testing.T, s *sidecar.Server, line string) {
	t.Helper()
	sidecar.Eventually(t, line, func() bool { return strings.Contains(scrape(t, s), line+"\n") })
}

func TestOneLogLineAndMetricsForEachRequest(t *testing.T) {
	s := withMetrics(t)
	app := sidecar.Files(files{"app/a.yaml": cm("a"), "app/b.YAML": cm("b")})
	s.Want(t, app, "a")
	s.Want(t, app, "a")
	s.WantError(t, jsonnetApp("error 'no'"))
	lines := s.Lines("generate", 3)
	if l := lines[0]; l.App != "web" || l.Generator != "directory" || l.Cache != "miss" || l.Objects != 1 || len(l.Warnings) != 1 || l.TotalMS == 0 {
		t.Errorf("the first line is %+v", l)
	}
	if l := lines[1]; l.Cache != "hit" || len(l.Warnings) != 1 {
		t.Errorf("the second line is %+v", l)
	}
	if l := lines[2]; l.Level != "error" || !strings.Contains(l.Error, "app/a.jsonnet:1") || strings.Count(s.Log(), "\n") != 5 {
		t.Errorf("the log is:\n%s", s.Log())
	}
	awaitMetric(t, s, `slipway_renders_total{cache="hit",generator="directory"} 1`)
	awaitMetric(t, s, `slipway_requests_total{method="generate",outcome="error"} 1`)
	awaitMetric(t, s, `slipway_phase_seconds_count{method="generate",phase="render"} 2`)
}

func TestWarningsAreCountedByProject(t *testing.T) {
	s := withMetrics(t)
	warns := sidecar.Files(files{"app/a.yaml": cm("a"), "app/b.YAML": cm("b")})
	s.Want(t, inProject(plainApp(), "quiet"), "a")
	s.Want(t, inProject(warns, ""), "a")
	if first, second := outcome(t, s, inProject(warns, "shop")), outcome(t, s, inProject(warns, "shop")); first != "miss" || second != "hit" {
		t.Errorf("a %s and then a %s", first, second)
	}
	awaitMetric(t, s, `slipway_warnings_total{project="shop"} 2`)
	awaitMetric(t, s, `slipway_warnings_total{project="(unknown)"} 1`)

	// With shop, these pass the limit of 500 labels by two.
	for i := range 501 {
		s.Want(t, inProject(warns, "team"+strconv.Itoa(i)), "a")
	}
	s.Want(t, inProject(warns, "shop"), "a")
	awaitMetric(t, s, `slipway_warnings_total{project="shop"} 3`)
	awaitMetric(t, s, `slipway_warnings_total{project="(other)"} 2`)
	if strings.Contains(scrape(t, s), "quiet") {
		t.Error("a project with no warning has a series")
	}
}

func TestTheStockServersLogVariables(t *testing.T) {
	s := sidecar.Start(t, "ARGOCD_CMP_SERVER_LOGFORMAT=text", "ARGOCD_CMP_SERVER_LOGLEVEL=debug")
	s.Want(t, buildApp("echo from $((40+2))"), "built")
	sidecar.Eventually(t, "the build's output in a text log", func() bool { return strings.Contains(s.Log(), `level=debug msg="from 42"`) })
}

func TestLargeRepositoriesSpillToDisk(t *testing.T) {
	s := withMetrics(t, "SLIPWAY_ARCHIVE_MEMORY=1Mi", "SLIPWAY_WORKERS=3")
	send := func(sleep string, more files) <-chan string {
		more["app/slipway.yaml"], more["app/a.yaml"], more["z.yaml"] = "build: {steps: ['"+sleep+" || cp ../z.yaml .']}", cm("a"), cm("z")
		return inBackground(func() string { return s.Names(t.Context(), sidecar.Files(more)) })
	}
	large := send("sleep 1002", files{"big": noise(3 << 20)})
	sleeps := []sidecar.Process{s.Find("sleep 1002")}
	awaitMetric(t, s, "slipway_archive_memory_bytes 0")
	// Were .git kept, this one would spill too.
	small := send("sleep 1003", files{".git/pack": noise(3 << 20)})
	sleeps = append(sleeps, s.Find("sleep 1003"))
	if strings.Contains(scrape(t, s), "slipway_archive_memory_bytes 0\n") {
		t.Error("the small repository is not in memory")
	}
	for i, result := range []<-chan string{large, small} {
		testenv.Must(t, syscall.Kill(sleeps[i].PID, syscall.SIGKILL))
		if got := <-result; got != "a z" {
			t.Errorf("request %d gave %q", i, got)
		}
	}
	awaitMetric(t, s, "slipway_archive_memory_bytes 0")
	s.Settle()
}
