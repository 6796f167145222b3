package repl

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/term"
)

// verb is a command as the REPL offers it.
type verb struct {
	*command.Command
	group      string // its heading in help
	noJSON     bool
	foreground bool // it cannot be run with &
}

const (
	helpName = "help"
	quitName = "quit"
	on, off  = "on", "off"
)

// verbs returns the commands, in the order that help lists them.
func (r *repl) verbs(extra []*command.Command) (all []*verb) {
	for _, c := range command.All() {
		if c != command.Watch {
			all = append(all, &verb{Command: c, group: "Explore and call"})
		}
	}
	for _, c := range extra {
		converses := c.MinArgs == 0 // it reads lines of its own
		all = append(all, &verb{Command: c, group: "Use with a model", foreground: converses, noJSON: converses})
	}
	own := func(group string, commands ...*command.Command) {
		for _, c := range commands {
			all = append(all, &verb{Command: c, group: group, noJSON: true, foreground: true})
		}
	}
	const seeing = "See what happens"
	all = append(all, &verb{Command: r.watchCommand(), group: seeing}, &verb{Command: r.traffic.lastCommand(), group: seeing, foreground: true})
	own(seeing, r.traffic.traceCommand(), r.traffic.stderrCommand(), logLevelCommand())
	own("Background jobs (end a command with &)", r.jobsCommand(), r.awaitCommand(), r.cancelCommand())
	own("Session", r.reloadCommand(), r.saveCommand(), r.helpCommand(), &command.Command{Name: quitName, Summary: "Leave; so do exit and Ctrl-D"})
	return all
}

func (r *repl) verbNamed(name string) *verb { return r.byName[strings.ToLower(name)] }

// offer sets the commands.
func (r *repl) offer(commands []*verb) {
	r.commands, r.byName = commands, map[string]*verb{}
	for _, v := range commands {
		r.byName[v.Name] = v
	}
	r.byName["exit"], r.byName["?"] = r.byName[quitName], r.byName[helpName]
}

func (r *repl) verbNames() (names []string) {
	for _, v := range r.commands {
		names = append(names, v.Name)
	}
	return append(names, "exit")
}

// choice returns the one of choices that a word is, in any letter case.
func choice(word string, choices ...string) (string, error) {
	if lower := strings.ToLower(word); slices.Contains(choices, lower) {
		return lower, nil
	}
	return "", fault.Usage.Errorf("%q is not a choice here", word).WithHint("%s", suggest.Hint(word, choices))
}

func logLevelCommand() *command.Command {
	levels := append([]string{off}, mcp.LogLevels...)
	return &command.Command{
		Name: "log-level", Args: "[level | off]", Summary: "Show the server's log messages from a level up",
		Help:    "The levels are " + strings.Join(mcp.LogLevels, ", ") + ".",
		MaxArgs: 1, Complete: command.CompleteChoice(levels...),
		Run: func(ctx context.Context, s *command.Session, args []string, _ command.Options) error {
			if len(args) > 0 {
				level, err := choice(args[0], levels...)
				if err == nil {
					err = s.SetLogLevel(ctx, strings.TrimPrefix(level, off))
				}
				if err != nil {
					return err
				}
			}
			if level := s.LogLevel(); level != "" {
				s.Console.Err.Printf("log messages are shown from %s up\n", level)
			} else {
				s.Console.Err.Printf("log messages are off\n")
			}
			return nil
		},
	}
}

func (r *repl) saveCommand() *command.Command {
	return &command.Command{
		Name: "save", Args: "<file>", Summary: "Write the calls so far as a test file",
		Help:    "It keeps each call, read, prompt and raw, and expects the success or the error that it had.",
		MinArgs: 1, MaxArgs: 1,
		Flags: func(flags *pflag.FlagSet, o *command.Options) {
			flags.BoolVar(&o.Force, "force", false, "replace the file")
		},
		Run: func(_ context.Context, s *command.Session, args []string, o command.Options) error {
			path := hosts.ExpandHome(args[0])
			steps, err := r.draft.Save(path, s, o.Force)
			if err == nil {
				s.Console.Err.Printf("saved %s; run them with: %s\n", term.Count(steps, "step"), command.Quote([]string{"mcpry", "test", path}))
			}
			return err
		},
	}
}
