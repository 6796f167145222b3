package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/servers"
)

// shorthands are the flags that choose what `mcpry <server>` does.
var shorthands = map[string]string{"--members": "members", "--chat": "chat"}

// withSubcommand rewrites `mcpry <server> ...` into the subcommand that it stands for.
func (a *app) withSubcommand(root *cobra.Command, args []string) ([]string, error) {
	at := a.firstWord(args)
	if at == len(args) || strings.HasPrefix(args[at], cobra.ShellCompRequestCmd) {
		return args, nil
	}
	if isSubcommand(root, args[at]) { // flags may come before it, but only it knows them
		return slices.Concat(args[at:at+1], args[:at], args[at+1:]), nil
	}
	first, subcommand := args[at], "repl"
	own, rest := slices.Clone(args[:at]), args[at:]
	var program []string
	if first == "--" || a.flags.server.IsProgram(first) {
		end := slices.IndexFunc(rest, func(word string) bool { return shorthands[word] != "" })
		if end < 0 || first == "--" {
			end = len(rest)
		}
		program, rest = rest[:end], rest[end:]
		if first != "--" {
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
	isBare := first != servers.Demo && !strings.ContainsAny(first, `./\:@ `) &&
		!slices.Contains(a.flags.server.SavedNames(), first)
	if nearest := suggest.Nearest(first, subcommands); isBare && nearest != "" {
		return fault.Usage.Errorf("%q is not a command or a known server, so nothing was run", first).
			WithHint("did you mean %s? Or, to run it as a program: mcpry -- %s [arguments]", nearest, first)
	}
	if !isBare && len(rest) > 0 && isSubcommand(root, rest[0]) {
		line := slices.Insert(slices.Clone(rest), 1, servers.Name{Word: first}.Masked())
		return fault.Usage.Errorf("the command comes before the server").WithHint("mcpry %s", display.Quote(line))
	}
	if isBare {
		_, err := a.flags.server.Resolve(context.Background(), servers.Name{Word: first})
		return err
	}
	return nil
}

// firstWord returns the index of the first word that is no flag and no flag's
// value. It notes --config on the way, which decides what that word means.
func (a *app) firstWord(args []string) int {
	for i, word := range args {
		if name, value, _ := strings.Cut(word, "="); name == "--config" {
			if value == "" && i+1 < len(args) {
				value = args[i+1]
			}
			a.flags.server.Saved.Config = value
		}
	}
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" || word == "-" || !strings.HasPrefix(word, "-") {
			return i
		}
		flag := a.flags.groups.named(strings.TrimPrefix(word, "--"))
		if len(word) == 2 {
			flag = a.flags.groups.shortened(word[1:])
		}
		if flag != nil && flag.NoOptDefVal == "" || word == "--jq" {
			i++
		}
	}
	return len(args)
}

func isSubcommand(root *cobra.Command, word string) bool {
	isNamed := func(cmd *cobra.Command) bool { return cmd.Name() == word || cmd.HasAlias(word) }
	return slices.ContainsFunc(root.Commands(), isNamed)
}
