package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// atHome runs a build step for a user whose home holds a program and private files. In the step, ~ is that home.
func atHome(t *testing.T, step string, env ...string) (home string, o testenv.Outcome) {
	t.Helper()
	testenv.Need(t, "bash")
	home = testenv.Write(t, t.TempDir(), map[string]string{
		".local/bin/tool": "#!/bin/sh\necho tool\n", ".local/share/token": "walnut", "lib/token": "walnut", "token": "walnut",
	})
	testenv.Must(t, os.Chmod(home+"/.local/bin/tool", 0o755))
	env = append(append(testenv.Isolated(t), "HOME=~", "PATH=~/.local/bin:~/bin:~:"+os.Getenv("PATH"), "SLIPWAY_SANDBOX=required"), env...)
	for i := range env {
		env[i] = strings.ReplaceAll(env[i], "~", home)
	}
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": cm("a")})
	o = testenv.Run(t, dir, env, testenv.Binary(t), "generate", "--verbose", "-p", "build.steps="+strings.ReplaceAll(step, "~", home))
	if strings.Contains(o.Stderr, "this machine lacks") {
		t.Skip("this kernel has no sandbox")
	}
	return home, o
}

func TestNothingInTheHomeDirectoryIsOpenedByInference(t *testing.T) {
	t.Parallel()
	if _, o := atHome(t, "tool"); o.Status != 0 {
		t.Errorf("a program on PATH does not run: %+v", o)
	}
	for _, file := range []string{"~/.local/share/token", "~/lib/token", "~/token"} {
		if _, o := atHome(t, "cat "+file); !strings.Contains(o.Stderr, "Permission denied") || strings.Contains(o.Stderr, "walnut") {
			t.Errorf("%s: got %+v", file, o)
		}
	}
	for _, granted := range []string{"~/.local/share", "~"} {
		if _, o := atHome(t, "cat ~/.local/share/token", "SLIPWAY_BUILD_READ="+granted); !strings.Contains(o.Stderr, "walnut") {
			t.Errorf("with %s granted, got %+v", granted, o)
		}
	}
}

func TestABuildCannotChangeAFilesMetadata(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("this kernel allows no mount namespace: %v %s", err, out)
	}
	for _, step := range []string{"chmod 777 ~/token", "touch -c -d 2001-01-01 ~/token", "chmod 777 ~/.local/bin/tool"} {
		home, o := atHome(t, step)
		info, err := os.Stat(home + "/token")
		testenv.Must(t, err)
		if !strings.Contains(o.Stderr, "Read-only file system") || info.Mode().Perm() == 0o777 || info.ModTime().Year() == 2001 {
			t.Errorf("%s: the file has %v and %v, after %+v", step, info.Mode(), info.ModTime(), o)
		}
	}
	if _, o := atHome(t, "touch $TMPDIR/a && chmod 600 $TMPDIR/a && ln $TMPDIR/a own"); o.Status != 0 {
		t.Errorf("a build cannot change its own files: %+v", o)
	}
}
