package repl

import (
	"context"
	"strings"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

func (r *REPL) helpCommand() *command.Command {
	return &command.Command{
		Name: helpName, Args: "[command or tool]", Summary: "List the commands, or explain one", MaxArgs: 1,
		Complete: func(ctx context.Context, _ *session.Session, args []string, typed string) []command.Candidate {
			if len(args) > 0 {
				return nil
			}
			return r.completeName(ctx, typed)
		},
		Traits: ofTheREPL,
		Run: func(ctx context.Context, env *command.Env, args []string, o command.Options) (view.Result, error) {
			if len(args) == 0 {
				r.console.Out.Batch(r.listCommands)
			} else if v := r.verbNamed(args[0]); v != nil {
				r.describe(v)
			} else if err := r.findTool(ctx, args[0]); err != nil {
				return nil, err
			} else {
				return command.Tools.Run(ctx, env, args, o)
			}
			return nil, nil
		},
	}
}

func (v *verb) usage() string { return strings.TrimSpace(v.Name + " " + v.Args) }

func (r *REPL) listCommands(out *term.Stream) {
	const usageWidth = 26
	group := ""
	for _, v := range r.commands {
		if v.group != group {
			group = v.group
			out.Printf("%s\n", term.Bold.Of(group+":"))
		}
		// The rest of a long usage is left to the command's own help.
		usage := v.usage()
		if len(usage) > usageWidth {
			usage, _, _ = strings.Cut(usage, " [")
		}
		out.Entry(term.Plain.Of(usage), usageWidth+len("   "), v.Summary)
	}
	out.Paragraph("", term.Plain, `
Arguments are name=value or JSON, and a tool's name alone calls it. On the demo:
  call add_numbers {"a": 5, "b": 3}
  add_numbers a=5 b=3 --jq .content`)
}

func (r *REPL) describe(v *verb) {
	r.console.Out.Batch(func(out *term.Stream) {
		out.Printf("%s\n", term.Bold.Of(v.usage()))
		out.Paragraph("", term.Plain, v.Summary+".")
		if v.Help != "" {
			out.Paragraph("", term.Plain, "\n"+v.Help)
		}
		if len(v.Examples) > 0 {
			out.Printf("\n%s\n", term.Bold.Of("Examples, on the demo server:"))
		}
		for _, example := range v.Examples {
			if !strings.Contains(example, "--protocol") { // that one is for starting mcpry
				out.Printf("  %s\n", strings.Replace(example, " "+servers.Demo, "", 1))
			}
		}
		if flags := (&invocation{verb: v}).flags(); flags.HasFlags() {
			out.Printf("\n%s\n", term.Bold.Of("Flags:"))
			out.Lines(flags.FlagUsagesWrapped(out.Width()))
		}
	})
}
