package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"sigs.k8s.io/yaml"
)

func readYAML[T any](t *testing.T, name string) (parsed T) {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	testenv.Must(t, err)
	testenv.Must(t, yaml.Unmarshal(data, &parsed))
	return parsed
}

// pullRequest is a checkout as CI has it, in which one object is added.
func pullRequest(t *testing.T) testFleet {
	f := newFleet(t, map[string]string{"my apps/root.yaml": strings.Replace(application("web", "path: web"), "spec: {", "spec: {project: default, ", 1), "web/a.yaml": cm("a")})
	f.git("checkout", "--quiet", "--detach")
	remote.Commit(t, f.dir, map[string]string{"web/b.yaml": cm("b")})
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

// TestTheAction runs its shell steps as a runner would. The steps that use GitHub's own actions are not run.
func TestTheAction(t *testing.T) {
	testenv.Need(t, "bash", "curl", "jq")
	type step struct {
		Run string
		Env map[string]string
	}
	action := readYAML[struct{ Runs struct{ Steps []step } }](t, "action.yml")
	f, temp := pullRequest(t), t.TempDir()
	api, comments := startComments(t)
	expressions := map[string]string{
		"inputs.app": "my apps\n", "inputs.base": "main", "inputs.secrets": "placeholder", "inputs.flags": "--kube-version=1.33\n--offline", "inputs.token": "a-token",
		"github.event.pull_request.number": "7", "steps.page.outputs.artifact-url": "https://page.example",
	}
	run := func(want ...int) (log string) {
		t.Helper()
		for i, s := range slices.DeleteFunc(slices.Clone(action.Runs.Steps), func(s step) bool { return s.Run == "" }) {
			env := append(slices.Clip(f.env), "SLIPWAY="+testenv.Binary(t), "GITHUB_ACTION_PATH="+testenv.Root(), "RUNNER_TEMP="+temp, "GITHUB_API_URL="+api,
				"GITHUB_REPOSITORY=team/fleet", "GITHUB_OUTPUT="+temp+"/output", "GITHUB_STEP_SUMMARY="+temp+"/summary", "no_proxy=*")
			for name, expression := range s.Env {
				env = append(env, name+"="+expressions[strings.Trim(expression, "${} ")])
			}
			o := testenv.Run(t, f.dir, env, "bash", "-ec", s.Run)
			if o.Status != want[i] {
				t.Fatalf("%s: %+v", s.Run, o)
			}
			log += o.Stdout
		}
		if len(comments()) != 1 {
			t.Fatalf("the comments are %+v", comments())
		}
		return log + comments()[0].Body
	}
	f.shows(run(0, 0), "0 findings", "0 deleted, 0 changed, 1 added", "https://page.example")
	f.shows(testenv.Output(t, temp, nil, "sh", "-c", "cat output summary slipway-diff.html; find slipway-kept/cache"), "reported=true", "1 added", "<!doctype html>", "renders")
	f.write(map[string]string{"web/c.yaml": cm("c") + "dat: {}"})
	f.shows(run(1, 0), "::error file=web/c.yaml::", "2 added")
	f.write(map[string]string{"web/c.yaml": cm("c") + "["})
	f.shows(run(2, 0), "1 app failed")
}

func TestTheGitLabJob(t *testing.T) {
	script := readYAML[map[string]struct{ Script []string }](t, "deploy/ci/gitlab.yaml")["rendered-diff"].Script
	f := pullRequest(t)
	env := append(slices.Clip(f.env), "CI_MERGE_REQUEST_DIFF_BASE_SHA=main", "CI_PROJECT_DIR="+f.dir, "GIT_CONFIG_GLOBAL="+t.TempDir()+"/config", "PATH="+filepath.Dir(testenv.Binary(t))+":"+os.Getenv("PATH"))
	f.shows(testenv.Output(t, f.dir, env, "sh", "-ec", strings.Join(script, "\n"))+testenv.Output(t, f.dir, nil, "cat", "diff.html"), "0 findings", "1 added", "<!doctype html>")
	f.write(map[string]string{"web/b.yaml": cm("b") + "["})
	if o := testenv.Run(t, f.dir, env, "sh", "-ec", strings.Join(script, "\n")); o.Status != 2 {
		t.Errorf("with a broken app: %+v", o)
	}
}
