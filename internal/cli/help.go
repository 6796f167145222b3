package cli

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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

// The topics of `mcpry help` that are not commands.
const (
	flagsTopicName  = "flags"
	agentsTopicName = "agents"
)

// agentsSkill is a SKILL.md that teaches mcpry to a coding agent.
//
//go:embed agents.md
var agentsSkill string

func helpTopics() []*cobra.Command {
	return []*cobra.Command{
		{Use: flagsTopicName, Short: "The help of each command says which of these flags it takes."},
		{Use: agentsTopicName, Short: "A SKILL.md for coding agents", Long: agentsSkill},
	}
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
		switch cmd.Name() {
		case agentsTopicName:
			return
		case flagsTopicName:
			for _, s := range a.flags.groups.sections() {
				flags := &pflag.FlagSet{}
				for _, group := range s.groups {
					flags.AddFlagSet(group)
				}
				section(s.title, flags.FlagUsagesWrapped(out.Width()))
			}
			return
		}
		if cmd.HasParent() {
			section("Usage", "  "+usageLine(cmd))
		} else {
			section("Usage", "  mcpry <server> [--members | --chat]    the REPL; or the overview; or chat\n"+
				"  mcpry <command> <server> ...")
		}
		for _, group := range append(slices.Clone(cmd.Groups()), &cobra.Group{Title: "Commands"}) {
			section(group.Title, commandList(out, cmd, group.ID))
		}
		section("Examples", cmd.Example)
		section("Flags", a.ownFlags(cmd).FlagUsagesWrapped(out.Width()))
		if shared := a.sharedFlagsOf(cmd); shared != nil {
			out.Printf("\n")
			out.Paragraph("", term.Plain, "It also takes "+strings.Join(shared, ", ")+": see `mcpry help flags`.")
		} else if !cmd.HasParent() {
			out.Printf("\nFor -v, --trace, -e, -H, --only, --timeout and more, see `mcpry help flags`.\n")
			out.Printf("Coding agents start with `mcpry help agents`.\n")
		}
	})
}

func (a *app) ownFlags(cmd *cobra.Command) *pflag.FlagSet {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if a.flags.groups.named(flag.Name) != flag {
			own.AddFlag(flag)
		}
	})
	return own
}

// sharedFlagsOf names the sections of `mcpry help flags` that a command takes whole, and its other shared flags.
func (a *app) sharedFlagsOf(cmd *cobra.Command) (names []string) {
	var titles []string
	for _, section := range a.flags.groups.sections() {
		var taken []string
		isWhole := true
		for _, group := range section.groups {
			group.VisitAll(func(flag *pflag.Flag) {
				if cmd.Flags().Lookup(flag.Name) == flag {
					taken = append(taken, "--"+flag.Name)
				} else {
					isWhole = false
				}
			})
		}
		if isWhole {
			titles = append(titles, strings.ToLower(section.title))
		} else {
			names = append(names, taken...)
		}
	}
	if titles != nil {
		names = append(names, "the flags for "+strings.Join(titles, ", "))
	}
	return names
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
