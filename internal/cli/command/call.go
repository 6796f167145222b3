package command

import (
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
)

// Call calls a tool.
var Call = &Command{
	Name:    string(VerbCall),
	Args:    "<tool> [arguments]",
	Summary: "Call a tool",
	Help: `Arguments are typed by the tool's schema, and checked before anything is sent:

  city=London n=5     text, numbers and booleans
  tags=a tags=b       an array
  filter.top=5        a nested object
  x:='{"any":1}'      exactly this JSON
  body@=notes.md      a file's text
  '{"a":5,"b":3}'     the whole object; - reads it from standard input

--help after a tool's name shows its parameters.`,
	Examples: []string{
		`call demo add_numbers a=5 b=3`,
		`call demo echo '{"message":"hi"}'`,
		`call demo get_current_weather city=London --jq .structuredContent.temperature`,
	},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Flags:    outputFlags,
	Run:      runStep(VerbCall, showToolResult),
	Complete: completeItem(mcp.Tools),
	Explain:  Tools,
}

func showToolResult(s *Session, step Step) error {
	result := mcp.ToolResult{JSON: step.Result}
	contents, structured := result.Content(), result.Unrepeated()
	s.Console.Out.Content(contents)
	if structured.Exists() {
		s.Console.Out.JSON(structured)
	} else if len(contents) == 0 && s.Console.Out.IsTerminal() {
		s.Console.Err.Printf("(no content)\n")
	}
	return nil
}

func toolFailure(step Step) error {
	if step.Verb == VerbCall && (mcp.ToolResult{JSON: step.Result}).IsError() {
		return fault.Failed.Errorf("tool %s reported an error", step.Name)
	}
	return nil
}
