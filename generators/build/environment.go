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
	"github.com/slipway/slipway/internal/settings"
)

// maxVariable is the longest variable that Linux lets a program start with.
const maxVariable = 128<<10 - 1

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	oneWord      = regexp.MustCompile(`^[\w/.+-]+$`)
)

func (s *Session) environment() (map[string]string, error) {
	in, vars := s.in, map[string]string{}
	for _, entry := range slices.Concat(in.Plugin.Env, in.Env.PluginEnv()) {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	search := []string{s.bin, s.host.Path}
	if in.Plugin.Hosted() && !s.isCutOffFromVault() && !in.HelmIsForced {
		slices.Reverse(search) // It was written for the machine's own helm and kustomize, if there are any.
	}
	vars["PATH"], vars["HOME"], vars["TMPDIR"] = strings.Join(search, string(os.PathListSeparator)), s.home, s.tmp
	vars[tools.FailureMark], vars[tools.Dir] = s.failureMark, s.bin
	if s.OtherTool && in.Env.Get(settings.ParametersVariable) != "" {
		vars[settings.ParametersVariable] = in.Env.Get(settings.ParametersVariable)
	}
	if s.Helmfile {
		vars[tools.Rebuilds] = "true"
	}
	if in.HelmVersion != "" {
		vars[generators.HelmVersionVariable] = string(in.HelmVersion)
	}
	if in.Randomness.Stable || in.Lookup != nil {
		vars[tools.ChartsRequired] = "true"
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
		if len(s.Inputs) == 0 || !strings.HasPrefix(name, generators.Revision) {
			vars[name] = in.Env.Get(name)
		}
	}
	for name, value := range s.Options.Env {
		if !variableName.MatchString(name) {
			return nil, fmt.Errorf("build.env: %q is not a variable's name", name)
		}
		vars[name] = in.Env.Expand(value)
	}
	return vars, nil
}

// Env returns a copy of the commands' variables, with more of the app's. As under
// Argo CD's plugin server, those replace the sidecar's. They replace no other.
func (s *Session) Env(more map[string]string) map[string]string {
	vars := maps.Clone(s.env)
	for name, value := range more {
		if old, isSet := vars[name]; !isSet || slices.Contains(s.in.Plugin.Env, name+"="+old) {
			vars[name] = value
		}
	}
	return vars
}

// entries returns variables as NAME=VALUE. Nil stands for the session's.
func (s *Session) entries(vars map[string]string) (env []string, err error) {
	if vars == nil {
		vars = s.env
	}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		switch entry := name + "=" + vars[name]; {
		case len(entry) <= maxVariable:
			env = append(env, entry)
		case name == generators.KubeAPIVersions:
			s.in.Warn(name + " is over 128 KiB, so the build does not get it")
		default:
			return nil, fmt.Errorf("the variable %s is over 128 KiB, more than a program can be given; put it in a file", name)
		}
	}
	return env, nil
}
