package build

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/avp"
)

// With --secrets placeholder, commands get a stand-in for argocd-vault-plugin, and must not reach a secret store.

// replaceVaultPlugin puts the stand-in first on PATH, and keeps the commands from the real program.
func (s *Session) replaceVaultPlugin() error {
	if s.isCutOffFromVault() {
		s.host.Sandbox.Network = false
	}
	if installed, found := s.Find(avp.Program); found {
		// A version manager's link leads to a program that serves other tools too.
		if target, err := filepath.EvalSymlinks(installed); err == nil && strings.HasPrefix(filepath.Base(target), avp.Program) {
			s.host.Sandbox.Protect = slices.Concat(s.host.Sandbox.Protect, []string{target})
		}
	}
	dir := filepath.Join(s.bin, "stand-in")
	s.env["PATH"] = dir + string(os.PathListSeparator) + s.env["PATH"]
	return errors.Join(os.Mkdir(dir, 0o755), os.Symlink(s.host.Self, filepath.Join(dir, avp.Program)))
}

// isCutOffFromVault reports whether the commands lose their network, because they are known to use a secret store.
// They then get slipway's own helm and kustomize, which download without a network.
func (s *Session) isCutOffFromVault() bool {
	if !s.in.NoSecrets {
		return false
	}
	plugin := s.in.Plugin
	texts := slices.Concat([]string{plugin.Name}, plugin.Init, plugin.Generate, plugin.Env, s.in.Env.PluginEnv())
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(text, avp.Program) || strings.HasPrefix(text, "AVP_")
	})
}

// vaultPluginByPath matches a call of the program by its path, in a shell's command line.
var vaultPluginByPath = regexp.MustCompile(`(^|[\s"'|;&(])[\w./~${}-]*/(` + avp.Program + `["']?\s+generate\b)`)

// withoutVaultPluginPaths makes a command find the program on PATH, since the path that it names is one of the sidecar's image.
func withoutVaultPluginPaths(argv []string) {
	for i, word := range argv {
		argv[i] = vaultPluginByPath.ReplaceAllString(word, "$1$2")
		if path.Base(word) == avp.Program && !strings.ContainsAny(word, " \n") && slices.Contains(argv[i+1:], "generate") {
			argv[i] = avp.Program
		}
	}
}
