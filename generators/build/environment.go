package build

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/limit"
)

// maxVariable is the longest variable that Linux lets a program start with.
const maxVariable = 128<<10 - 1

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	oneWord      = regexp.MustCompile(`^[\w/.+-]+$`)
)

func (g Generator) environment(in *generators.Input, s *scratch) ([]string, error) {
	vars := map[string]string{
		"PATH": s.bin + string(os.PathListSeparator) + g.host.Path, "HOME": s.home, "TMPDIR": s.tmp,
		tools.FailureMark: s.failureMark,
	}
	if in.HelmVersion != "" {
		vars[generators.HelmVersionVariable] = string(in.HelmVersion)
	}
	if in.PlainJsonnet {
		vars[tools.PlainJsonnet] = "true"
	}
	// The tools read YAML under the operator's limits.
	if l := in.Limits; l.YAMLDepth != limit.Defaults.YAMLDepth || l.YAMLAliases != limit.Defaults.YAMLAliases {
		vars[limit.YAMLDepthVariable], vars[limit.YAMLAliasVariable] = fmt.Sprint(l.YAMLDepth), l.YAMLAliases.String()
	}
	for _, name := range generators.BuildVariables {
		// With build.inputs the result outlives the revision, so it must not see it.
		if len(g.Inputs) == 0 || !strings.HasPrefix(name, generators.Revision) {
			vars[name] = in.Env.Get(name)
		}
	}
	for name, value := range g.Env {
		if !variableName.MatchString(name) {
			return nil, fmt.Errorf("build.env: %q is not a variable's name", name)
		}
		vars[name] = in.Env.Expand(value)
	}
	shell := s.shell
	if !oneWord.MatchString(shell) {
		shell = pipefailShell
	}
	if g.Stdout {
		vars["MAKEFLAGS"] += " -s --no-print-directory"
	}
	vars["MAKEFLAGS"] = strings.TrimSpace(vars["MAKEFLAGS"] + " SHELL=" + shell)

	env := in.Env.PluginEnv()
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, name+"="+vars[name])
	}
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); len(entry) > maxVariable && name != generators.KubeAPIVersions {
			return nil, fmt.Errorf("the variable %s is over 128 KiB, more than a program can be given; put it in a file", name)
		}
	}
	return slices.DeleteFunc(env, func(entry string) bool {
		if len(entry) > maxVariable {
			in.Warn(generators.KubeAPIVersions + " is over 128 KiB, so the build does not get it")
		}
		return len(entry) > maxVariable
	}), nil
}
