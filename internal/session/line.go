package session

import (
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Line returns the shell's command that runs a step again, a word at a time and without credentials.
func (s *Session) Line(step Step) []string {
	typed, server := step.Words(), s.Server.Typed()
	words := slices.Concat([]string{"mcpry", typed[0], server[0]}, typed[1:], server[1:])
	for i, word := range words {
		words[i] = secret.Mask(word) // before quoting respells it
	}
	return words
}

// Words returns the step as it is typed in the REPL: the verb, the name and the arguments.
func (step Step) Words() []string {
	if step.Verb != VerbRaw && strings.HasPrefix(step.Name, "-") { // it would be read as a flag, such as --output
		step = step.asRaw()
	}
	arguments := step.Schema().Words(step.Arguments)
	if step.Verb == VerbRaw && step.Arguments.Exists() {
		arguments = []string{step.Arguments.Compact().Raw()}
	}
	if step.Unchecked {
		arguments = append(arguments, "--no-validate")
	}
	return append([]string{string(step.Verb), step.Name}, arguments...)
}

func (step Step) asRaw() Step {
	name := rawjson.String(step.Name)
	raw := Step{Verb: VerbRaw, Name: mcp.MethodCallTool,
		Arguments: rawjson.Object(rawjson.Field("name", name), rawjson.Field("arguments", step.Arguments))}
	switch step.Verb {
	case VerbPrompt:
		raw.Name = mcp.MethodGetPrompt
	case VerbRead:
		raw.Name, raw.Arguments = mcp.MethodReadResource, rawjson.Object(rawjson.Field("uri", name))
	}
	return raw
}
