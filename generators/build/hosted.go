package build

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// hosted runs a plugin's init and generate, as Argo CD's plugin server does.
func hosted(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	in = in.WithDefaultHelm(generators.Helm3)
	return Open(ctx, in, Options{OtherTool: true}, func(ctx context.Context, s *Session) ([]manifest.Object, error) {
		script := strings.Join(slices.Concat(in.Plugin.Init, in.Plugin.Generate), "\n")
		if err := s.CheckScript("the plugin's command", script, s.env); err != nil {
			return nil, err
		}
		if len(in.Plugin.Init) > 0 {
			if _, err := s.Run(ctx, pluginCommand(in, in.Plugin.Init, false)); err != nil {
				return nil, err
			}
		}
		stdout, err := s.Run(ctx, pluginCommand(in, in.Plugin.Generate, true))
		if err != nil {
			return nil, err
		}
		return s.Objects("the output of the plugin "+in.Plugin.Name, stdout)
	})
}

// Output implements generators.Runner.
func (Generator) Output(ctx context.Context, in *generators.Input, argv []string) ([]byte, error) {
	return Open(ctx, in, Options{OtherTool: true}, func(ctx context.Context, s *Session) ([]byte, error) {
		return s.Run(ctx, pluginCommand(in, argv, true))
	})
}

func pluginCommand(in *generators.Input, argv []string, capture bool) Command {
	return Command{Title: strings.Join(argv, " "), Argv: argv, Dir: in.Dir, Capture: capture}
}

// Describe implements generators.Describer.
func (Generator) Describe(in *generators.Input) generators.Description {
	if in.Plugin.Hosted() {
		return generators.Description{Title: "plugin " + in.Plugin.Name}
	}
	return generators.Description{}
}
