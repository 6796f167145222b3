package cli

import (
	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
)

func (a *app) logCommand() *cobra.Command {
	var options command.LogOptions
	cmd := &cobra.Command{
		Use:   "log <recording>",
		Short: "Show a recording's requests, each with its reply and duration",
		Long: `Show a recording's requests, each with its reply and duration.

--trace shows the messages whole, and --json prints the recording's own lines.`,
		Example: examples(`call demo echo message=hi --record trace.jsonl`, `log trace.jsonl --method 'tools/*'`),
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Full = a.flags.trace
			return command.Log(cmd.Context(), a.console, args[0], options)
		},
	}
	command.BindFormat(cmd.Flags(), &options.Format)
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on showing what is appended")
	cmd.Flags().StringArrayVar(&options.Methods, "method", nil, "show only methods that match this `GLOB`, and their replies")
	return cmd
}
