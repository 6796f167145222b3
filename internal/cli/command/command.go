// Package command holds the commands that work on one server. Each is written once, as a Command, and the
// shell and the REPL both offer it. A command turns words into a request on a session and returns a
// view.Result. It does not print that: Execute does, in the format that the flags ask for.
package command

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"mcpry/internal/agent"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/session"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
)

// Command is one command, without the server that it works on.
type Command struct {
	Name     string
	Args     string // what follows the server, as usage shows it
	Summary  string
	Help     string
	Examples []string // each as typed after "mcpry"
	MinArgs  int
	MaxArgs  int // or Unlimited
	Traits

	Flags func(*pflag.FlagSet, *Options) // beside --json and --jq
	// Run may return both a result and an error, as for a tool that reports a failure.
	Run      func(ctx context.Context, env *Env, args []string, o Options) (view.Result, error)
	Complete Completer
	Explain  *Command // shows what the first argument names, when --help follows it
}

// Traits are what a front end must know of a command to offer it rightly.
type Traits struct {
	NoJSON     bool // it has no result, so it takes neither --json nor --jq
	Foreground bool // it cannot run as a background job
	Offline    bool // it does not need the connection
	Answered   bool // the server may answer it with a form, so in the REPL it takes --answer
	Prose      bool // its arguments are a sentence, in which a quote is only punctuation
}

// Unlimited is the MaxArgs of a command that takes any number.
const Unlimited = -1

// Env is what a command runs in.
type Env struct {
	*session.Session
	Console *term.Console
	Agent   *agent.Agent // the conversation that ask and chat share
	// InREPL means that standard input is taken, and that the server goes without saying.
	InREPL bool
}

// Options are the flags of one run of a command.
type Options struct {
	term.Format
	Output     string
	Force      bool
	NoValidate bool
	Brief      bool
	Data       bool
	MaxResult  int // in tokens; 0 is no limit
}

// All returns the commands, in the order that help lists them.
func All() []*Command {
	return []*Command{Info, Members, Tools, Resources, Prompts, Call, Read, Prompt, Skills, Raw, Watch}
}

// Execute runs the command, and shows its result.
func (c *Command) Execute(ctx context.Context, env *Env, args []string, o Options) error {
	result, err := c.Run(ctx, env, args, o)
	var showErr error
	show := func() { showErr = env.present(ctx, result, o) }
	switch {
	case ctx.Err() != nil: // what was done before an interruption is still shown
		ctx = context.WithoutCancel(ctx)
		show()
	case !env.Console.Out.IsTerminal(), client.HasProgress(ctx), env.InREPL && !env.Console.IsTyped():
		// A pipe, a background job and a script have nobody to turn the pages.
		show()
	default:
		env.Console.Page(ctx, show)
	}
	return cmp.Or(showErr, err)
}

// Bind defines the command's flags, to be stored in o.
func (c *Command) Bind(flags *pflag.FlagSet, o *Options) {
	if !c.NoJSON {
		BindFormat(flags, &o.Format)
	}
	if c.Flags != nil {
		c.Flags(flags, o)
	}
}

// BindFormat defines --json and --jq.
func BindFormat(flags *pflag.FlagSet, format *term.Format) {
	flags.BoolVar(&format.JSON, "json", false, "print JSON")
	flags.Var(&format.JQ, "jq", "print the JSON through a jq expression")
}

// CheckArgs fails on too few or too many arguments, or a garbled one. prefix is what comes before them where
// the command was typed, such as "mcpry call <server>".
func (c *Command) CheckArgs(prefix string, args []string) error {
	for _, word := range args {
		if text, _, _ := strings.Cut(word, "@="); !utf8.ValidString(text) { // a file's name may be any bytes
			return textfile.NotUTF8("the argument " + fault.Excerpt(word, 60))
		}
	}
	var err *fault.Error
	switch {
	case len(args) < c.MinArgs:
		err = fault.Usage.Errorf("%s needs more arguments", c.Name)
	case len(args) > c.MaxArgs && c.MaxArgs != Unlimited:
		err = fault.Usage.Errorf("%s does not take the argument %q", c.Name, args[c.MaxArgs])
	default:
		return nil
	}
	return err.WithHint("usage: %s %s", prefix, c.Args)
}

// GivenValues returns what a flag was given, with one value for each time that it would be written again.
func GivenValues(flag *pflag.Flag) []string {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.GetSlice()
	} else if flag.Changed {
		return []string{flag.Value.String()}
	}
	return nil
}
