package build

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/generators/build/tools"
)

// wrapMake puts slipway's make before the machine's, so that no committed result passes for up to date.
func (s *Session) wrapMake() error {
	program, found := s.Find(tools.Make)
	if !found {
		return nil
	}
	// A hosted plugin has the other tools last on its PATH, so the wrapper needs a directory of its own.
	dir := filepath.Join(s.bin, "wrapper")
	start := filepath.Join(dir, "build-start")
	s.env[tools.RealMake], s.env[tools.BuildStart] = program, start
	s.env["PATH"] = dir + string(os.PathListSeparator) + s.env["PATH"]
	return errors.Join(
		os.Mkdir(dir, 0o755),
		os.Symlink(s.host.Self, filepath.Join(dir, tools.Make)),
		os.WriteFile(start, nil, 0o644),
		os.Chtimes(start, buildStartTime, buildStartTime),
	)
}
