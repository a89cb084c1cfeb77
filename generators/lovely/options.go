package lovely

import (
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
)

const prefix = "LOVELY_"

// options holds the LOVELY_* variables, without that prefix.
type options map[string]string

var known = strings.Fields(`PLUGINS PLUGINS_YAML PREPROCESSORS PREPROCESSORS_YAML DETECTION_REGEX ENV_PROPAGATION ALLOW_GITCHECKOUT
	HELM_PATH HELM_MERGE HELM_PATCH HELM_TEMPLATE_PARAMS HELM_REPO_ADD_PARAMS HELM_CRDS HELM_NAME HELM_NAMESPACE HELM_VALUES
	KUSTOMIZE_PATH KUSTOMIZE_PARAMS KUSTOMIZE_MERGE KUSTOMIZE_PATCH
	HELMFILE_PATH HELMFILE_CRDS HELMFILE_MERGE HELMFILE_PATCH HELMFILE_TEMPLATE_PARAMS`)

// readOptions takes PARAM_LOVELY_* over ARGOCD_ENV_LOVELY_*, and that over LOVELY_*.
// Under each name, the app's value wins over the sidecar's.
func readOptions(in *generators.Input) (options, error) {
	vars, o := map[string]string{}, options{}
	for _, entry := range in.Plugin.Env {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	maps.Copy(vars, in.Env.Unprefixed(in.Plugin.Env))
	for name, value := range vars {
		if short, ok := strings.CutPrefix(name, prefix); ok && slices.Contains(known, short) {
			o[short] = value
		} else if ok && short != "VERSION" {
			in.Warnf("%s is no setting of lovely's, and has no effect", name)
		}
	}
	for _, tool := range []string{"helm", "kustomize", "helmfile"} {
		if name := strings.ToUpper(tool) + "_PATH"; o[name] != "" && path.Base(o[name]) != tool {
			return nil, fmt.Errorf("%s%s is not supported, as slipway runs its own helm and kustomize, and the helmfile on PATH; remove it", prefix, name)
		}
	}
	// No flag that the fetcher could do without changes a chart, but a login must be the operator's.
	params, err := o.list("HELM_REPO_ADD_PARAMS", " ")
	if err == nil {
		err = parseFlags("HELM_REPO_ADD_PARAMS", new(helm.Command).Flags(), params)
	}
	return o, err
}

func parseFlags(name string, flags *pflag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%s%s: slipway cannot honour it: %w", prefix, name, err)
	}
	return nil
}

// flag takes a value that is no boolean for the default.
func (o options) flag(name string, unset bool) bool {
	value, err := strconv.ParseBool(o[name])
	return value || err != nil && unset
}

const quoted = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`

var quotedText = regexp.MustCompile(`(?s)` + quoted)

// list splits a value at a separator that is not within quotes. The quotes stay.
func (o options) list(name, separator string) (items []string, err error) {
	if o[name] == "" {
		return nil, nil
	}
	if strings.ContainsAny(quotedText.ReplaceAllString(o[name], ""), `"'`) {
		return nil, fmt.Errorf("%s%s: a quote is not closed", prefix, name)
	}
	for _, item := range regexp.MustCompile(`(?s)(?:`+quoted+`|[^`+separator+`])+`).FindAllString(o[name], -1) {
		if strings.TrimSpace(item) != "" {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items, nil
}

// commands returns the PLUGINS or PREPROCESSORS of a sub-application, by its path from the app.
func (o options) commands(name, dir string) ([]string, error) {
	var byDir map[string][]string
	if err := yaml.Unmarshal([]byte(o[name+"_YAML"]), &byDir); err != nil {
		return nil, fmt.Errorf("%s%s_YAML: must be a map from directories to lists of commands", prefix, name)
	}
	if own, listed := byDir[dir]; listed {
		return own, nil
	}
	return o.list(name, ",")
}
