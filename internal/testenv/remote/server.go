// Package remote serves Git repositories, charts and artifacts on loopback, for
// tests.
package remote

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// Password goes with the user name "user" on every server that wants a login.
const Password = "open-sesame"

// Options say how a Server is reached.
type Options struct{ TLS, Login bool }

// Server serves the files in Dir, so it is a Helm repository, and serves the
// Git repositories there through git's own http-backend.
type Server struct {
	*httptest.Server
	Dir string

	t       testing.TB
	mu      sync.Mutex
	log     []string
	hook    func(http.ResponseWriter, *http.Request) bool
	forward http.Handler
	entries map[string][]entry
}

// entry is one version's lines in the index.
type entry struct{ version, text string }

// Start returns a Server that ends with the test.
func Start(t testing.TB, options Options) *Server {
	s := &Server{t: t, Dir: t.TempDir(), entries: map[string][]entry{}}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.log = append(s.log, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")))
		hook := s.hook
		s.mu.Unlock()
		if user, password, _ := r.BasicAuth(); options.Login && (user != "user" || password != Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if hook == nil || !hook(w, r) {
			s.Serve(w, r)
		}
	}))
	if options.TLS {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

// Forward has another handler serve in its place. Call it before the first request.
func (s *Server) Forward(to http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forward = to
}

// Serve answers as the server does without a hook.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request) {
	if s.forward != nil {
		s.forward.ServeHTTP(w, r)
		return
	}
	if strings.HasSuffix(r.URL.Path, "/info/refs") || strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
		git, _ := exec.LookPath("git")
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1"}}).ServeHTTP(w, r)
		return
	}
	data, err := os.ReadFile(filepath.Join(s.Dir, filepath.Clean("/"+r.URL.Path)))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(string(data)))
}

// Intercept lets hook answer requests. It returns false for those it leaves alone.
func (s *Server) Intercept(hook func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Requests returns, and forgets, the path and Authorization header of each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.log
	s.log = nil
	return log
}

// Host returns the server's host and port.
func (s *Server) Host() string { return s.Listener.Addr().String() }

// Authority returns the certificate to trust, in PEM.
func (s *Server) Authority() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

// Commit adds files to the repository of that name, on the branch main, and returns the commit.
func (s *Server) Commit(name string, files map[string]string) string {
	return Commit(s.t, filepath.Join(s.Dir, name), files)
}

// Git runs git in the repository of that name.
func (s *Server) Git(name string, args ...string) string {
	return Git(s.t, filepath.Join(s.Dir, name), args...)
}

// Commit adds files to the repository at dir, which it makes if need be, and returns the commit.
func Commit(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	testenv.Write(t, dir, files)
	Git(t, dir, "init", "--quiet", "--initial-branch=main")
	Git(t, dir, "add", "--all", "--force")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=Test")
	return Git(t, dir, "rev-parse", "HEAD")
}

// Git runs git in dir, apart from the user's settings.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	testenv.Need(t, "git")
	return strings.TrimSpace(testenv.Output(t, dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}, slices.Concat([]string{
		"git", "-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "maintenance.auto=false", "-c", "protocol.file.allow=always",
	}, args)...))
}

// Chart returns the archive of a chart. With no files, it yields a ConfigMap
// named CHART-VERSION, followed by the value "suffix".
func Chart(name, version string, files map[string]string) []byte {
	all := map[string]string{name + "/Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)}
	if files == nil {
		files = map[string]string{"values.yaml": `suffix: ""`, "templates/a.yaml": testenv.ConfigMap("{{ .Chart.Name }}-{{ .Chart.Version }}{{ .Values.suffix }}")}
	}
	for file, content := range files {
		all[name+"/"+file] = content
	}
	return sidecar.Pack(sidecar.Entries(all)...)
}

// Publish adds a chart's archive to the Helm repository at the server's root,
// in place of any of the same version.
func (s *Server) Publish(name, version string, archive []byte) {
	file := fmt.Sprintf("%s-%s.tgz", name, version)
	text := fmt.Sprintf("  - apiVersion: v2\n    name: %s\n    version: %q\n    digest: %x\n    urls:\n    - %s\n", name, version, sha256.Sum256(archive), file)
	others := slices.DeleteFunc(s.entries[name], func(e entry) bool { return e.version == version })
	s.entries[name] = slices.Insert(others, 0, entry{version, text})
	index := "apiVersion: v1\nentries:\n"
	for name, entries := range s.entries {
		index += "  " + name + ":\n"
		for _, e := range entries {
			index += e.text
		}
	}
	testenv.Write(s.t, s.Dir, map[string]string{file: string(archive), "index.yaml": index})
}
