package repl

import (
	"slices"
	"strings"

	"mcpry/internal/cli/chat"
	"mcpry/internal/cli/command"
	"mcpry/internal/term/lineedit"
)

// isProse recognises a question for a model, in which a quote is only punctuation.
func isProse(statement string) bool {
	name, _ := firstWord(statement)
	return slices.ContainsFunc(chat.Commands(), func(c *command.Command) bool {
		return c.Prose && strings.EqualFold(c.Name, name)
	})
}

// proseWords returns the flags at either end of a text, "--", and the rest as one word.
func proseWords(text string) []string {
	text = strings.TrimSpace(text)
	words, _ := lineedit.Words(text)
	flags := lineedit.Texts(words)
	flags = flags[:countFlags(flags)]
	if len(flags) > 0 {
		text = text[words[len(flags)-1].End:]
	}
	// From the end, since an apostrophe throws off a scan from the start.
	for {
		at := strings.LastIndex(text, " --j")
		if at < 0 {
			break
		}
		trailing, err := lineedit.Split(text[at:])
		if err != nil || countFlags(trailing) < len(trailing) {
			break
		}
		text = text[:at]
		flags = append(flags, trailing...)
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return flags
	}
	if quoted, err := lineedit.Split(text); err == nil && len(quoted) == 1 && strings.ContainsAny(text[:1], `"'`) {
		text = quoted[0]
	}
	return append(flags, "--", text)
}

// countFlags returns how many words at the start are a question's flags and their values.
func countFlags(words []string) int {
	n := 0
	for n < len(words) {
		switch name, _, _ := strings.Cut(words[n], "="); {
		case words[n] == "--jq":
			n = min(n+2, len(words))
		case slices.Contains([]string{"--json", "--jq", "--help", "-h"}, name):
			n++
		default:
			return n
		}
	}
	return n
}
