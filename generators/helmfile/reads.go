package helmfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
)

// Helmfile does not say which variables it reads, and a repository may hold the helmfiles of
// many apps. So where any file could read a variable, a trial run shows whether this app does.

// The trial's marks, each followed by a variable's name.
const (
	// callMark names a variable that does not exist, so that a call of requiredEnv fails with it.
	callMark = "SLIPWAY_CALL_"
	// valueMark starts a variable's value, which shows where its name was computed or expanded.
	valueMark = "slipway-value-"
)

var (
	// literalCall matches `env "NAME"` and `"NAME" | env`, and the same for requiredEnv.
	literalCall  = regexp.MustCompile("\\b(?:env|requiredEnv)\\s+[\"`](\\w+)[\"`]|[\"`](\\w+)[\"`]\\s*\\|\\s*(?:env|requiredEnv)\\b")
	computedCall = regexp.MustCompile(`\{\{(?:[^}]*[\s(|])?(?:env|requiredEnv)\s+[($.]|[^"\s]\s*\|\s*(?:env|requiredEnv)\s*[|)}]`)
	expansion    = regexp.MustCompile(`\$\{?(\w+)`)
	markedCall   = regexp.MustCompile(callMark + `(\w+)`)
	markedValue  = regexp.MustCompile(valueMark + `(\w+)`)
)

// firstRead returns one of the names that the app's helmfile reads, or "".
func (p *program) firstRead(ctx context.Context, names, args []string) (name string, err error) {
	marked, couldRead := p.markCalls(names)
	if !couldRead {
		return "", nil
	}
	for file, text := range marked {
		err = errors.Join(err, p.session.WriteFile(file, text))
	}
	if err != nil {
		return "", err
	}
	env := maps.Clone(p.env)
	for _, name := range names {
		env[name] = valueMark + name
	}
	printed, failure := p.render(ctx, "helmfile template, to see which variables it reads", env, args)
	err = p.session.ForgetFailure()
	for file := range marked {
		err = errors.Join(err, p.session.WriteFile(file, p.sources[file]))
	}
	found := markedValue.FindSubmatch(printed)
	if failure != nil {
		message := []byte(failure.Error())
		if found = markedCall.FindSubmatch(message); found == nil {
			found = markedValue.FindSubmatch(message)
		}
	}
	if found == nil {
		return "", err // The real run reports any other failure.
	}
	return string(found[1]), err
}

// markCalls returns the sources that name one of the variables, with each such call made to fail.
func (p *program) markCalls(names []string) (marked map[string][]byte, couldRead bool) {
	marked = map[string][]byte{}
	for file, text := range p.sources {
		changed := literalCall.ReplaceAllFunc(text, func(call []byte) []byte {
			name := string(bytes.Join(literalCall.FindSubmatch(call)[1:], nil))
			if !slices.Contains(names, name) {
				return call
			}
			return []byte(`requiredEnv "` + callMark + name + `"`)
		})
		if !bytes.Equal(changed, text) {
			marked[file] = changed
		}
		isWanted := func(match [][]byte) bool { return slices.Contains(names, string(match[1])) }
		expands := slices.ContainsFunc(expansion.FindAllSubmatch(text, -1), isWanted)
		couldRead = couldRead || expands || computedCall.Match(text)
	}
	return marked, len(names) > 0 && (couldRead || len(marked) > 0)
}

// refuseWithheld returns an error if the helmfile reads a variable that the sidecar has, and it is not granted.
func (p *program) refuseWithheld(ctx context.Context, args []string) error {
	// argo-cd-helmfile takes the prefix off the sidecar's variables too.
	grants := map[string]string{}
	for _, withheld := range p.session.Withheld(p.env) {
		name := strings.TrimPrefix(withheld, generators.PluginEnvPrefix)
		if _, given := p.env[name]; !given && !steersTheTrial.MatchString(name) {
			grants[name] = withheld
		}
	}
	name, err := p.firstRead(ctx, slices.Sorted(maps.Keys(grants)), args)
	if err != nil || name == "" {
		return err
	}
	return p.session.WithheldError(p.dir+": the helmfile", grants[name])
}

// steersTheTrial matches the variables that helmfile, its tools or Go would act on, if they had a mark for a value.
var steersTheTrial = regexp.MustCompile(`^(SLIPWAY_|HELM_|HELMFILE_|XDG_|LD_|SSL_CERT_|GO(GC|DEBUG|MAXPROCS|MEMLIMIT|RACE)$)|(?i:_proxy$)`)

// otherPlugins matches the variables that other Helmfile plugins take from an Application.
var otherPlugins = regexp.MustCompile(`^(HELMFILE_\w+|ENV_NAME|ADDITIONAL_VALUES|HELM_ARGS|HELM_VALUES)$`)

// actedOn holds those of them that helmfile or argo-cd-helmfile acts on, without the prefix HELMFILE_.
var actedOn = strings.Fields(`GLOBAL_OPTIONS TEMPLATE_OPTIONS HELMFILE HELMFILE_STRATEGY INIT_SCRIPT_FILE ENV_FILE
	CACHE_CLEANUP REPO_CACHE_TIMEOUT USE_CONTEXT_NAMESPACE DISCOVERY_RESPONSE HELM3
	AWS_SDK_LOG_LEVEL CACHE_HOME DEBUG DISABLE_HOOKS DISABLE_INSECURE_FEATURES DISABLE_INSECURE_TEMPLATE_FUNCTIONS
	DISABLE_RUNNER_UNIQUE_ID ENVIRONMENT EXPERIMENTAL FILE_PATH GO_YAML_V3 HELM4 INTERACTIVE KUBE_CONTEXT LOG_LEVEL
	NAMESPACE NO_COLOR QUIET RENDER_YAML REPO_RETRIES TEMPDIR UPGRADE_NOTICE_DISABLED USE_HELM_STATUS_TO_CHECK_RELEASE_EXISTENCE
	VALS_FAIL_ON_MISSING_KEY_IN_MAP`)

// refuseUnread keeps an app that was written for another Helmfile plugin from being rendered
// with all its releases, in the default environment. Own holds the Application's variables.
func (r *run) refuseUnread(ctx context.Context, p *program, own map[string]string, args []string) error {
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if own[name] == "" || !otherPlugins.MatchString(name) || slices.Contains(actedOn, strings.TrimPrefix(name, "HELMFILE_")) {
			continue
		}
		if r.scriptsExpand(name) {
			continue
		}
		read, err := p.firstRead(ctx, []string{name, generators.PluginEnvPrefix + name}, args)
		if err != nil {
			return err
		}
		if read == "" {
			return fmt.Errorf("plugin.env: %s is another plugin's, and nothing here reads it; set %s", name, replacement(name))
		}
	}
	return nil
}

// scriptsExpand reports whether a variable is expanded by the plugin's own variables, by the
// scripts that they name, or by a script of the app's that a hook could run.
func (r *run) scriptsExpand(name string) bool {
	expands := regexp.MustCompile(`\$\{?(` + generators.PluginEnvPrefix + `)?` + name + `\b`)
	files := r.session.Files()
	ofApp, _ := files.Glob(r.in.Dir, "**/*.sh") // A script that cannot be read expands nothing.
	return slices.ContainsFunc(r.scripts, expands.MatchString) || slices.ContainsFunc(ofApp, func(script repo.Match) bool {
		text, _ := files.ReadFile(script.Name)
		return expands.Match(text)
	})
}

func replacement(name string) string {
	switch {
	case strings.Contains(name, "ENV"):
		return "helmfile.environment"
	case strings.Contains(name, "LABEL") || strings.Contains(name, "SELECTOR"):
		return "helmfile.selectors"
	}
	return "a helmfile setting, or HELMFILE_GLOBAL_OPTIONS or HELMFILE_TEMPLATE_OPTIONS"
}
