package command

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Call calls a tool.
var Call = &Command{
	Name:    string(session.VerbCall),
	Args:    "<tool> [arguments]",
	Summary: "Call a tool",
	Help: `Arguments are typed by the tool's schema, and checked before anything is sent:
  city=London n=5     text, numbers and booleans
  tags=a tags=b       an array
  filter.top=5        a field of an object
  lines.0.label=x     a field of an array's first item
  x:='{"any":1}'      exactly this JSON
  body@=notes.md      a file's text
  '{"a":5,"b":3}'     the whole object; - reads it from standard input
--help after a tool's name shows its parameters.`,
	Examples: []string{
		`call demo add_numbers a=5 b=3`,
		`call demo echo '{"message":"hi"}'`,
		`call demo get_current_weather city=London --data --jq .temperature`,
	},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Traits:   Traits{Answered: true},
	Flags:    callFlags,
	Run:      runStep(session.VerbCall),
	Complete: completeItem(mcp.Tools),
	Explain:  Tools,
}

// Read reads a resource.
var Read = &Command{
	Name:    string(session.VerbRead),
	Args:    "<uri or template> [name=value ...]",
	Summary: "Read a resource",
	Help: `Name a resource by its URI or its name, or fill in a template.
Into a pipe, binary content is written as its bytes.`,
	Examples: []string{`read demo greeting_file`, `read demo 'greeting://{name}' name=Ada`},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Traits:   Traits{Answered: true},
	Flags:    readFlags,
	Run:      runStep(session.VerbRead),
	Complete: completeItem(mcp.Resources, mcp.Templates),
}

// Prompt fills in a prompt.
var Prompt = &Command{
	Name:     string(session.VerbPrompt),
	Args:     "<name> [arguments]",
	Summary:  "Fill in a prompt and show its messages",
	Examples: []string{`prompt demo greeting_prompt name=Ada`},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Traits:   Traits{Answered: true},
	Flags:    stepFlags,
	Run:      runStep(session.VerbPrompt),
	Complete: completeItem(mcp.Prompts),
	Explain:  Prompts,
}

func stepFlags(flags *pflag.FlagSet, o *Options) {
	flags.StringVarP(&o.Output, "output", "o", "",
		"save binary content, or else the text, to this `PATH`; - is standard output")
	flags.BoolVar(&o.Force, "force", false, "let -o replace a file")
	flags.BoolVar(&o.NoValidate, "no-validate", false,
		"send names and arguments unchecked, and hold no result to its schema")
}

func readFlags(flags *pflag.FlagSet, o *Options) {
	stepFlags(flags, o)
	flags.BoolVar(&o.Data, "data", false, "print structuredContent, or else the text read as JSON; --jq filters that")
}

func callFlags(flags *pflag.FlagSet, o *Options) {
	readFlags(flags, o)
	const usage = "print a long result's start and end, in about `N` tokens, and keep the whole in a file"
	flags.Func("max-result", usage, func(text string) (err error) {
		o.MaxResult, err = strconv.Atoi(text)
		if err != nil || o.MaxResult <= 0 {
			return errors.New("write a whole number above zero")
		}
		return nil
	})
}

// runStep is the Run of a command that sends one step.
func runStep(verb session.Verb) func(context.Context, *Env, []string, Options) (view.Result, error) {
	return func(ctx context.Context, env *Env, args []string, o Options) (view.Result, error) {
		if err := o.checkOutput(); err != nil {
			return nil, err
		}
		step, err := env.Send(ctx, verb, args, o.NoValidate)
		if err != nil {
			return nil, withHelpHint(step, err)
		}
		result, err := env.resultOf(step, o)
		switch {
		case err != nil: // a failure must not replace a file
			return result, err
		case o.Output != "":
			return env.save(ctx, step, result, o)
		}
		return result, checkBinaries(step)
	}
}

// withHelpHint points to the parameters of a tool or prompt whose arguments were refused, for want of a better hint.
func withHelpHint(step session.Step, err error) error {
	wasSent := step.Err != nil
	if _, hint := fault.Explain(err); hint != "" || wasSent || !step.Item.JSON.Exists() {
		return err
	}
	return fault.KindOf(err).Errorf("%w", err).WithHint("add --help to see its parameters, with an example")
}

// resultOf returns what to show of a step, and its failure if it is one.
func (env *Env) resultOf(step session.Step, o Options) (view.Result, error) {
	whole := view.Step{Step: step, Binary: !env.InREPL, NamesOutput: o.Output == ""}
	var asItCame view.Result = view.Unfiltered{Result: whole} // --jq would hide what came instead
	if o.JSON {
		asItCame = view.Unfiltered{Result: view.Raw(step.Result)}
	}
	err := env.judge(step, o)
	switch {
	case o.Data && step.ToolFailed():
		return asItCame, err
	case o.Data:
		data, dataErr := dataOf(step)
		if dataErr != nil {
			return asItCame, cmp.Or(err, dataErr)
		}
		return view.Raw(data), err
	case !step.HasContent() && !step.ToolFailed() && !o.JSON:
		return asItCame, err
	}
	return whole, err
}

// judge fails on a tool's error, and on a result that real clients reject or that cannot be judged. It warns of one
// that only some reject.
func (env *Env) judge(step session.Step, o Options) error {
	if step.ToolFailed() {
		return step.Failure()
	}
	verdict := step.Judge
	if o.NoValidate {
		verdict = step.JudgeForm
	}
	breach, ok := errors.AsType[*session.Breach](verdict())
	if !ok {
		return nil
	}
	err := fault.Failed.Errorf("%w", breach)
	switch breach.Flaw {
	case session.OffFormat:
		env.Tap.Warnf("%v", breach)
		return nil
	case session.Unjudged:
		err.Hint = "--no-validate takes the result as it is; mcpry check says more about a schema"
	case session.OffSchema:
		err.Hint = "the fault is the server's; --no-validate takes the result as it is"
	case session.Malformed:
		err.Hint = "the fault is the server's; --json shows the whole result"
	}
	if o.Output != "" && o.Output != standardOutput {
		return err.WithDetails("nothing was saved to " + o.Output)
	}
	return err
}

// checkBinaries fails on a resource whose bytes cannot be decoded.
func checkBinaries(step session.Step) error {
	if step.Verb != session.VerbRead {
		return nil
	}
	for _, c := range binariesOf(step) {
		if _, err := c.Bytes(); err != nil {
			return err
		}
	}
	return nil
}

// Request turns a name and its argument words into a request.
func (env *Env) Request(verb session.Verb, args []string, unchecked bool) session.Request {
	request := session.Request{Verb: verb, Name: args[0], Unchecked: unchecked}
	words := args[1:]
	if len(words) == 0 {
		return request
	}
	request.Arguments = func(wanted schema.Schema) (rawjson.Value, error) {
		parser := schema.Parser{Schema: wanted, Lenient: unchecked}
		if !env.InREPL {
			parser.Stdin = env.Console.In
		}
		if verb == session.VerbRaw {
			return rawParams(parser, words[0])
		}
		return parser.Parse(words)
	}
	return request
}

// Send prepares and runs a step, and shows its progress meanwhile. A failure of either is returned.
func (env *Env) Send(ctx context.Context, verb session.Verb, args []string, unchecked bool) (session.Step, error) {
	step, err := env.Prepare(ctx, env.Request(verb, args, unchecked))
	if err != nil {
		return step, err
	}
	defer env.Console.Err.ClearStatus()
	switch status := env.Console.Err; {
	case client.HasProgress(ctx):
		step = env.Run(ctx, step)
	case env.Console.Out.IsTerminal() && status.IsTerminal():
		progress, stop := status.Stopwatch()
		step = env.Run(client.WithProgress(ctx, progress), step)
		if took := stop(); took >= time.Second && len(step.Answers) == 0 { // or it was the person who was slow
			status.Printf("%s\n", term.Dim.Of("took "+display.Duration(took)))
		}
	default:
		step = env.Run(client.WithProgress(ctx, status.Progress()), step)
	}
	if step.Err == nil {
		return step, nil
	}
	return step, step.Failure()
}
