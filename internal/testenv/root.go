package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// Root returns the top of the checkout. Call it from a test, not before: the
// test's cached result then lasts only until a file of the checkout changes.
func Root() string { return root() }

var root = sync.OnceValue(func() string {
	_, file, _, _ := runtime.Caller(0)
	top := filepath.Join(filepath.Dir(file), "..", "..")
	dependOn(top)
	return top
})

// dependOn makes every file under dir an input of the running tests. `go test`
// records only what the test process itself opens. It cannot see the sources that
// `go build` reads for the binary, or the examples that the binary reads.
func dependOn(dir string) {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		_, _ = os.Stat(name) // The call is recorded, whatever it returns.
		return nil
	})
}
