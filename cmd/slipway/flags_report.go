package main

import "github.com/spf13/cobra"

// reportFlags say what diff and verify compare, and how they show the differences.
type reportFlags struct {
	format *choice
	ignore []string
	full   bool
}

func addReportFlags(cmd *cobra.Command, fullUsage string) *reportFlags {
	const formatUsage = "text for the terminal, Markdown for a pull request, JSON for a script, or one web page"
	const ignoreUsage = "leave a `FIELD` out of the comparison, such as labels.helm.sh/chart; repeat it for more"
	r := &reportFlags{format: addOutputFlag(cmd, formatUsage, "text", "markdown", "json", "html")}
	cmd.Flags().StringArrayVar(&r.ignore, "ignore", nil, ignoreUsage)
	cmd.Flags().BoolVar(&r.full, "full", false, fullUsage)
	return r
}
