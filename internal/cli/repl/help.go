package repl

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/mcp"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
	"mcpry/internal/term/lineedit"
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

// complete finds the candidates for the word that a line ends in.
func (r *REPL) complete(ctx context.Context, line string) (int, []lineedit.Candidate) {
	if isProse(line) && strings.Contains(strings.TrimLeft(line, " "), " ") {
		return 0, nil
	}
	// Another program may have restarted a server at a URL, which leaves no trace on the connection.
	if r.session.Server.Kind == servers.Remote && r.session.Connected() != nil {
		asking, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		_, _ = r.session.Members(asking, mcp.Tools, mcp.Prompts) // if it fails, the older lists serve
	}
	return lineedit.CompleteWord(line, func(words []string, typed string) []command.Candidate {
		return r.candidates(ctx, words, typed)
	})
}

func (r *REPL) candidates(ctx context.Context, words []string, typed string) []command.Candidate {
	if len(words) == 0 {
		return r.completeName(ctx, typed)
	}
	v := r.verbNamed(words[0])
	if v == nil {
		v = r.verbNamed(command.Call.Name)
	} else {
		words = words[1:]
	}
	flags := (&invocation{verb: v}).flags()
	if strings.HasPrefix(typed, "-") {
		return completeFlag(flags, typed)
	}
	if v.Complete == nil || flags.Parse(words) != nil {
		return nil
	}
	return v.Complete(ctx, r.session, flags.Args(), typed)
}

// completeName offers the commands, and the tools that no command hides.
func (r *REPL) completeName(ctx context.Context, typed string) (candidates []command.Candidate) {
	for _, name := range r.verbNames() {
		if strings.HasPrefix(name, strings.ToLower(typed)) {
			candidates = append(candidates, command.Candidate{Value: name, Description: r.verbNamed(name).Summary})
		}
	}
	if r.session.Connected() == nil && len(candidates) > 0 { // a server that cannot start must not hold up "reload"
		return candidates
	}
	tools := command.Call.Complete(ctx, r.session, nil, typed)
	isShadowed := func(c command.Candidate) bool { return r.verbNamed(c.Value) != nil }
	return append(candidates, slices.DeleteFunc(tools, isShadowed)...)
}

func completeFlag(flags *pflag.FlagSet, typed string) (candidates []command.Candidate) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(flag); strings.HasPrefix("--"+flag.Name, typed) {
			candidates = append(candidates, command.Candidate{Value: "--" + flag.Name, Description: usage})
		}
	})
	return candidates
}
