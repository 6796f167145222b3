package command

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// Line returns the command line that runs a step: in a shell, or in the REPL
// for a session of one.
func (s *Session) Line(step Step) string {
	if step.Verb != VerbRaw && isFlag(step.Name) {
		step = step.asRaw()
	}
	arguments := step.Schema().Words(step.Arguments)
	if step.Verb == VerbRaw && step.Arguments.Exists() {
		arguments = []string{step.Arguments.Compact().Raw()}
	}
	if step.Unchecked {
		arguments = append(arguments, "--no-validate")
	}
	words := []string{"mcpry", string(step.Verb), s.Target.Name.Masked(), step.Name}
	if s.InREPL {
		words = []string{string(step.Verb), step.Name}
	}
	return Quote(append(words, arguments...))
}

func (step Step) asRaw() Step {
	name := rawjson.String(step.Name)
	method, params := mcp.MethodCallTool, rawjson.Object(rawjson.Field("name", name), rawjson.Field("arguments", step.Arguments))
	switch step.Verb {
	case VerbPrompt:
		method = mcp.MethodGetPrompt
	case VerbRead:
		method, params = mcp.MethodReadResource, rawjson.Object(rawjson.Field("uri", name))
	}
	return Step{Verb: VerbRaw, Name: method, Arguments: params}
}

// Quote joins words for a POSIX shell. It prefers quotes to backslashes, which are harder to read.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; shellquote.Join(word) != word || strings.HasPrefix(word, "#") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// isFlag reports whether a server's name for something would be read as a flag, such as --output.
func isFlag(name string) bool { return strings.HasPrefix(name, "-") }
