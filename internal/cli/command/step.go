package command

import (
	"context"
	"errors"

	"mcpry/internal/interact"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Verb is what a Step does. Its value is the name of the command.
type Verb string

// The verbs.
const (
	VerbCall   Verb = "call"
	VerbRead   Verb = "read"
	VerbPrompt Verb = "prompt"
	VerbRaw    Verb = "raw"
)

// Step is one request: Prepare makes it from words, and Run fills in what came back.
type Step struct {
	Verb      Verb
	Name      string   // a tool, URI, prompt or method
	Item      mcp.Item // the tool or prompt; only its ID if it is not listed
	Arguments rawjson.Value
	Unchecked bool // as with --no-validate

	Reply   rawjson.Value // the whole response, of a raw step
	Result  rawjson.Value
	Answers []client.Answer // to the server's questions on the way
	Err     error
}

// Prepare reads and checks a step's argument words, and sends nothing but
// list requests. A JSON object is one word.
func (s *Session) Prepare(ctx context.Context, verb Verb, name string, words []string, unchecked bool) (Step, error) {
	step := Step{Verb: verb, Name: name, Item: mcp.Item{ID: name}, Unchecked: unchecked}
	parser := schema.Parser{Lenient: unchecked}
	if !s.InREPL {
		parser.Stdin = s.Console.In
	}
	var err error
	switch verb {
	case VerbRaw:
		step.Arguments, err = rawParams(parser, words)
	case VerbRead:
		step.Name, err = s.resourceURI(ctx, parser, name, words)
	default:
		if err = s.findItem(ctx, &step); err == nil {
			parser.Schema = step.Schema()
			step.Arguments, err = s.arguments(ctx, parser, words)
		}
	}
	return step, err
}

func (step Step) list() *mcp.List {
	if step.Verb == VerbPrompt {
		return mcp.Prompts
	}
	return mcp.Tools
}

// Schema returns the schema of the step's arguments.
func (step Step) Schema() schema.Schema { return argumentSchema(step.list(), step.Item) }

func argumentSchema(list *mcp.List, item mcp.Item) schema.Schema {
	switch list {
	case mcp.Prompts:
		return schema.New(item.PromptSchema())
	case mcp.Templates:
		return templateSchema(item.ID)
	}
	return schema.New(item.InputSchema())
}

func (s *Session) findItem(ctx context.Context, step *Step) error {
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	item, err := c.Find(ctx, step.list(), step.Name)
	if replay, ok := s.Target.Dialer.(*recording.Replay); ok {
		// A later run may have listed more, and a run of `raw` lists nothing.
		lists := replay.Times(step.list())
		for i := 1; i < lists && errors.Is(err, client.ErrNotFound); i++ {
			item, err = c.Find(ctx, step.list(), step.Name)
		}
		if lists == 0 {
			return nil
		}
	}
	switch {
	case err == nil:
		step.Item = item
	case step.Unchecked && ctx.Err() == nil && c.Err() == nil:
		err = nil
	}
	return withData(err)
}

// arguments parses words, asks for what is missing where it may, and checks the whole.
func (s *Session) arguments(ctx context.Context, parser schema.Parser, words []string) (rawjson.Value, error) {
	arguments, err := parser.Parse(words)
	if err != nil || parser.Lenient {
		return arguments, err
	}
	err = parser.Schema.CheckArguments(arguments)
	if s.InREPL && errors.Is(err, schema.ErrMissing) {
		askErr := s.Console.Converse(ctx, func(d *term.Dialog) (err error) {
			arguments, err = interact.AskFields(d, arguments, parser.Schema.Missing(arguments))
			return err
		})
		if askErr == nil {
			err = parser.Schema.CheckArguments(arguments)
		} else if ctx.Err() != nil {
			err = ctx.Err()
		}
	}
	return arguments, err
}

// Run sends a step, and returns it with its result or error.
func (s *Session) Run(ctx context.Context, step Step) Step {
	c, err := s.Client(ctx)
	if err == nil {
		ctx, answers := client.NoteAnswers(ctx)
		if !client.HasProgress(ctx) {
			ctx = client.WithProgress(ctx, s.Console.Err.Progress())
		}
		err = step.send(ctx, c)
		step.Answers = answers()
		s.Console.Err.ClearStatus()
	}
	step.Err = withData(err)
	if s.OnStep != nil {
		s.OnStep(step)
	}
	return step
}

func (step *Step) send(ctx context.Context, c *client.Client) (err error) {
	switch step.Verb {
	case VerbCall:
		var result mcp.ToolResult
		result, err = c.CallTool(ctx, step.Item, step.Arguments)
		step.Result = result.JSON
	case VerbRead:
		var result mcp.ResourceResult
		result, err = c.ReadResource(ctx, step.Name)
		step.Result = result.JSON
	case VerbPrompt:
		step.Result, err = c.GetPrompt(ctx, step.Name, step.Arguments)
	case VerbRaw:
		err = step.sendRaw(ctx, c)
	}
	return err
}

// Contents returns the blocks of the step's result.
func (step Step) Contents() []mcp.Content {
	var contents []mcp.Content
	switch step.Verb {
	case VerbCall:
		contents = mcp.ToolResult{JSON: step.Result}.Content()
	case VerbRead:
		contents = mcp.ResourceResult{JSON: step.Result}.Contents()
	case VerbPrompt:
		for _, message := range mcp.Messages(step.Result) {
			contents = append(contents, message.Content...)
		}
	case VerbRaw:
	}
	return contents
}

// runStep is the Run of a command that sends one step. show prints its result for people.
func runStep(verb Verb, show func(*Session, Step) error) func(context.Context, *Session, []string, Options) error {
	return func(ctx context.Context, s *Session, args []string, o Options) error {
		if err := o.checkOutput(); err != nil {
			return err
		}
		step, err := s.Prepare(ctx, verb, args[0], args[1:], o.NoValidate)
		if err != nil {
			return err
		}
		if step = s.Run(ctx, step); step.Err != nil {
			return step.Err
		}
		if err := s.present(ctx, step, o, show); err != nil {
			return err
		}
		return toolFailure(step)
	}
}
