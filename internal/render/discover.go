package render

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/repo"
)

// Discover reports whether the request's plugin takes the app. slipway's own rule
// is that the app has a settings file.
func Discover(ctx context.Context, req Request) (bool, error) {
	w, err := Open(req)
	if err != nil {
		return false, err
	}
	defer w.Close()
	rule := req.Plugin
	switch {
	case rule.FileName+rule.Glob != "":
		// In fileName, unlike glob, ** is no more than *, and braces are text.
		pattern := cmp.Or(strings.NewReplacer("**", "*", "{", `\{`).Replace(rule.FileName), rule.Glob)
		matches, err := w.files.Glob(w.req.Path, "./"+pattern)
		return len(matches) > 0, err
	case len(rule.Find) > 0:
		printed, err := w.output(ctx, rule.Find)
		return strings.TrimSuffix(string(printed), "\n") != "", err
	}
	kind, err := w.files.Kind(repo.Join(w.req.Path, generators.SettingsFile))
	return kind == repo.File, err
}

// output runs one of the plugin's commands.
func (w *Workspace) output(ctx context.Context, argv []string) ([]byte, error) {
	w.operatorsCommand = true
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
