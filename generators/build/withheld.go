package build

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Under Argo CD's own plugin server, a command sees all of the sidecar's variables.
// Here it sees those that are granted. One that it reads and lacks would be taken for
// empty, and give a wrong result.

// shellsOwn are set by any shell that starts.
var shellsOwn = []string{"_", "HOSTNAME", "OLDPWD", "PWD", "SHLVL", "TERM"}

// Withheld returns the names of the variables that the sidecar has, and env lacks.
func (s *Session) Withheld(env map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(s.host.Withheld), func(name string) bool {
		_, given := env[name]
		return given || slices.Contains(shellsOwn, name) || !variableName.MatchString(name)
	})
}

// WithheldError says which grant a reader of the variable needs.
func (s *Session) WithheldError(reader, name string) error {
	plugin := "a plugin named slipway in SLIPWAY_PLUGINS"
	if s.in.Plugin.Name != "" {
		plugin = "the plugin " + s.in.Plugin.Name
	}
	return fmt.Errorf("%s reads the sidecar's variable %s, which it is not granted; add %[2]s to the annotation slipway/env of %s", reader, name, plugin)
}

// CheckScript returns an error if shell text reads a withheld variable that it does not set itself.
func (s *Session) CheckScript(reader, script string, env map[string]string) error {
	for _, name := range s.Withheld(env) {
		if !strings.Contains(script, name) {
			continue
		}
		reads := regexp.MustCompile(`\$\{?` + name + `\b`)
		sets := regexp.MustCompile(`\b` + name + `=|\b(for|read)\b[^;\n$]*\b` + name + `\b`)
		if reads.MatchString(script) && !sets.MatchString(script) {
			return s.WithheldError(reader, name)
		}
	}
	return nil
}
