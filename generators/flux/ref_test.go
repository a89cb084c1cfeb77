package flux_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestOwnRepositoryAtAnotherRef(t *testing.T) {
	s := remote.Start(t, remote.Options{})
	commit := func(name string) string {
		return s.Commit("own.git", map[string]string{"w/a.yaml": testenv.ConfigMap(name)})
	}
	first := commit("first")
	s.Git("own.git", "tag", "v1.0.0")
	commit("master")
	s.Git("own.git", "branch", "master")
	commit("release")
	s.Git("own.git", "branch", "release")
	s.Git("own.git", "update-ref", "refs/pull/1/head", "HEAD")
	head := commit("main")
	for _, c := range []struct {
		follows, source, ref, want string
		warns                      bool
	}{
		{follows: "main", ref: "branch: main", want: "request"},
		{follows: "refs/heads/main", ref: "branch: main", want: "request"},
		{follows: "main", ref: "name: refs/heads/main, branch: release", want: "request"},
		{follows: "main", ref: "commit: " + head, want: "request"},
		{follows: "main", ref: "branch: release", want: "release"},
		{follows: "main", source: "flux-system", ref: "branch: release", want: "release"},
		{follows: "main", ref: "name: refs/heads/release, branch: main", want: "release"},
		{follows: "main", ref: "name: refs/pull/1/head", want: "release"},
		{follows: "main", ref: "", want: "master"},
		{follows: "main", ref: "branch: main, tag: v1.0.0", want: "first"},
		{follows: "main", ref: "branch: main, semver: 1.x", want: "first"},
		{follows: "main", ref: "branch: main, commit: " + first, want: "first"},
		{follows: "release", ref: "branch: main", want: "main"},
		{follows: "v1.0.0", ref: "branch: main", want: "main"},
		{follows: "v1.0.0", ref: "tag: v1.0.0", want: "request"},
		{follows: "refs/heads/v1.0.0", ref: "tag: v1.0.0", want: "first"},
		{follows: "1.x", ref: "semver: 1.x", want: "request"},
		{follows: "refs/pull/1/head", ref: "name: refs/pull/1/head", want: "request"},
		{follows: "HEAD", ref: "branch: main", want: "request"},
		{follows: "HEAD", ref: "", want: "request"},
		{follows: "HEAD", source: "flux-system", ref: "branch: release", want: "request"},
		{follows: "HEAD", ref: "branch: release", want: "release", warns: true},
		{follows: "HEAD", ref: "tag: v1.0.0", want: "first"},
		{follows: head, ref: "branch: main", want: "request"},
		{follows: head[:7], ref: "branch: release", want: "release", warns: true},
		{follows: "20260101", ref: "branch: main", want: "main"},
	} {
		name := cmp.Or(c.source, "g")
		t.Run(c.follows+" "+name+" "+c.ref, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), map[string]string{"w/a.yaml": testenv.ConfigMap("request")})
			objects := kustomization("k", "path: w, sourceRef: {kind: GitRepository, name: "+name+"}") +
				source("GitRepository", name, fmt.Sprintf("url: %q, ref: {%s}", s.URL+"/own.git", c.ref))
			s.Requests()
			o := generate(t, root, objects, "ARGOCD_APP_SOURCE_REPO_URL="+s.URL+"/own", "ARGOCD_APP_SOURCE_TARGET_REVISION="+c.follows, "ARGOCD_APP_REVISION="+head)
			wantNames(t, o, c.want)
			if asked := s.Requests(); c.want == "request" && len(asked) > 0 {
				t.Errorf("the server was asked for %v", asked)
			}
			if strings.Contains(o.Stderr, "is fetched from the branch release") != c.warns {
				t.Errorf("the warnings are %q", o.Stderr)
			}
		})
	}
}
