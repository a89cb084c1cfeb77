package server_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// cacheCommand runs `slipway cache` as kubectl exec would, and matches what it prints.
func cacheCommand(t *testing.T, s *sidecar.Server, want string, args ...string) {
	t.Helper()
	out := testenv.Output(t, s.Dir, s.Cmd.Env, slices.Concat([]string{s.Cmd.Path, "cache"}, args)...)
	if !regexp.MustCompile("(?s)" + want).MatchString(out) {
		t.Errorf("cache %s printed:\n%s", args, out)
	}
}

func TestClearReachesEveryReplica(t *testing.T) {
	r := remote.StartRedis(t)
	first, second := sidecar.Start(t, r.Env...), sidecar.Start(t, r.Env...)
	for i, name := range []string{"a", "b"} {
		wantOrigin(t, first, name, "miss")
		r.Await(i + 1)
		wantOrigin(t, second, name, "redis")
		awaitOnDisk(t, second, name)
	}
	testenv.Must(t, r.Set(t.Context(), "argocd's own", "x", 0).Err())
	testenv.Must(t, r.Publish(t.Context(), "slipway:clear", "b").Err())
	cacheCommand(t, first, "renders +2 entries.*downloads +0 entries.*redis +2 entries", "status")

	cacheCommand(t, first, "renders +removed 1 entry.*redis +removed 1 entry.*replicas told: 2", "clear", "--name", "a")
	if line := second.Lines("cleared the cache", 1)[0]; line.App != "a" {
		t.Errorf("the other replica logged %+v", line)
	}
	wantOrigin(t, second, "a", "miss")
	wantOrigin(t, second, "b", "hit")
	r.Await(3)

	cacheCommand(t, first, "redis +removed 2 entries", "clear")
	second.Lines("cleared the cache", 2)
	r.Await(1)
	wantOrigin(t, second, "b", "miss")

	r.Kill()
	if o := testenv.Run(t, first.Dir, first.Cmd.Env, first.Cmd.Path, "cache", "clear"); o.Status != 1 || !regexp.MustCompile(r.Address).MatchString(o.Stderr) {
		t.Errorf("with no Redis: %+v", o)
	}
}

func TestClearFindsTheSidecarsDefaultDirectory(t *testing.T) {
	s := sidecar.Start(t, "SLIPWAY_CACHE_DIR=", "TMPDIR="+t.TempDir(), "HOME="+t.TempDir(), "XDG_CACHE_HOME=")
	wantOrigin(t, s, "a", "miss")
	cacheCommand(t, s, "renders +removed 1 entry", "clear")
	wantOrigin(t, s, "a", "miss")
}

func TestAVersionThatWasPublishedAgain(t *testing.T) {
	web, s := remote.Start(t, remote.Options{}), withPolicy(t, loopbackPolicy, nil)
	publish := func(name string) {
		web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", files{"templates/a.yaml": cm(name)}))
	}
	app := umbrella(web.URL, "1.0.0")
	publish("first")
	s.Want(t, app, "first")
	publish("second")
	s.Want(t, app.With("ARGOCD_APP_REVISION", "next"), "first")
	cacheCommand(t, s, "downloads +will be checked again", "clear", "--name", "web")
	s.Want(t, app.With("ARGOCD_APP_REVISION", "last"), "second")

	s.Lines("generate", 3)
	for _, name := range []string{"third", "third", "fourth"} {
		publish(name)
		if got := origin(t, s, app.Set("cache", "false"), name); got != "miss" {
			t.Errorf("with cache: false, it was a %s", got)
		}
	}
	publish("fifth")
	s.Want(t, app.Set("sources", "[{path: ., cache: false}]"), "fifth")
	cacheCommand(t, s, "downloads +removed [1-9]", "clear")
	cacheCommand(t, s, "renders +0 entries.*downloads +0 entries", "status")
}

func TestCacheInPluginEnvIsAlwaysTheSetting(t *testing.T) {
	sidecar.Start(t).WantError(t, plainApp().Set("cache", "memcached"), `plugin.env: cache: "memcached" is neither true nor false`)
}
