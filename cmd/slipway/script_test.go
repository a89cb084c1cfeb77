package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/slipway/slipway/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// TestScripts runs the built binary through testdata/scripts. A script's files
// are a repository, and its commands are those of script_commands_test.go.
func TestScripts(t *testing.T) {
	bin := filepath.Dir(testenv.Binary(t))
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testenv.Root(), "testdata", "scripts"),
		UpdateScripts:       *testenv.Update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds:                scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Values[scriptT{}] = env.T()
			// .git marks the repository's root, and slipway never reads what is in it.
			private := filepath.Join(env.WorkDir, ".git")
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TMPDIR", filepath.Join(env.WorkDir, ".tmp"))
			env.Setenv("SLIPWAY_CACHE_DIR", filepath.Join(private, "cache"))
			env.Setenv("READY", filepath.Join(testenv.Root(), "deploy", "plugins"))
			env.Setenv("SAVED", filepath.Join(private, "saved"))
			return os.MkdirAll(env.Getenv("SAVED"), 0o755)
		},
	})
}
