package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/fault"
	"mcpry/internal/term"
)

// examples formats command lines, each as typed after "mcpry".
func examples(lines ...string) string { return "  mcpry " + strings.Join(lines, "\n  mcpry ") }

// exactly is a check of the number of arguments that fails as a usage error.
func exactly(n int) cobra.PositionalArgs { return between(n, n) }

func between(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return usageError(cmd, "wrong number of arguments")
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, problem string) error {
	return fault.Usage.Errorf("%s", problem).WithHint("usage: %s", usageLine(cmd))
}

func usageLine(cmd *cobra.Command) string { return strings.TrimSuffix(cmd.UseLine(), " [flags]") }

const flagsTopicName = "flags"

func (a *app) flagsTopic() *cobra.Command {
	return &cobra.Command{Use: flagsTopicName, Short: "These flags work with every command."}
}

func (a *app) showHelp(cmd *cobra.Command, _ []string) {
	a.console.Out.Batch(func(out *term.Stream) {
		section := func(title, body string) {
			if strings.TrimSpace(body) != "" {
				out.Printf("\n%s\n", term.Bold.Of(title+":"))
				out.Lines(body)
			}
		}
		out.Lines(cmp.Or(cmd.Long, cmd.Short))
		if cmd.Name() == flagsTopicName {
			for _, s := range a.flags.sections {
				section(s.title, s.flags.FlagUsagesWrapped(out.Width()))
			}
			return
		}
		if cmd.HasParent() {
			section("Usage", "  "+usageLine(cmd))
		} else {
			section("Usage", "  mcpry <server> [--members | --chat]    the REPL; or the overview; or chat\n  mcpry <command> <server> ...")
		}
		for _, group := range append(slices.Clone(cmd.Groups()), &cobra.Group{Title: "Commands"}) {
			section(group.Title, commandList(out, cmd, group.ID))
		}
		section("Examples", cmd.Example)
		section("Flags", cmd.LocalNonPersistentFlags().FlagUsagesWrapped(out.Width()))
		out.Printf("\nEvery command also takes -v, --trace, -e, -H, --timeout and more: see `mcpry help flags`.\n")
	})
}

func commandList(out *term.Stream, parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == group && cmd.IsAvailableCommand() {
			list.WriteString(out.Sprintf("  %-11s %s\n", cmd.Name(), cmd.Short))
		}
	}
	return list.String()
}
