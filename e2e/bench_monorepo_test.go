package e2e

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// servedRepo is a repository on a Git server.
type servedRepo struct {
	t        testing.TB
	dir, url string
	commits  int
}

// serveRepo moves a directory to a new Git server, as a packed repository.
func serveRepo(t testing.TB, dir string) *servedRepo {
	web := remote.Start(t, remote.Options{})
	r := &servedRepo{t: t, dir: filepath.Join(web.Dir, "repo.git"), url: web.URL + "/repo.git"}
	testenv.Must(t, os.Rename(commit(t, dir), r.dir))
	remote.Git(t, r.dir, "gc", "--quiet")
	return r
}

// touch commits a change to one file, and returns the commit.
func (r *servedRepo) touch(name string, content func(version int) string) string {
	r.commits++
	testenv.Write(r.t, r.dir, map[string]string{name: content(r.commits)})
	remote.Git(r.t, r.dir, "add", "--force", name)
	remote.Git(r.t, r.dir, "commit", "--quiet", "--message=Test")
	return headOf(r.t, r.dir)
}

// touchOneApp commits a new setting for the first app.
func (r *servedRepo) touchOneApp() string {
	return r.touch("apps/app0/base/settings.yaml", func(version int) string {
		return testenv.ConfigMap("app0") + fmt.Sprintf("data: {version: v%d}\n", version)
	})
}

// largeMonorepo has 500 apps, and files of 26 kB that no app reads. With 1,300 of those it has 35 MB.
func largeMonorepo(t testing.TB, unrelatedFiles int) *servedRepo {
	dir, random := monorepo(t, 500), rand.NewChaCha8([32]byte{})
	for i := range unrelatedFiles {
		data := make([]byte, 13_000)
		_, _ = random.Read(data) // It never fails.
		testenv.Write(t, dir, map[string]string{fmt.Sprintf("src/part%d/file%d.txt", i/50, i): hex.EncodeToString(data)})
	}
	return serveRepo(t, dir)
}

// wave is what a controller asks for after a commit: one request for each app, ten at a time.
type wave struct {
	server *repoServer
	repo   *servedRepo
	apps   int
	source message
	// afterWebhook makes each request ask the Git server where the branch is, as a refresh does. A poll asks once for all apps.
	afterWebhook bool
	// newNames leaves slipway's render cache nothing to reuse.
	newNames bool
}

// run makes a commit, and returns the time until every app has its manifests, and those manifests.
func (w wave) run(b *testing.B) (time.Duration, []objects) {
	revision, prefix := requestRevision.text(w.repo.touchOneApp()), "app"
	if w.afterWebhook {
		revision = join(requestRevision.text("HEAD"), requestNoRevisionCache.on())
	}
	if w.newNames {
		prefix = fmt.Sprintf("commit%d-app", w.repo.commits)
	}
	replies := make([]message, w.apps)
	began := time.Now()
	inLanes(10, w.apps, func(i int) {
		a := app{repo: w.repo.url, path: monorepoApp(i), name: fmt.Sprint(prefix, i), source: w.source}
		var err error
		if replies[i], err = w.server.call(b, "GenerateManifest", a.manifestRequest(), revision); err != nil {
			b.Error(err)
		}
	})
	took := time.Since(began)
	var results []objects
	for _, reply := range replies {
		results = append(results, parseObjects(b, string(join(reply.all(responseManifests)...))))
	}
	return took, results
}

// waveSeconds returns each wave's median time, after a round to warm up. The waves take turns, and must give the same objects.
func waveSeconds(b *testing.B, count int, waves ...wave) (seconds []float64) {
	times := make([][]time.Duration, len(waves))
	for range count + 1 {
		var first []objects
		for i, w := range waves {
			took, results := w.run(b)
			times[i] = append(times[i], took)
			if i == 0 {
				first = results
			}
			for app := 1; app < len(results); app++ { // The first app changes with each commit.
				wantSame(b, results[app], first[app])
			}
		}
	}
	for _, samples := range times {
		seconds = append(seconds, slices.Sorted(slices.Values(samples[1:]))[count/2].Seconds())
	}
	return seconds
}

// BenchmarkMonorepo times a commit's wave of requests through the repo-server, beside its native rendering.
func BenchmarkMonorepo(b *testing.B) {
	repo := largeMonorepo(b, 1300)
	mirrored, archived := startRepoServer(b, monorepoVariables(b)), startRepoServer(b, nil, "--plugin-tar-exclude", ".git")
	sidecarWithMirror := startServe(b, mirrored, "slipway")
	startServe(b, archived, "slipway")
	// This plugin reads nothing and renders nothing, which leaves the repo-server's own time.
	startIdlePlugin(b, mirrored, "idle")
	for _, trigger := range []string{"poll", "webhook"} {
		native := wave{server: mirrored, repo: repo, afterWebhook: trigger == "webhook"}
		compare := func(b *testing.B, count, apps int, newNames bool) {
			native.apps, native.newNames = apps, newNames
			viaMirror, viaArchive, floor := native, native, native
			viaMirror.source, floor.source = viaSlipway(), sourcePlugin.of(pluginName.text("idle"))
			viaArchive.server, viaArchive.source = archived, viaSlipway()
			s := waveSeconds(b, count, native, viaMirror)
			figures := map[string]float64{"native-s": s[0], "mirror-s": s[1], "times-faster": s[0] / s[1]}
			figures["floor-s"] = waveSeconds(b, count, floor)[0]
			if apps < 100 {
				figures["archive-s"] = waveSeconds(b, 1, viaArchive)[0]
			}
			figures["peak-MB"] = peakMB(sidecarWithMirror, func() { viaMirror.run(b) })
			report(b, figures)
		}
		b.Run(trigger+"/40-uncached", func(b *testing.B) { compare(b, 5, 40, true) })
		b.Run(trigger+"/500-one-changed", func(b *testing.B) { compare(b, 3, 500, false) })
	}
}

// BenchmarkMirrorGrowth reports how much longer slipway takes, at the socket, beside ten times as many unrelated bytes.
func BenchmarkMirrorGrowth(b *testing.B) {
	repos := []*servedRepo{largeMonorepo(b, 1300), largeMonorepo(b, 13_000)}
	s := sidecar.Start(b)
	heads := make([]string, len(repos))
	figures := map[string]float64{}
	for i, size := range []string{"small", "large"} {
		heads[i] = repos[i].touchOneApp()
		first, began := sidecar.Marker(repos[i].url, heads[i]).At(monorepoApp(0)), time.Now()
		figures[size+"-first-peak-MB"] = peakMB(s, func() { mustGenerate(b, s.Client, first) })
		figures[size+"-first-s"] = time.Since(began).Seconds()
	}
	// Each time is that of so many requests, one after another. With newCommit, the first of them has to fetch.
	compare := func(name string, requests int, newCommit bool, cache string) {
		var contenders []func(int)
		for i, repo := range repos {
			var commits []string
			for range rounds + 1 {
				if newCommit {
					heads[i] = repo.touchOneApp()
				}
				commits = append(commits, heads[i])
			}
			contenders = append(contenders, func(round int) {
				for app := range requests {
					mustGenerate(b, s.Client, sidecar.Marker(repo.url, commits[round]).At(monorepoApp(app+1)).Set("cache", cache))
				}
			})
		}
		ms := medians(contenders...)
		figures[name+"-ms"], figures[name+"-growth"] = ms[0], ms[1]/ms[0]
	}
	compare("40-cached", 40, false, "true")
	compare("40-uncached", 40, false, "false")
	compare("40-uncached-after-commit", 40, true, "false")
	compare("1-after-commit", 1, true, "false")
	report(b, figures)
}
