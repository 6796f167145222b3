package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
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

// Request is a step as a user puts it.
type Request struct {
	Verb      Verb
	Name      string    // a tool, prompt or method; or a resource's URI, template or name
	Arguments Arguments // nil for none
	Unchecked bool      // the name and the arguments are sent whatever the server lists
}

// Arguments gives a request's arguments. It gets their schema, which says whether a typed 5 is a number.
type Arguments func(schema.Schema) (rawjson.Value, error)

// JSON returns Arguments that are already typed.
func JSON(v rawjson.Value) Arguments {
	return func(schema.Schema) (rawjson.Value, error) { return v, nil }
}

// Step is one request: Prepare checks it, and Run fills in what came back.
type Step struct {
	Verb      Verb
	Name      string   // a tool, URI, prompt or method
	Item      mcp.Item // the tool or prompt; only its ID if it is not listed
	Arguments rawjson.Value
	Unchecked bool

	Revision mcp.Revision  // that it ran on
	Reply    rawjson.Value // the whole response, of a raw step
	Result   rawjson.Value
	Answers  []client.Answer // to the server's questions on the way
	Took     time.Duration   // from sending to the answer
	Err      error
	// Stderr is the masked end of what the server wrote to standard error during a step that failed. It is empty if
	// another step ran at the same time.
	Stderr []string
}

// Prepare finds what a request names and checks its arguments. It sends nothing but list requests.
func (s *Session) Prepare(ctx context.Context, r Request) (step Step, err error) {
	step = Step{Verb: r.Verb, Name: r.Name, Item: mcp.Item{ID: r.Name}, Unchecked: r.Unchecked}
	switch r.Verb {
	case VerbRaw:
		if r.Arguments != nil {
			step.Arguments, err = r.Arguments(schema.Schema{})
		}
	case VerbRead:
		step.Name, err = s.resourceURI(ctx, r)
	default:
		step.Item, err = s.findItem(ctx, step.list(), r)
		if err == nil {
			step.Arguments, err = s.arguments(ctx, r, step.Schema())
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
func (step Step) Schema() schema.Schema { return ArgumentSchema(step.list(), step.Item) }

func (s *Session) findItem(ctx context.Context, list *mcp.List, r Request) (mcp.Item, error) {
	unlisted := mcp.Item{ID: r.Name}
	c, err := s.Client(ctx)
	if err != nil {
		return unlisted, err
	}
	item, err := c.Find(ctx, list, r.Name)
	switch {
	case err == nil:
		return item, nil
	case s.Server.WhyWithheld(list, r.Name) != nil:
		return unlisted, s.Server.WhyWithheld(list, r.Name)
	case r.Unchecked && ctx.Err() == nil && c.Err() == nil:
		return unlisted, nil
	}
	return unlisted, withData(err)
}

// arguments takes a request's arguments, asks for what is missing where it may, and checks the whole.
func (s *Session) arguments(ctx context.Context, r Request, wanted schema.Schema) (given rawjson.Value, err error) {
	given = rawjson.EmptyObject
	if r.Arguments != nil {
		given, err = r.Arguments(wanted)
	}
	if err != nil || r.Unchecked {
		return given, err
	}
	err = wanted.CheckArguments(given)
	for s.Options.AskMissing && errors.Is(err, schema.ErrMissing) { // a union's tag may bring more required fields
		more, askErr := s.Options.Prompter.AskArguments(ctx, given, wanted.Narrow(given).Unfinished(given))
		if askErr != nil || more.Equal(given) {
			return given, cmp.Or(ctx.Err(), err)
		}
		given, err = more, wanted.CheckArguments(more)
	}
	return given, err
}

// Run sends a step, and returns it with its result or error.
func (s *Session) Run(ctx context.Context, step Step) Step {
	c, err := s.Client(ctx)
	if err == nil {
		ctx, answers := client.NoteAnswers(ctx)
		s.stderr.count(+1)
		sent := time.Now()
		err = step.send(ctx, c)
		step.Took, step.Revision, step.Answers = time.Since(sent), c.Server().Revision, answers()
		if s.hasStderr() && (err != nil || step.Result.Get("isError").Bool()) {
			step.Stderr = s.stderr.settled()
		}
		s.stderr.count(-1)
	}
	if err != nil && step.Verb == VerbRaw { // to its client, a group does not know what a member withholds
		if why := s.whyWithheld(step); why != nil {
			step.Reply, err = rawjson.Value{}, why
		}
	}
	step.Err = withData(err)
	if s.Options.OnStep != nil {
		s.Options.OnStep(step)
	}
	return step
}

// whyWithheld explains a raw request for a tool or prompt that a filter or a pin withholds, or returns nil.
func (s *Session) whyWithheld(step Step) error {
	name := step.Arguments.Get("name").Text()
	switch step.Name {
	case mcp.MethodCallTool:
		return s.Server.WhyWithheld(mcp.Tools, name)
	case mcp.MethodGetPrompt:
		return s.Server.WhyWithheld(mcp.Prompts, name)
	}
	return nil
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

func (step *Step) sendRaw(ctx context.Context, c *client.Client) error {
	if strings.HasPrefix(step.Name, "notifications/") {
		return c.SendNotification(ctx, step.Name, step.Arguments)
	}
	reply, err := c.Exchange(ctx, step.Name, step.Arguments)
	if err != nil {
		return err
	}
	step.Reply, step.Result = reply.JSON, reply.Result
	return reply.Err()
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
