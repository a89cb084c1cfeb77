package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// Runs share a checkout and a work directory, and some are for the very same input.
func TestConcurrentRunsDoNotCollide(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"slipway.yaml": `build.steps: ['sed "s/NAME/$ARGOCD_APP_NAME/" cm.txt > cm.yaml', sleep 0.1]`,
		"cm.txt":       testenv.ConfigMap("NAME"),
	})
	binary, tmp := testenv.Binary(t), t.TempDir()
	env := append(testenv.Isolated(t), "TMPDIR="+tmp)
	var runs sync.WaitGroup
	for i := range 12 {
		runs.Go(func() {
			name := fmt.Sprint("app", i%3)
			for _, step := range []struct{ command, want string }{{"init", ""}, {"generate", "---\n" + testenv.ConfigMap(name)}} {
				cmd := exec.Command(binary, step.command, dir, "--name", name)
				cmd.Env = append(cmd.Environ(), env...)
				if got, err := cmd.CombinedOutput(); err != nil || string(got) != step.want {
					t.Errorf("%s for %s: %v\n%s", step.command, name, err, got)
				}
			}
		})
	}
	runs.Wait()
	if left, _ := filepath.Glob(filepath.Join(tmp, "*", "*")); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}
