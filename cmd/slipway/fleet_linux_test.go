package main

import (
	"io"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func (f testFleet) onTerminal(args ...string) string {
	screen, terminal := openTerminal(f.T, 120)
	cmd := exec.Command(testenv.Binary(f), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.dir, terminal, terminal
	cmd.Env = append(append(cmd.Environ(), f.env...), "TERM=xterm", "NO_COLOR=")
	testenv.Must(f, cmd.Start())
	testenv.Must(f, terminal.Close())
	shown, _ := io.ReadAll(screen) // A terminal's end is an error.
	_ = cmd.Wait()                 // What it showed is what counts.
	return string(shown)
}

func TestATerminalGetsProgressAndColour(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	web.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, cm("slow"))
		_ = http.NewResponseController(w).Flush()
		time.Sleep(time.Second)
		return true
	})
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: slipway}"), "web/a.yaml": cm("a"), "web/slipway.yaml": "build: {steps: [sleep 1]}",
		"remote/kustomization.yaml": "resources: [" + web.URL + "/a.yaml]",
	})
	f.shows(f.onTerminal("tree", "--app", "root.yaml"), "0 of 1 apps: web", "\x1b\\[K\x1b\\[1mweb")
	f.shows(f.onTerminal("generate", "remote"), `fetch 0.0 MB of file http\S+/a.yaml`, "name: slow")
	f.write(map[string]string{"web/a.yaml": cm("b")})
	f.shows(f.onTerminal("diff", "HEAD", "web"), "\x1b\\[31m-  name: a", "\x1b\\[32m\\+  name: b")
}
