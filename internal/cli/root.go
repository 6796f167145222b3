package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/servers"
	"mcpry/internal/sys/version"
)

func (a *app) run(ctx context.Context, args []string) error {
	root := a.rootCommand()
	args, err := a.withSubcommand(root, args)
	if err != nil {
		return err
	}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeChoices(root)
	}
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	return cmp.Or(err, a.helpErr)
}

// Commands returns the tree of commands, for writing the manual from.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = ""
	root := &cobra.Command{
		Use:   "mcpry",
		Short: "Explore, call, test and debug any MCP server",
		Long: `mcpry is a terminal client for the Model Context Protocol.

A <server> is any of:
  demo                       the built-in server
  server.py, ./server        a script or a program
  https://host/mcp           a URL
  "npx -y some-server"       a command in quotes, or at the end of the line after --
  github, cursor:github      a name that mcpry or another host has saved
  @name                      a server kept running by mcpry up
  trace.jsonl, api.json      a recording, or saved members --json output`,
		Example:           examples(`demo`, `demo --members`, `call demo add_numbers a=5 b=3`, `check demo`),
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		ValidArgsFunction: a.completeAfterServer(nil),
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.startRecording(cmd) },
	}
	a.flags.bind(root.PersistentFlags())
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(a.showHelp)
	root.Flags().Bool("version", false, "print the version")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	var explore []*cobra.Command
	for _, c := range command.All() {
		explore = append(explore, a.serverCommand(c))
	}
	group("Explore and call", append(explore, a.replCommand())...)
	group("Use with a model", a.chatCommands()...)
	group("Find faults", slices.Concat(a.checkCommands(), a.testCommands(), a.diffCommands(), a.benchCommands())...)
	group("Manage servers", slices.Concat(a.serveCommands(), a.serversCommands(), a.loginCommands())...)
	root.AddCommand(a.completionCommand(), a.versionCommand(), a.flagsTopic())
	root.InitDefaultHelpCmd()
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Example: examples("version"), Args: exactly(0),
		Run: func(*cobra.Command, []string) { a.console.Out.Printf("mcpry %s\n", version.String()) }}
}

// shorthands are the flags that choose what `mcpry <server>` does.
var shorthands = map[string]string{"--members": "members", "--chat": "chat"}

// withSubcommand rewrites `mcpry <server> ...` into the subcommand that it stands for.
func (a *app) withSubcommand(root *cobra.Command, args []string) ([]string, error) {
	at := a.firstWord(root, args)
	if at == len(args) || strings.HasPrefix(args[at], cobra.ShellCompRequestCmd) || isSubcommand(root, args[at]) {
		return args, nil
	}
	first, subcommand := args[at], "repl"
	own, rest := slices.Clone(args[:at]), args[at:]
	var program []string
	if first == "--" || a.flags.target.IsProgram(first) {
		end := slices.IndexFunc(rest, func(word string) bool { return shorthands[word] != "" })
		if end < 0 || first == "--" {
			end = len(rest)
		}
		if program, rest = rest[:end], rest[end:]; first != "--" {
			program = append([]string{"--"}, program...)
		}
		if len(program) == 2 && first != "--" { // a lone word keeps the checks on one
			program, rest = nil, args[at:]
		}
	} else if err := a.checkServerLine(root, first, rest[1:]); err != nil {
		return nil, err
	}
	own = slices.DeleteFunc(append(own, rest...), func(word string) bool {
		if shorthands[word] != "" {
			subcommand = shorthands[word]
		}
		return shorthands[word] != ""
	})
	return slices.Concat([]string{subcommand}, own, program), nil
}

// checkServerLine recognises a misspelt subcommand, and one that is put after the server.
func (a *app) checkServerLine(root *cobra.Command, first string, rest []string) error {
	var subcommands []string
	for _, cmd := range root.Commands() {
		subcommands = append(subcommands, cmd.Name())
	}
	isBare := first != servers.Demo && !strings.ContainsAny(first, `./\:@ `) && !slices.Contains(a.flags.target.SavedNames(), first)
	if nearest := suggest.Nearest(first, subcommands); isBare && nearest != "" {
		return fault.Usage.Errorf("%q is not a command or a known server, so nothing was run", first).
			WithHint("did you mean %s? Or, to run it as a program: mcpry -- %s [arguments]", nearest, first)
	}
	if !isBare && len(rest) > 0 && isSubcommand(root, rest[0]) {
		return fault.Usage.Errorf("the command comes before the server").
			WithHint("mcpry %s", command.Quote(slices.Concat(rest[:1], []string{servers.Name{Word: first}.Masked()}, rest[1:])))
	}
	if isBare {
		_, err := a.flags.target.Resolve(context.Background(), servers.Name{Word: first})
		return err
	}
	return nil
}

// firstWord returns the index of the first word that is no flag and no flag's
// value. It notes --config on the way, which decides what that word means.
func (a *app) firstWord(root *cobra.Command, args []string) int {
	flags := root.PersistentFlags()
	for i, word := range args {
		if name, value, _ := strings.Cut(word, "="); name == "--config" && flags.Lookup("config") != nil {
			if value == "" && i+1 < len(args) {
				value = args[i+1]
			}
			_ = flags.Set("config", value) // a bad value is reported when all flags are parsed
		}
	}
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" || word == "-" || !strings.HasPrefix(word, "-") {
			return i
		}
		flag := flags.Lookup(strings.TrimPrefix(word, "--"))
		if len(word) == 2 {
			flag = flags.ShorthandLookup(word[1:])
		}
		if flag != nil && flag.NoOptDefVal == "" || word == "--jq" {
			i++
		}
	}
	return len(args)
}

func isSubcommand(root *cobra.Command, word string) bool {
	return slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == word || cmd.HasAlias(word) })
}
