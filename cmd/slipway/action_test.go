package main

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func readYAML[T any](t *testing.T, name string) (parsed T) {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	testenv.Must(t, err)
	testenv.Must(t, yaml.Unmarshal(data, &parsed))
	return parsed
}

const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim}}"

// pullRequest is a checkout as CI has it. The branch feature adds one object. Since the commit
// tagged start, main has gained a claim. Both have a finding from before. HEAD is their merge.
func pullRequest(t *testing.T) testFleet {
	app := strings.Replace(application("web", "path: web, targetRevision: main"), "spec: {", "spec: {project: default, ", 1)
	f := newFleet(t, map[string]string{"my apps/root.yaml": app, "web/a.yaml": cm("a") + "oldTypo: {}"})
	f.git("tag", "start")
	f.git("checkout", "--quiet", "-b", "feature")
	remote.Commit(t, f.dir, map[string]string{"web/b.yaml": cm("b")})
	f.git("checkout", "--quiet", "main")
	remote.Commit(t, f.dir, map[string]string{"web/claim.yaml": "---\n" + claim})
	f.git("update-ref", "refs/remotes/origin/main", "main")
	f.git("checkout", "--quiet", "--detach")
	f.git("merge", "--quiet", "--no-edit", "feature")
	return f
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
}

// startComments stands in for GitHub's API for the comments on pull request 7, of which a page is already full.
func startComments(t *testing.T) (url string, ours func() []comment) {
	var mu sync.Mutex
	comments, api := make([]comment, 100), http.NewServeMux()
	api.HandleFunc("GET /repos/team/fleet/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(comments[(page-1)*100 : min(page*100, len(comments))])
	})
	api.HandleFunc("POST /repos/team/fleet/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		comments = append(comments, comment{ID: len(comments)})
		_ = json.NewDecoder(r.Body).Decode(&comments[len(comments)-1])
	})
	api.HandleFunc("PATCH /repos/team/fleet/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&comments[id])
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer a-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []comment {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(comments[100:])
	}
}

func newGitHub(t *testing.T) *gitHub {
	testenv.Need(t, "bash", "curl", "jq")
	g := &gitHub{testFleet: pullRequest(t), action: readYAML[actionFile](t, "action.yml"), artifacts: map[string]string{}}
	g.api, g.comments = startComments(t)
	return g
}

func pullRequestEvent(run string) contexts {
	return contexts{
		"github.run_id": run, "github.event_name": "pull_request", "github.ref": "refs/pull/7/merge", "github.base_ref": "main",
		"github.event.pull_request.number": "7", "github.event.pull_request.head.repo.full_name": "team/fleet",
	}
}

// want checks a job's status, and its log followed by its summary.
func (g *gitHub) want(result jobResult, status int, patterns ...string) {
	g.Helper()
	if result.status != status {
		g.Fatalf("want status %d: %+v", status, result)
	}
	g.shows(result.log+result.summary, patterns...)
}

func TestTheActionFailsOnlyForWhatAPullRequestBreaks(t *testing.T) {
	g := newGitHub(t)
	g.want(g.job(pullRequestEvent("1")), 0, compiledMark, "0 new findings", "0 deleted, 0 changed, 1 added")
	g.shows(g.comments()[0].Body, "1 added", `The whole diff of diff, .*https://page.example/slipway-diff-diff-`)
	g.shows(strings.Join(slices.Collect(maps.Values(g.artifacts)), ""), "<!doctype html>")

	// The job is run again, on a commit that lacks what main has gained.
	g.git("checkout", "--quiet", "--detach", "feature")
	g.want(g.job(pullRequestEvent("1"), contexts{"github.run_attempt": "2"}), 0, "!"+compiledMark, "0 deleted, 0 changed, 1 added")
	g.want(g.job(pullRequestEvent("2"), contexts{"inputs.base": "main"}), 0, "0 deleted, 0 changed, 1 added")

	g.write(map[string]string{"web/c.yaml": cm("c") + "dat: {}"})
	g.want(g.job(pullRequestEvent("3")), 1, "::error file=web/c.yaml::", "2 added", "!::error.*oldTypo")
	g.write(map[string]string{"web/c.yaml": cm("c") + "["})
	g.want(g.job(pullRequestEvent("4")), 2)
	if comments := g.comments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "web/c.yaml") {
		t.Errorf("the comments are %+v", comments)
	}
}

func TestTheActionInAMergeQueue(t *testing.T) {
	g := newGitHub(t)
	// The target is not the default branch, and the app tracks it.
	root := strings.Replace(application("web", "path: web, targetRevision: live"), "spec: {", "spec: {project: default, ", 1)
	g.git("update-ref", "refs/remotes/origin/live", remote.Commit(t, g.dir, map[string]string{"my apps/root.yaml": root}))
	g.git("checkout", "--quiet", "-b", "gh-readonly-queue/live/pr-7")
	remote.Commit(t, g.dir, map[string]string{"web/queued.yaml": cm("queued")})
	g.want(g.job(contexts{
		"github.run_id": "1", "github.event_name": "merge_group", "github.ref": "refs/heads/gh-readonly-queue/live/pr-7",
		"github.event.merge_group.base_ref": "refs/heads/live",
	}), 0, "0 deleted, 0 changed, 1 added", "queued")
	if len(g.comments()) != 0 {
		t.Errorf("the comments are %+v", g.comments())
	}
}

func TestTheActionInAMatrix(t *testing.T) {
	g := newGitHub(t)
	jobs := []contexts{
		{"toJSON(matrix)": "{\n  \"dir\": \"a/b\"\n}"}, {"toJSON(matrix)": "{\n  \"dir\": \"a-b\"\n}"}, {"inputs.name": "one, --> two"},
	}
	for _, run := range []string{"1", "2"} {
		for _, job := range jobs {
			g.want(g.job(pullRequestEvent(run), job), 0)
		}
	}
	if len(g.artifacts) != 2*len(jobs) || len(g.comments()) != len(jobs) {
		t.Errorf("there are %d artifacts and %d comments", len(g.artifacts), len(g.comments()))
	}
}

func TestAPushFillsTheCachesForNewPullRequests(t *testing.T) {
	g := newGitHub(t)
	push := contexts{"github.run_id": "1", "github.event_name": "push", "github.ref": "refs/heads/main"}
	g.want(g.job(push), 0, compiledMark, "to fill the cache")
	g.shows(testenv.Output(t, g.caches[1].dir, nil, "find", ".", "-type", "f"), "renders/")
	g.want(g.job(pullRequestEvent("2")), 0, "!"+compiledMark, "1 added")

	// A push to any other branch is reviewed, or else its job would pass a required check.
	g.write(map[string]string{"web/c.yaml": cm("c") + "["})
	g.want(g.job(push, contexts{"github.run_id": "3", "github.ref": "refs/heads/feature"}), 2)
	g.want(g.job(push, contexts{"github.run_id": "4"}), 0)
}

// runGitLabJob runs the job's script as in slipway's image: the user owns neither the checkout nor the home directory.
func runGitLabJob(f testFleet, variables ...string) (status int, log string) {
	f.Helper()
	job := readYAML[map[string]struct {
		Script    []string
		Variables map[string]string
	}](f.T, "deploy/ci/gitlab.yaml")["rendered-diff"]
	home, temp := f.TempDir(), f.TempDir()
	testenv.Must(f, errors.Join(os.Chmod(home, 0o555), os.Chmod(temp, 0o777), os.Chmod(filepath.Dir(temp), 0o755)))
	testenv.Output(f, f.dir, nil, "sh", "-c", "rm -f diff.html && chmod -R a+rwX .") // GitLab's runner clones with a umask of 0.

	cmd := exec.Command("sh", "-ec", strings.Join(job.Script, "\n"))
	cmd.Dir = f.dir
	cmd.Env = slices.Concat(variables, testenv.RaceEnv(), []string{
		"HOME=" + home, "TMPDIR=" + temp, "CI_PROJECT_DIR=" + f.dir, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main", "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + filepath.Dir(testenv.Binary(f)) + ":" + os.Getenv("PATH"),
	})
	for name, value := range job.Variables {
		cmd.Env = append(cmd.Env, name+"="+strings.ReplaceAll(value, "$CI_PROJECT_DIR", f.dir))
	}
	if os.Getuid() == 0 {
		const imageUser = 999
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: imageUser}}
	} else {
		cmd.Env = append(cmd.Env, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1") // Only root can change to another user.
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		f.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestTheGitLabJob(t *testing.T) {
	f := pullRequest(t)
	want := func(wantStatus int, variables []string, patterns ...string) {
		t.Helper()
		status, log := runGitLabJob(f, variables...)
		if status != wantStatus {
			t.Fatalf("exit status %d, want %d\n%s", status, wantStatus, log)
		}
		f.shows(log, patterns...)
	}
	detached := []string{"CI_MERGE_REQUEST_DIFF_BASE_SHA=start"}
	mergedResults := []string{"CI_MERGE_REQUEST_DIFF_BASE_SHA=start", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA=main"}
	want(0, mergedResults, "0 new findings", "0 deleted, 0 changed, 1 added", "!slipway-cache", "!warning")
	f.shows(testenv.Output(t, f.dir, nil, "cat", "diff.html"), "<!doctype html>", "!slipway-cache")

	// With such an attribute, the base is fetched from the checkout by a second Git process.
	f.git("checkout", "--quiet", "--detach", "start")
	remote.Commit(t, f.dir, map[string]string{".gitattributes": "*.bat eol=crlf", ".gitignore": "diff.html\n.slipway-cache"})
	f.git("tag", "--force", "start")
	f.write(map[string]string{"web/b.yaml": cm("b")})
	want(0, detached, "0 deleted, 0 changed, 1 added")
	f.write(map[string]string{"web/b.yaml": cm("b") + "dat: {}"})
	want(1, detached, "web/b.yaml")
	f.write(map[string]string{"web/b.yaml": cm("b") + "["})
	want(2, detached, "web/b.yaml")
}
