package server_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// sized returns an app beside a file that takes so many kilobytes in a mirror.
func sized(name string, kilobytes int) files {
	return files{"app/a.yaml": cm(name), "large": noise(kilobytes << 10)}
}

// halfway passes on the start of a pack, and then hangs until the request ends.
type halfway struct {
	http.ResponseWriter
	ctx     context.Context
	left    int
	reached *atomic.Bool
}

func (h *halfway) Write(data []byte) (int, error) {
	h.left -= len(data)
	if h.left >= 0 {
		return h.ResponseWriter.Write(data)
	}
	_ = http.NewResponseController(h.ResponseWriter).Flush() // The test waits for a part of the pack to arrive.
	h.reached.Store(true)
	<-h.ctx.Done()
	return 0, h.ctx.Err()
}

// stallPacks makes the server stop in the middle of each large pack, until the function is called.
func stallPacks(web *remote.Server) (reached *atomic.Bool, resume func()) {
	reached = &atomic.Bool{}
	web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		web.Serve(&halfway{ResponseWriter: w, ctx: r.Context(), left: 200 << 10, reached: reached}, r)
		return true
	})
	return reached, func() { web.Intercept(nil) }
}

func TestAFailedFetchIsAnError(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), withMetrics(t)
	old := push(web, "r.git", appNamed("old"))
	s.Want(t, old, "old")
	app := push(web, "r.git", appNamed("new"))
	web.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	s.WantError(t, app, "cannot fetch the commit "+app.Env["ARGOCD_APP_REVISION"][:12]+" of "+web.URL+"/r.git", "502")
	awaitMetric(t, s, `slipway_mirror_fetches_total{outcome="error"} 1`)
	s.Want(t, old, "old")
	web.Intercept(nil)
	s.Want(t, app, "new")
}

func TestAMirrorSurvivesAForcePush(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	root := web.Commit("r.git", appNamed("root"))
	mirrored, lost := push(web, "r.git", appNamed("mirrored")), push(web, "r.git", appNamed("lost"))
	s.Want(t, mirrored, "mirrored")
	web.Git("r.git", "reset", "--hard", root)
	web.Git("r.git", "reflog", "expire", "--expire=now", "--all")
	web.Git("r.git", "gc", "--prune=now")

	s.Want(t, push(web, "r.git", appNamed("rewritten")), "rewritten")
	s.WantError(t, lost, "the server has no such commit")
	s.Want(t, mirrored.Set("cache", "false"), "mirrored")
	s.Want(t, push(web, "r.git", appNamed("next")), "next")
}

func TestAServerThatSendsOnlyTipsByID(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	web.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Git-Protocol") // The first version of the protocol has this rule.
		return false
	})
	var apps []sidecar.App
	for i := range 40 {
		apps = append(apps, push(web, "r.git", appNamed(fmt.Sprint("n", i))))
	}
	s.Want(t, apps[37], "n37")
	if history := remote.Git(t, mirrorDirs(t, s)[0], "rev-list", "--all", "--count"); history != "16" {
		t.Errorf("the mirror holds %s commits", history)
	}
	s.Want(t, apps[0], "n0")
}

func TestADamagedMirrorIsFetchedAgain(t *testing.T) {
	eachFile := func(pattern string, change func(name string) error) func(dir string) error {
		return func(dir string) error {
			return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
				if matches, _ := filepath.Match(pattern, filepath.Base(name)); err == nil && matches && !d.IsDir() {
					return change(name)
				}
				return err
			})
		}
	}
	overwrite := func(name string) error {
		data, err := os.ReadFile(name)
		for i := 12; i < len(data); i++ {
			data[i] ^= 0x55
		}
		return errors.Join(err, os.Chmod(name, 0o600), os.WriteFile(name, data, 0o600))
	}
	for name, damage := range map[string]func(dir string) error{
		"removed":             os.RemoveAll,
		"all mirrors removed": func(dir string) error { return os.RemoveAll(filepath.Dir(dir)) },
		"no pack":             eachFile("*.pack", os.Remove),
		"garbled pack":        eachFile("*.pack", overwrite),
		"garbled index":       eachFile("*.idx", overwrite),
		"garbled everything":  eachFile("*", overwrite),
	} {
		t.Run(name, func(t *testing.T) {
			web, s := remote.Start(t, remote.Options{}), withMetrics(t, "SLIPWAY_CACHE_SIZE=0")
			known := push(web, "r.git", appNamed("a"))
			// A marker of another commit makes the server fetch, and read nothing.
			s.WantError(t, sidecar.App{Archive: sidecar.Marker("", strings.Repeat("0", 40)).Archive, Env: known.Env}, "has checked out")
			testenv.Must(t, damage(mirrorDirs(t, s)[0]))
			s.Want(t, known, "a")
			awaitMetric(t, s, `slipway_mirror_removals_total{reason="damaged"} 1`)

			// This time the damage is met by a fetch, or by a reader that has the files open.
			sidecar.Eventually(t, "the damaged mirror to go", func() bool { return len(mirrorDirs(t, s)) == 1 })
			testenv.Must(t, damage(mirrorDirs(t, s)[0]))
			s.Want(t, push(web, "r.git", files{"app/b.yaml": cm("b")}), "a b")
		})
	}
}

func TestAnObjectWithTheWrongContentIsDamage(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	app := push(web, "r.git", files{".gitattributes": "*.yaml eol=crlf", "app/a.yaml": cm("a"), "other/a.yaml": cm("other")})
	s.Want(t, app.At("other"), "other")
	dir := mirrorDirs(t, s)[0]
	objectOf := func(name string) string {
		id := remote.Git(t, dir, "rev-parse", "refs/trees/"+app.Env["ARGOCD_APP_REVISION"]+":"+name)
		return filepath.Join(dir, "objects", id[:2], id[2:])
	}
	testenv.Must(t, os.Rename(objectOf("other/a.yaml"), objectOf("app/a.yaml")))
	s.Want(t, app, "a")
}

func TestAMirrorSurvivesAKillDuringAFetch(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t)
	s.Want(t, push(web, "r.git", appNamed("first")), "first")
	gitProcesses := func() (found []sidecar.Process) {
		return slices.DeleteFunc(s.Descendants(), func(p sidecar.Process) bool { return !strings.Contains(p.Command, "git") })
	}
	during := func(app sidecar.App, kill func()) string {
		reached, resume := stallPacks(web)
		answer := inBackground(func() string { return s.Names(t.Context(), app) })
		sidecar.Eventually(t, "a part of the pack to arrive", func() bool {
			partial, _ := filepath.Glob(s.CacheDir + "/*/run-*/mirror-*/objects/pack/tmp_*")
			return reached.Load() && len(partial) > 0
		})
		resume()
		kill()
		return <-answer
	}
	killAll := func(processes []sidecar.Process) {
		for _, p := range processes {
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have ended with its parent.
		}
	}

	if got := during(push(web, "r.git", sized("second", 1000)), func() { killAll(gitProcesses()) }); got != "second" {
		t.Errorf("after git was killed: %s", got)
	}
	app := push(web, "r.git", sized("third", 1000))
	sidecar.CheckError(t, during(app, func() {
		processes := gitProcesses()
		s.Stop(syscall.SIGKILL)
		killAll(processes)
	}))
	s.Run("slipway").Want(t, app, "third")
	if dirs := mirrorDirs(t, s); len(dirs) != 1 {
		t.Errorf("the killed server's mirror is left: %v", dirs)
	}
}

func TestASlowServerDelaysNoOtherRepository(t *testing.T) {
	slow, fast := remote.Start(t, remote.Options{}), remote.Start(t, remote.Options{})
	s := withMetrics(t)
	known := push(slow, "r0.git", appNamed("known"))
	s.Want(t, known, "known")
	release := make(chan struct{})
	slow.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/healthy.git") {
			<-release
		}
		return false
	})
	var waits []func() []string
	startWaiting := func(repositories int) {
		for len(waits) < repositories {
			waits = append(waits, many(t.Context(), s, 3, push(slow, fmt.Sprintf("r%d.git", len(waits)), appNamed("slow"))))
		}
		awaitMetric(t, s, fmt.Sprint("slipway_requests_in_flight ", 3*repositories))
	}
	startWaiting(4)
	s.Want(t, push(slow, "healthy.git", appNamed("neighbour")), "neighbour")
	startWaiting(12)
	s.Want(t, push(fast, "r.git", appNamed("fast")), "fast")
	s.Want(t, known.Set("cache", "false"), "known")

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	late := push(slow, "late.git", appNamed("late"))
	sidecar.CheckError(t, s.Names(ctx, late), "late.git into the mirror: gave up ahead of Argo CD's deadline", "The fetch goes on")
	close(release)
	for _, wait := range waits {
		wantAll(t, wait(), "slow")
	}
	awaitMetric(t, s, `slipway_mirror_fetches_total{outcome="ok"} 16`)
	slow.Requests()
	s.Want(t, late, "late")
	if n := countFetches(slow); n != 0 {
		t.Errorf("the next try took %d fetches", n)
	}
}

func TestMirrorsStayWithinTheirSize(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), withMetrics(t, "SLIPWAY_MIRROR_SIZE=1Mi")
	wantFetches := func(app sidecar.App, name string, want int) {
		t.Helper()
		web.Requests()
		s.Want(t, app, name)
		if n := countFetches(web); n != want {
			t.Errorf("%s took %d fetches, want %d", name, n, want)
		}
		sidecar.Eventually(t, "the mirrors to fit", func() bool {
			used, _, _ := strings.Cut(testenv.Run(t, s.Dir, nil, "du", "-sk", filepath.Dir(mirrorDirs(t, s)[0])).Stdout, "\t")
			kilobytes, err := strconv.Atoi(used)
			return err == nil && kilobytes <= 1024
		})
	}
	a, b, c := push(web, "a.git", sized("a", 350)), push(web, "b.git", sized("b", 350)), push(web, "c.git", sized("c", 350))
	wantFetches(a, "a", 1)
	wantFetches(b, "b", 1)
	wantFetches(a, "a", 0)
	wantFetches(c, "c", 1)
	wantFetches(a, "a", 0)
	wantFetches(b, "b", 1)
	awaitMetric(t, s, `slipway_mirror_removals_total{reason="evicted"} 2`)

	// The older commits of one repository give way too.
	wantFetches(push(web, "a.git", sized("a2", 350)), "a2", 1)
	wantFetches(push(web, "a.git", sized("a3", 350)), "a3", 2)

	huge := push(web, "huge.git", sized("huge", 2000))
	for range 2 {
		s.WantError(t, huge, "it is over the limit of 1Mi on disk; raise SLIPWAY_MIRROR_SIZE")
	}
	if n := countFetches(web); n != 1 {
		t.Errorf("a commit that does not fit took %d fetches", n)
	}
}

func TestAStalledFetchIsRetried(t *testing.T) {
	t.Parallel()
	web, s := remote.Start(t, remote.Options{}), sidecar.Start(t, "SLIPWAY_DOWNLOAD_IDLE_TIMEOUT=700ms")
	app := push(web, "r.git", sized("a", 1000))
	reached, resume := stallPacks(web)
	answer := inBackground(func() string { return s.Names(t.Context(), app) })
	sidecar.Eventually(t, "the server to stall", reached.Load)
	resume()
	if got := <-answer; got != "a" {
		t.Error(got)
	}
}
