package server_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// snapshot is one version that is published again and again, in every way that has versions.
type snapshot struct {
	t *testing.T
	// bare has an index with no digests.
	web, bare *remote.Server
	registry  *remote.Registry
	// revision is the commit that Argo CD asks for.
	revision string
}

const snapshotVersion = "1.0.0-SNAPSHOT"

func newSnapshot(t *testing.T) snapshot {
	return snapshot{t, remote.Start(t, remote.Options{}), remote.Start(t, remote.Options{}), remote.StartRegistry(t, false), "first-commit"}
}

func (s snapshot) publish(content string) {
	archive := remote.Chart("db", snapshotVersion, files{"templates/a.yaml": cm(content)})
	s.web.Publish("db", snapshotVersion, archive)
	s.registry.Publish("db", snapshotVersion, archive)
	s.bare.Publish("db", snapshotVersion, archive)
	index, err := os.ReadFile(s.bare.Dir + "/index.yaml")
	testenv.Must(s.t, err)
	testenv.Write(s.t, s.bare.Dir, files{"index.yaml": regexp.MustCompile(` +digest: .*\n`).ReplaceAllString(string(index), "")})
	s.web.Commit("r.git", base(content))
	s.web.Git("r.git", "tag", "--force", "v"+snapshotVersion)
}

// apps returns the files of an app for each way.
func (s snapshot) apps() (apps []files) {
	for _, url := range []string{s.web.URL, s.bare.URL, "oci://" + s.registry.Host + "/charts"} {
		apps = append(apps, files{"app/slipway.yaml": fmt.Sprintf("helm: {repoURL: %q, chart: db, chartVersion: %s}", url, snapshotVersion)})
	}
	return append(apps, files{"app/kustomization.yaml": fmt.Sprintf("resources: ['%s/r.git//base?ref=v%s']", s.web.URL, snapshotVersion)})
}

func (s snapshot) wantAll(server *sidecar.Server, content string, more ...sidecar.App) {
	s.t.Helper()
	for _, app := range s.apps() {
		more = append(more, sidecar.Files(app))
	}
	for i, app := range more {
		server.Want(s.t, app.With("ARGOCD_APP_NAME", fmt.Sprint("app", len(more)-i)).With("ARGOCD_APP_REVISION", s.revision), content)
	}
}

func TestAVersionThatIsPublishedAgainIsNoticed(t *testing.T) {
	t.Parallel()
	s := newSnapshot(t)
	server := withPolicy(t, loopbackPolicy, nil, "SLIPWAY_VERSION_CHECK_INTERVAL=100ms")
	for _, content := range []string{"first", "second"} {
		s.publish(content)
		time.Sleep(100 * time.Millisecond)
		s.wantAll(server, content, umbrella(s.web.URL, ">=1.0.0-0"), umbrella("oci://"+s.registry.Host+"/charts", ">=1.0.0-0"))
	}

	s.web.Requests()
	time.Sleep(100 * time.Millisecond)
	s.wantAll(server, "second")
	if seen := strings.Join(s.web.Requests(), " "); !strings.Contains(seen, "index.yaml") || strings.Contains(seen, ".tgz") {
		t.Errorf("the check of an unchanged chart asked for %s", seen)
	}

	s.web.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	s.bare.Close()
	s.registry.Stop()
	time.Sleep(100 * time.Millisecond)
	s.wantAll(server, "second")
	sidecar.Eventually(t, "a line about the outage", func() bool { return strings.Contains(server.Log(), "using the cached copy") })

	// A refusal is no outage.
	s.web.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	sidecar.Eventually(t, "the refusal", func() bool {
		time.Sleep(100 * time.Millisecond)
		return strings.Contains(server.Names(t.Context(), sidecar.Files(s.apps()[0])), "wants a login")
	})
}

func TestARecentlyCheckedVersionNeedsNoNetworkAndNoWorker(t *testing.T) {
	t.Parallel()
	s := newSnapshot(t)
	s.publish("first")
	server := withPolicy(t, loopbackPolicy, nil, "SLIPWAY_WORKERS=1")
	s.wantAll(server, "first")
	s.publish("second")

	// The only worker now waits for a file.
	entered, release := make(chan struct{}), make(chan struct{})
	slow := remote.Start(t, remote.Options{})
	slow.Intercept(func(http.ResponseWriter, *http.Request) bool {
		close(entered)
		<-release
		return false
	})
	done := make(chan string)
	go func() { done <- server.Names(t.Context(), withBase(slow.URL+"/a.yaml")) }()
	<-entered
	s.web.Requests()
	s.bare.Requests()
	s.revision = "second-commit"
	s.wantAll(server, "first")
	if seen := append(s.web.Requests(), s.bare.Requests()...); len(seen) > 0 {
		t.Errorf("the servers got %q", seen)
	}
	close(release)
	sidecar.CheckError(t, <-done, "404")
}

// A hard refresh is a second request for the same app and commit, perhaps to another replica.
func TestAHardRefreshChecksAVersionAtOnce(t *testing.T) {
	t.Parallel()
	s, r := newSnapshot(t), remote.StartRedis(t)
	alone, one, other := withPolicy(t, loopbackPolicy, nil), withPolicy(t, loopbackPolicy, nil, r.Env...), withPolicy(t, loopbackPolicy, nil, r.Env...)
	s.publish("first")
	s.wantAll(alone, "first")
	s.publish("second")
	s.wantAll(alone, "second")

	s.wantAll(other, "second")
	s.revision = "second-commit"
	s.wantAll(one, "second")
	one.Stop(syscall.SIGTERM) // It finishes its writes to Redis.
	s.publish("third")
	s.wantAll(other, "third")

	// Argo CD also asks again when its own cache expires, so an outage is no error.
	s.web.Close()
	s.bare.Close()
	s.registry.Stop()
	s.wantAll(other, "third")
}

func TestAHardRefreshUnderTheStockServer(t *testing.T) {
	t.Parallel()
	s, policy := newSnapshot(t), testenv.Write(t, t.TempDir(), files{"policy.yaml": loopbackPolicy})
	dir := testenv.Write(t, t.TempDir(), s.apps()[0])
	env := append(testenv.Isolated(t), "ARGOCD_APP_NAME=web", "ARGOCD_APP_REVISION="+s.revision, "SLIPWAY_POLICY="+policy+"/policy.yaml")
	for _, content := range []string{"first", "second"} {
		s.publish(content)
		testenv.Output(t, dir, env, testenv.Binary(t), "init", "app")
		if got := testenv.Output(t, dir, env, testenv.Binary(t), "generate", "app"); !strings.Contains(got, "name: "+content) {
			t.Errorf("got %s, want %s", got, content)
		}
	}
}

func TestNoCacheChecksAVersionAtOnce(t *testing.T) {
	t.Parallel()
	s, env := newSnapshot(t), testenv.Isolated(t)
	var dirs []string
	for _, app := range s.apps() {
		dirs = append(dirs, testenv.Write(t, t.TempDir(), app))
	}
	want := func(content string, flags ...string) {
		t.Helper()
		for i, dir := range dirs {
			got := testenv.Output(t, dir, env, append([]string{testenv.Binary(t), "generate", "app"}, flags...)...)
			if !strings.Contains(got, "name: "+content) {
				t.Errorf("app %d with %v: got %s, want %s", i, flags, got, content)
			}
		}
	}
	s.publish("first")
	want("first")
	s.publish("second")
	want("first", "--offline")
	want("second", "--no-cache")
	// The render cache still holds the first, and must see that it is out of date.
	want("second")
	s.web.Close()
	s.bare.Close()
	s.registry.Stop()
	env = append(env, "SLIPWAY_VERSION_CHECK_INTERVAL=0")
	want("second", "--offline")
	want("second", "--offline", "--no-cache")
	o := testenv.Run(t, dirs[0], env, testenv.Binary(t), "generate", "app", "--no-cache")
	sidecar.CheckError(t, o.Stderr, "cannot reach")
}

func TestAQueryIsInNoErrorAndNoLog(t *testing.T) {
	t.Parallel()
	const query = "?sig=walnut"
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("other", "1.0.0", nil))
	testenv.Write(t, web.Dir, files{"broken.yaml": "a: ["})
	s := withPolicy(t, loopbackPolicy, nil, "ARGOCD_CMP_SERVER_LOGLEVEL=debug")
	for _, app := range []sidecar.App{
		umbrella(web.URL+query, "1.0.0"), umbrella(web.URL+query, "9.x"), umbrella(web.URL+"/missing"+query, "1.0.0"),
		withBase(web.URL + "/broken.yaml" + query), withBase(web.URL + "/missing.yaml" + query), chartApp("a").Set("helm.valueFiles", web.URL+"/broken.yaml"+query),
	} {
		got := s.Names(t.Context(), app)
		sidecar.CheckError(t, got, "?[hidden]")
		if strings.Contains(got+s.Log(), "walnut") {
			t.Errorf("the query is shown in:\n%s\n%s", got, s.Log())
		}
	}
}
