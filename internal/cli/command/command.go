// Package command holds the commands that work on a connected server. The
// shell, the REPL and test files all run this code.
package command

import (
	"context"

	"github.com/spf13/pflag"

	"mcpry/internal/fault"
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

	Flags    func(*pflag.FlagSet, *Options) // beside --json and --jq
	Run      func(ctx context.Context, s *Session, args []string, o Options) error
	Complete Completer
	Explain  *Command // shows what the first argument names, when --help follows it
}

// Unlimited is the MaxArgs of a command that takes any number.
const Unlimited = -1

// Options are the flags of one run of a command.
type Options struct {
	term.Format
	Output     string
	Force      bool
	NoValidate bool
}

// All returns the commands, in the order that help lists them.
func All() []*Command {
	return []*Command{Info, Members, Tools, Resources, Prompts, Call, Read, Prompt, Raw, Watch}
}

// Bind defines the command's flags, to be stored in o.
func (c *Command) Bind(flags *pflag.FlagSet, o *Options) {
	BindFormat(flags, &o.Format)
	if c.Flags != nil {
		c.Flags(flags, o)
	}
}

// BindFormat defines --json and --jq.
func BindFormat(flags *pflag.FlagSet, format *term.Format) {
	flags.BoolVar(&format.JSON, "json", false, "print JSON")
	flags.Var(&format.JQ, "jq", "filter that JSON with a jq expression")
}

// CheckArgs fails on too few or too many arguments. prefix is what comes
// before them where the command was typed, such as "mcpry call <server>".
func (c *Command) CheckArgs(prefix string, args []string) error {
	switch {
	case len(args) < c.MinArgs:
		return fault.Usage.Errorf("%s needs more arguments", c.Name).WithHint("usage: %s %s", prefix, c.Args)
	case len(args) > c.MaxArgs && c.MaxArgs != Unlimited:
		return fault.Usage.Errorf("%s does not take the argument %q", c.Name, args[c.MaxArgs]).WithHint("usage: %s %s", prefix, c.Args)
	}
	return nil
}

func outputFlags(flags *pflag.FlagSet, o *Options) {
	flags.StringVarP(&o.Output, "output", "o", "", "save binary content, or else the text, to this `PATH`; - is standard output")
	flags.BoolVar(&o.Force, "force", false, "let -o replace a file")
	flags.BoolVar(&o.NoValidate, "no-validate", false, "send names and arguments unchecked")
}
