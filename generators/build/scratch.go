package build

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
)

// scratch is the directory that one build may use.
type scratch struct {
	root                 string
	repo, home, tmp, bin string
	shell, failureMark   string
	// workDir holds this scratch directory and those of other runs.
	workDir string

	// tree is opened before the build runs, so the build cannot swap it for a link.
	tree *repo.Disk
	// copied holds the files as they were before the build.
	copied map[string]stamp
	// verbatim copies them without cleaning.
	verbatim bool
}

func newScratch(host generators.Host, otherTool bool) (*scratch, error) {
	if host.Self == "" {
		return nil, errors.New("the slipway program is not on PATH")
	}
	if inSlimImage(host) && !otherTool {
		return nil, errors.New("this image has no build tools; use the default one")
	}
	if _, ok := lookPath(host.Path, "bash"); !ok {
		return nil, errors.New("bash is not installed")
	}
	parent, err := filepath.EvalSymlinks(host.TempDir)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(parent, "build-")
	if err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(root, name) }
	s := &scratch{
		root: root, workDir: filepath.Dir(parent), repo: in("repo"), home: in("home"), tmp: in("tmp"), bin: in("bin"),
		shell: in("bin/" + pipefailShell), failureMark: in("home/.tool-failed"), copied: map[string]stamp{}, verbatim: otherTool,
	}
	if err := s.furnish(host); err != nil {
		return nil, errors.Join(errors.New(s.hide(err.Error())), s.remove())
	}
	return s, nil
}

// inSlimImage looks for the mark that the Dockerfile leaves. An image that adds
// make to the slim one is meant for builds.
func inSlimImage(host generators.Host) bool {
	_, err := os.Stat("/etc/slipway-slim")
	_, hasMake := lookPath(host.Path, "make")
	return err == nil && !hasMake
}

func (s *scratch) furnish(host generators.Host) (err error) {
	for _, dir := range []string{s.repo, s.home, s.tmp, s.bin} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	for _, name := range tools.Names {
		if name == tools.Make || name == avp.Program {
			continue // See wrapMake and replaceVaultPlugin.
		}
		if err := os.Symlink(host.Self, filepath.Join(s.bin, name)); err != nil {
			return err
		}
	}
	secrets := filepath.Join(s.bin, "plugins", "secrets")
	if err := cmp.Or(os.MkdirAll(secrets, 0o755), os.WriteFile(filepath.Join(secrets, "plugin.yaml"), []byte("{name: secrets, version: 4.0.0}"), 0o644)); err != nil {
		return err
	}
	bash, _ := lookPath(host.Path, "bash")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' -o pipefail \"$@\"\n", strings.ReplaceAll(bash, "'", `'\''`))
	if err := os.WriteFile(s.shell, []byte(script), 0o755); err != nil {
		return err
	}
	s.tree, err = repo.OpenDisk(s.repo)
	return err
}

func lookPath(list, program string) (string, bool) {
	for _, dir := range filepath.SplitList(list) {
		name := filepath.Join(dir, program)
		if info, err := os.Stat(name); err == nil && filepath.IsAbs(name) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return name, true
		}
	}
	return "", false
}

func (s *scratch) remove() error {
	if s.tree != nil {
		s.tree.Close()
	}
	return sandbox.RemoveAll(s.root)
}

// hide rewrites the scratch paths in a message, as they mean nothing to its reader.
func (s *scratch) hide(text string) string {
	var pairs []string
	for pair := range slices.Chunk([]string{s.repo + "/", "", s.repo, ".", s.shell, "bash", s.bin + "/", "", s.home, "$HOME", s.tmp, "$TMPDIR", s.root, "…"}, 2) {
		// The built-in tools name paths without the leading slash.
		pairs = append(pairs, pair[0], pair[1], pair[0][1:], pair[1])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
