package render

import (
	"context"
	"errors"
	"os/exec"
	"path"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/repo"
)

// Discover reports whether the request's plugin takes the app. slipway's own rule
// is that the app has a settings file.
func Discover(ctx context.Context, req Request) (bool, error) {
	w, err := open(req)
	if err != nil {
		return false, err
	}
	defer w.close()
	rule := req.App.Plugin
	switch {
	case rule.FileName != "":
		return matchesFileName(w.files, w.req.App.Path, strings.Split(path.Clean("./"+rule.FileName), "/"))
	case rule.Glob != "":
		return matchesGlob(w.files, w.req.App.Path, path.Clean("./"+rule.Glob))
	case len(rule.Find) > 0:
		printed, err := w.output(ctx, rule.Find)
		return strings.TrimSuffix(string(printed), "\n") != "", err
	}
	kind, err := w.files.Kind(repo.Join(w.req.App.Path, generators.SettingsFile))
	return kind == repo.File, err
}

// DiscoveryHint ends the error for an app that a rule did not take, if the rule may have looked for a missing argocd-vault-plugin.
func DiscoveryHint(req Request) string {
	if req.App.Placeholders || !strings.Contains(strings.Join(req.App.Plugin.Find, " "), avp.Program) {
		return ""
	}
	if _, err := exec.LookPath(avp.Program); err == nil {
		return ""
	}
	return "; the rule may need argocd-vault-plugin, which is not installed; a dry run with --secrets placeholder does without it"
}

// output runs one of the plugin's commands.
func (w *workspace) output(ctx context.Context, argv []string) ([]byte, error) {
	w.trustedCommand = !w.req.App.Plugin.FromBranch
	in, err := w.input()
	if err != nil {
		return nil, err
	}
	for _, spec := range all.Generators {
		if runner, ok := spec.New().(generators.Runner); ok {
			return runner.Output(ctx, in, argv)
		}
	}
	return nil, errors.ErrUnsupported
}
