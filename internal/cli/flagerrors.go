package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
)

// meantFlags maps a flag that approves a model's calls to the one that does its job where there is no model.
var meantFlags = map[string]string{"allow": "only", "allow-read-only": "read-only"}

// habits are flags that other programs take, each with what to write in its place.
var habits = map[string]string{
	"sse":      "did you mean --transport sse?",
	"http":     "did you mean --transport http? To start a server that listens on HTTP, add --url URL",
	"args":     argumentsHint,
	"params":   argumentsHint,
	"tool-arg": argumentsHint,
	"stdio":    "leave it out: a script or a command is spoken to on stdio",
}

const argumentsHint = `write the arguments after the tool's name, as name=value or as one JSON object: '{"name": 1}'`

// flagError explains a flag that a command does not take, or whose value is wrong.
func flagError(cmd *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fault.Usage.Errorf("--%s: %w", bad.GetFlag().Name, errors.Unwrap(err))
	}
	usage := fault.Usage.Errorf("%w", err).
		WithHint("see %s --help; a server's own flags go in its quoted command, or after --", cmd.CommandPath())
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usage
	}
	name, isShort := unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames() != ""
	if hint := habits[name]; hint != "" && cmd.Flags().Lookup("transport") != nil {
		return usage.WithHint("%s", hint)
	}
	if takers := commandsTaking(cmd.Root(), name, isShort); takers != nil {
		usage = misplacedFlag(cmd, name, isShort, takers)
	} else if nearest := suggest.Nearest(name, flagNames(cmd)); nearest != "" && !isShort {
		usage.Hint = "did you mean --" + nearest + "?"
	}
	if !isShort && strings.Contains(cmd.Use, "[arguments]") {
		usage.Hint = "an argument is written " + name + "=value. Or, " + usage.Hint
	}
	return usage
}

// misplacedFlag explains a flag that only other commands take.
func misplacedFlag(cmd *cobra.Command, name string, isShort bool, takers []string) *fault.Error {
	typed := "--" + name
	if isShort {
		typed = "-" + name
	}
	err := fault.Usage.Errorf("%s does not take %s, so nothing was run", nameOf(cmd), typed)
	const mostNamed = 6
	switch meant := meantFlags[name]; {
	case meant != "" && cmd.Flags().Lookup(meant) != nil:
		return err.WithHint("did you mean --%s? %s approves a model's calls in chat and ask", meant, typed)
	case name == "url" && cmd.Name() == "add":
		return err.WithHint("to save a server that is running, give its URL in place of the command; " +
			"to start a saved command on HTTP, add --url where you use it")
	case len(takers) > mostNamed:
		return err.WithHint("it would have no effect here, so leave it out; see %s --help", cmd.CommandPath())
	}
	return err.WithHint("it is a flag of %s; a server's own flags go in its quoted command, or after --",
		strings.Join(takers, ", "))
}

// nameOf returns a command as it is typed after "mcpry".
func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "mcpry ") }

func commandsTaking(parent *cobra.Command, name string, isShort bool) (names []string) {
	for _, cmd := range parent.Commands() {
		if isShort && cmd.Flags().ShorthandLookup(name[:1]) != nil || !isShort && cmd.Flags().Lookup(name) != nil {
			names = append(names, nameOf(cmd))
		}
		names = append(names, commandsTaking(cmd, name, isShort)...)
	}
	return names
}

func flagNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}
