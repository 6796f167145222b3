package repl

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
	"mcpry/internal/sys/lazy"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term/lineedit"
)

// invocation is a command with its arguments and flags.
type invocation struct {
	*verb
	args    []string
	options command.Options
	answers []string
}

// execute runs one statement, or starts it in the background.
func (r *REPL) execute(ctx context.Context, statement string) error {
	if !utf8.ValidString(statement) {
		return textfile.NotUTF8("the line")
	}
	words, background, err := splitWords(statement)
	if err != nil {
		return err
	}
	v := r.verbNamed(words[0])
	if v != nil && v.Name == quitName { // even while a restart hangs
		return errQuit
	}
	return r.inTurn(ctx, func(ctx context.Context) error {
		defer r.resumeWatching(ctx)
		if v == nil || r.meansTool(ctx, v, words) {
			if err := r.findTool(ctx, words[0]); err != nil {
				return err
			}
			v = r.verbNamed(command.Call.Name)
			words = slices.Insert(words, 0, command.Call.Name)
		}
		call, err := v.parse(words[1:])
		switch {
		case errors.Is(err, pflag.ErrHelp) && v.Explain != nil && !strings.HasPrefix(words[1], "-"):
			return v.Explain.Execute(ctx, r.env, words[1:2], command.Options{})
		case errors.Is(err, pflag.ErrHelp):
			r.describe(v)
			return nil
		case err != nil:
			return err
		case background && v.Foreground:
			return fault.Usage.Errorf("%s cannot run in the background", v.Name).WithHint("leave out the &")
		}
		if err := r.watchAhead(ctx, v); err != nil {
			return err
		}
		if background && v.Name != command.Watch.Name {
			r.startJob(statement, call)
			return nil
		}
		return r.runAndNote(ctx, call)
	})
}

// splitWords splits a statement, and takes off the & that ends one for the background.
func splitWords(statement string) (words []string, background bool, err error) {
	statement = strings.TrimSpace(statement)
	if isProse(statement) {
		statement, background = strings.CutSuffix(statement, " &")
		name, rest := firstWord(statement)
		return append([]string{name}, proseWords(rest)...), background, nil
	}
	placed, err := lineedit.Words(statement)
	if err != nil || len(placed) == 0 {
		return []string{helpName}, false, err
	}
	if last := len(placed) - 1; last > 0 && statement[placed[last].Start:] == "&" {
		return lineedit.Texts(placed[:last]), true, nil
	}
	return lineedit.Texts(placed), false, nil
}

// meansTool reports whether a line is for a tool that is named like a command. It is if it goes on with name=value
// or JSON, which no command takes first.
func (r *REPL) meansTool(ctx context.Context, v *verb, words []string) bool {
	if len(words) > 1 && looksLikeArguments().MatchString(words[1]) {
		return r.findTool(ctx, words[0]) == nil
	}
	_, offered := r.watcher.Offered()
	if !v.hasWarned && slices.Contains(mcp.IDs(offered.Of(mcp.Tools).Items), words[0]) {
		v.hasWarned = true
		r.console.Warnf("this runs the command %s; for the tool of that name, type: call %s", v.Name, words[0])
	}
	return false
}

var looksLikeArguments = lazy.Regexp(`^(\{|\w[\w.-]*[:@]?=)`)

// findTool checks that a word which is no command is a tool's name.
func (r *REPL) findTool(ctx context.Context, name string) error {
	c, err := r.session.Client(ctx)
	if err != nil {
		return err
	}
	names := r.verbNames()
	_, err = c.Find(ctx, mcp.Tools, name)
	switch {
	case errors.Is(err, client.ErrNotFound):
		tools, _ := c.Known(ctx, mcp.Tools)
		names = append(names, mcp.IDs(tools)...)
	case !errors.Is(err, client.ErrUnsupported):
		return err
	}
	unknown := fault.Usage.Errorf("unknown command %q", fault.Excerpt(name, 60))
	switch {
	case name == "mcpry":
		return unknown.WithHint("leave out mcpry and the server here, as in: call TOOL name=value")
	case slices.Contains(r.options.ShellCommands, name):
		return unknown.WithHint("it runs from the shell: see mcpry %s --help", name)
	}
	if nearest := suggest.Nearest(name, names); nearest != "" {
		return unknown.WithHint("did you mean %s?", nearest)
	}
	return unknown.WithHint("help lists the commands, and tools the server's tools")
}

// flags returns a command's flags, which are stored in call.
func (call *invocation) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet(call.Name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	call.Bind(flags, &call.options)
	if call.Answered {
		flags.StringArrayVar(&call.answers, "answer", nil, "fill in the server's form with `name=value`")
	}
	return flags
}

func (v *verb) parse(words []string) (*invocation, error) {
	call := &invocation{verb: v}
	flags := call.flags()
	err := flags.Parse(words)
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return nil, fault.Usage.Errorf("--%s: %w", bad.GetFlag().Name, errors.Unwrap(bad))
	} else if err != nil {
		return nil, fault.Usage.Errorf("%w", err).
			WithHint("see help %s; flags such as -v and --timeout go on the line that starts mcpry", v.Name)
	}
	call.args = flags.Args()
	call.options.Output = hosts.ExpandHome(call.options.Output)
	return call, v.CheckArgs(v.Name, call.args)
}

func (call *invocation) run(ctx context.Context, env *command.Env) error {
	ctx = session.WithPresets(ctx, session.Presets{Form: session.FormWords(call.answers)})
	return call.Execute(ctx, env, call.args, call.options)
}
