package main

import (
	"github.com/spf13/cobra"
)

func newRoot(ui *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Render Kubernetes manifests for Argo CD",
		Long: `slipway turns a directory of a Git repository into Kubernetes manifests, with
configure and make, Jsonnet, Kustomize, Helm or plain files. It runs as Argo CD's
config management plugin, and gives the same result on your own machine.`,
		Example: `  slipway generate testdata/examples/helm
  slipway generate testdata/examples/kustomize/prod -o json`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	ui.addFlags(root.PersistentFlags())
	root.AddCommand(newGenerate(ui), newExplain(ui), newTree(ui), newDiff(ui), newInit(ui), newDiscover(), newParameters(), newServe(ui), newHealth(), newVersion())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  slipway completion bash"
		// Only a command that can run has its arguments checked.
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	return root
}

// failure is an error in doing what was asked. Any other is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// action adapts a command's work to cobra.
func action(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}
