package generators

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Argo CD's build variables.
const (
	AppName         = "ARGOCD_APP_NAME"
	AppNamespace    = "ARGOCD_APP_NAMESPACE"
	ProjectName     = "ARGOCD_APP_PROJECT_NAME"
	Revision        = "ARGOCD_APP_REVISION"
	RevisionShort   = "ARGOCD_APP_REVISION_SHORT"
	RevisionShort8  = "ARGOCD_APP_REVISION_SHORT_8"
	RepoURL         = "ARGOCD_APP_SOURCE_REPO_URL"
	SourcePath      = "ARGOCD_APP_SOURCE_PATH"
	TargetRevision  = "ARGOCD_APP_SOURCE_TARGET_REVISION"
	KubeVersion     = "KUBE_VERSION"
	KubeAPIVersions = "KUBE_API_VERSIONS"
)

// BuildVariables lists them all.
var BuildVariables = []string{
	AppName, AppNamespace, ProjectName, Revision, RevisionShort, RevisionShort8,
	RepoURL, SourcePath, TargetRevision, KubeVersion, KubeAPIVersions,
}

// PluginEnvPrefix is what Argo CD puts before the names in plugin.env.
const PluginEnvPrefix = "ARGOCD_ENV_"

// ParameterPrefix is what it puts before the names in plugin.parameters.
const ParameterPrefix = "PARAM_"

// allPluginEnv stands, among the variables used, for the whole of plugin.env.
const allPluginEnv = PluginEnvPrefix + "*"

// Env holds a request's variables and records which were used, so that a new
// revision matters only to an app that asks for it. It is safe for concurrent use.
type Env struct {
	vars      map[string]string
	expandAll bool

	mu   sync.Mutex
	used map[string]string
}

// NewEnv returns an Env of which nothing has been used.
func NewEnv(vars map[string]string, dialect Dialect) *Env {
	return &Env{vars: vars, expandAll: dialect.ExpandAll, used: map[string]string{}}
}

// Get returns a variable, or "".
func (e *Env) Get(name string) string {
	value := e.vars[name]
	if name == allPluginEnv {
		value = fmt.Sprintf("%q", e.pluginEnv())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.used[name] = value
	return value
}

// PluginEnv returns the entries of plugin.env, and the parameters that are no
// settings, as NAME=VALUE with their prefixes.
func (e *Env) PluginEnv() []string {
	e.Get(allPluginEnv)
	return e.pluginEnv()
}

func (e *Env) pluginEnv() []string {
	var entries []string
	for name, value := range e.vars {
		if strings.HasPrefix(name, PluginEnvPrefix) || strings.HasPrefix(name, ParameterPrefix) {
			entries = append(entries, name+"="+value)
		}
	}
	slices.Sort(entries)
	return entries
}

// Unprefixed returns the same by their own names, with the prefixed ones among the
// sidecar's entries beneath them. A parameter wins over plugin.env.
func (e *Env) Unprefixed(sidecar []string) map[string]string {
	vars := map[string]string{}
	entries := slices.Concat(sidecar, e.PluginEnv())
	for _, prefix := range []string{PluginEnvPrefix, ParameterPrefix} {
		for _, entry := range entries {
			if rest, has := strings.CutPrefix(entry, prefix); has {
				name, value, _ := strings.Cut(rest, "=")
				vars[name] = value
			}
		}
	}
	return vars
}

// Unread returns the names of the entries of plugin.env that have a value which nothing has asked for.
func (e *Env) Unread() (names []string) {
	used := e.Used()
	if _, all := used[allPluginEnv]; all {
		return nil
	}
	for name, value := range e.vars {
		_, read := used[name]
		if plain, inEnv := strings.CutPrefix(name, PluginEnvPrefix); inEnv && !read && value != "" {
			names = append(names, plain)
		}
	}
	slices.Sort(names)
	return names
}

// AppName returns the Application's own name. Argo CD calls one that is outside
// its namespace namespace_name.
func (e *Env) AppName() string {
	before, after, _ := strings.Cut(e.Get(AppName), "_")
	return cmp.Or(after, before)
}

// APIVersions returns the cluster's API versions.
func (e *Env) APIVersions() []string {
	return strings.FieldsFunc(e.Get(KubeAPIVersions), func(r rune) bool { return r == ',' })
}

var reference = regexp.MustCompile(`\$(\w+|\{\w+\})`)

// Expand replaces $NAME and ${NAME} for the build variables, and leaves any
// other dollar sign alone.
func (e *Env) Expand(text string) string {
	if e.expandAll {
		return ExpandAsArgoCD(text, func(name string) string {
			if strings.HasPrefix(name, "ARGOCD_APP_") && slices.Contains(BuildVariables, name) {
				return e.Get(name)
			}
			return ""
		})
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if name := strings.Trim(ref, "${}"); slices.Contains(BuildVariables, name) {
			return e.Get(name)
		}
		return ref
	})
}

// ExpandAsArgoCD replaces every variable, known or not, and $$ by $.
func ExpandAsArgoCD(text string, value func(name string) string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return value(name)
	})
}

// Used returns the variables asked for so far, with their values.
func (e *Env) Used() map[string]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.used)
}

// Agrees reports whether another Env's Used holds for this one too.
func (e *Env) Agrees(used map[string]string) bool {
	for name, value := range used {
		if e.Get(name) != value {
			return false
		}
	}
	return true
}
