package command

import (
	"mcpry/internal/mcp"
	"mcpry/internal/term"
)

// Prompt fills in a prompt.
var Prompt = &Command{
	Name:     string(VerbPrompt),
	Args:     "<name> [arguments]",
	Summary:  "Fill in a prompt and show its messages",
	Examples: []string{`prompt demo greeting_prompt name=Ada`},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Flags:    outputFlags,
	Run:      runStep(VerbPrompt, showPrompt),
	Complete: completeItem(mcp.Prompts),
	Explain:  Prompts,
}

func showPrompt(s *Session, step Step) error {
	s.Console.Out.Batch(func(out *term.Stream) {
		for i, message := range mcp.Messages(step.Result) {
			if i > 0 {
				out.Printf("\n")
			}
			out.Printf("%s\n", term.Bold.Of(message.Role+":"))
			out.Content(message.Content)
		}
	})
	return nil
}
