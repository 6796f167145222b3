package repl

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/chat"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
)

// verb is a command as the REPL offers it.
type verb struct {
	*command.Command
	group     string // its heading in help
	hasWarned bool   // that it hides a tool
}

const (
	helpName = "help"
	quitName = "quit"
	on, off  = "on", "off"
)

// ofTheREPL are the traits of a command that only steers the REPL.
var ofTheREPL = command.Traits{NoJSON: true, Foreground: true, Offline: true}

// verbs returns the commands, in the order that help lists them.
func (r *REPL) verbs() (all []*verb) {
	group := func(title string, commands ...*command.Command) {
		for _, c := range commands {
			all = append(all, &verb{Command: c, group: title})
		}
	}
	isWatch := func(c *command.Command) bool { return c == command.Watch }
	group("Explore and call", slices.DeleteFunc(command.All(), isWatch)...)
	diff := command.Diff(r.watcher, new(command.Reports))
	diff.Help = "It compares the server with saved lists, or else with how it was at the start.\n\n" + diff.Help
	test := r.alone(command.Test(r.options.Models))
	group("Check your server", r.alone(command.Check()), onFiles(test), onFiles(diff))
	group("Use with a model", chat.Commands()...)
	group("See what happens",
		r.watchCommand(), r.traffic.lastCommand(), r.traceCommand(), r.traffic.stderrCommand(), logLevelCommand())
	group("Background jobs (end a command with &)", r.jobsCommand(), r.awaitCommand(), r.cancelCommand())
	group("Session", r.reloadCommand(), onFiles(r.saveCommand()), r.helpCommand(),
		&command.Command{Name: quitName, Summary: "Leave; so do exit and Ctrl-D", Traits: ofTheREPL})
	return all
}

// onFiles does for a command whose arguments are paths what a shell would: it completes them, and expands ~.
func onFiles(c *command.Command) *command.Command {
	c.Complete = func(_ context.Context, _ *session.Session, _ []string, typed string) []command.Candidate {
		folder, _ := filepath.Split(typed)
		entries, _ := os.ReadDir(cmp.Or(hosts.ExpandHome(folder), ".")) // a wrong folder has nothing to offer
		var paths []string
		for _, entry := range entries {
			if entry.IsDir() {
				paths = append(paths, folder+entry.Name()+"/")
			} else {
				paths = append(paths, folder+entry.Name())
			}
		}
		return command.Choices(typed, paths...)
	}
	run := c.Run
	c.Run = func(ctx context.Context, env *command.Env, paths []string, o command.Options) (view.Result, error) {
		for i, path := range paths {
			paths[i] = hosts.ExpandHome(path)
		}
		return run(ctx, env, paths, o)
	}
	return c
}

func (r *REPL) verbNamed(name string) *verb {
	aliases := map[string]string{"exit": quitName, "?": helpName}
	name = cmp.Or(aliases[strings.ToLower(name)], strings.ToLower(name))
	if i := slices.IndexFunc(r.commands, func(v *verb) bool { return v.Name == name }); i >= 0 {
		return r.commands[i]
	}
	return nil
}

func (r *REPL) verbNames() (names []string) {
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

// alone stops the server ahead of a command that starts its own copy, since two may fight over a port or a lock.
func (r *REPL) alone(c *command.Command) *command.Command {
	run := c.Run
	c.Run = func(ctx context.Context, env *command.Env, args []string, o command.Options) (view.Result, error) {
		if server := env.Server; server.Command != nil && server.Kind != servers.Kept && env.Connected() != nil {
			r.console.Warnf("stopping %s for the %s; the next command starts it again", server.Label, c.Name)
			r.stop()
		}
		return run(ctx, env, args, o)
	}
	return c
}

func logLevelCommand() *command.Command {
	levels := append([]string{off}, mcp.LogLevels...)
	return &command.Command{
		Name: "log-level", Args: "[level | off]", Summary: "Show the server's log messages from a level up",
		Help:    "The levels are " + strings.Join(mcp.LogLevels, ", ") + ".",
		MaxArgs: 1, Complete: command.CompleteChoice(levels...),
		Traits: ofTheREPL,
		Run: func(ctx context.Context, env *command.Env, args []string, _ command.Options) (view.Result, error) {
			if len(args) > 0 {
				level, err := choice(args[0], levels...)
				if err == nil {
					err = env.SetLogLevel(ctx, strings.TrimPrefix(level, off))
				}
				if err != nil {
					return nil, err
				}
			}
			if level := env.LogLevel(); level != "" {
				env.Console.Err.Printf("log messages are shown from %s up\n", level)
			} else {
				env.Console.Err.Printf("log messages are off\n")
			}
			return nil, nil
		},
	}
}

func (r *REPL) saveCommand() *command.Command {
	return &command.Command{
		Name: "save", Args: "<file>", Summary: "Write the calls so far as a test file",
		Help:    "It keeps each call, read, prompt and raw, and expects the success or the error that it had.",
		MinArgs: 1, MaxArgs: 1,
		Flags: func(flags *pflag.FlagSet, o *command.Options) {
			flags.BoolVar(&o.Force, "force", false, "replace the file")
		},
		Traits: ofTheREPL,
		Run: func(_ context.Context, env *command.Env, args []string, o command.Options) (view.Result, error) {
			path := args[0]
			steps, err := r.draft.Save(path, env.Session, o.Force)
			if err == nil {
				line := display.Quote([]string{"mcpry", "test", path})
				env.Console.Err.Printf("saved %s; run them with: %s\n", display.Count(steps, "step"), line)
			}
			return nil, err
		},
	}
}
