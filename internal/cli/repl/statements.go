package repl

import (
	"slices"
	"strings"

	"mcpry/internal/cli/chat"
	"mcpry/internal/cli/command"
	"mcpry/internal/term/lineedit"
)

// cutter finds the statements of an entry, which has several if it was pasted.
// A question for a model takes all the lines after it.
type cutter struct {
	unfinished func(string) bool
	entry      string
	complete   []string
	last       int // where the statement after those starts
}

func newCutter() *cutter { return &cutter{unfinished: lineedit.Unfinished()} }

// incomplete reports whether an entry goes on in the next line. It reads only
// what was added since its last call.
func (c *cutter) incomplete(entry string) bool {
	if !strings.HasPrefix(entry, c.entry) {
		*c = *newCutter()
	}
	for at := len(c.entry); at < len(entry); at++ {
		if statement := entry[c.last:at]; entry[at] == '\n' && !isProse(statement) && !c.continues(statement) {
			c.complete = append(c.complete, statement)
			c.last = at + 1
		}
	}
	c.entry = entry
	return c.continues(entry[c.last:])
}

func (c *cutter) continues(statement string) bool {
	return !isBlank(statement) && !isProse(statement) && c.unfinished(statement)
}

func statements(entry string) []string {
	c := newCutter()
	c.incomplete(entry)
	return slices.DeleteFunc(append(c.complete, entry[c.last:]), isBlank)
}

func isBlank(statement string) bool {
	statement = strings.TrimSpace(statement)
	return statement == "" || statement[0] == '#'
}

// firstWord splits a statement after its command's name.
func firstWord(statement string) (name, rest string) {
	statement = strings.TrimLeft(statement, " \t")
	if end := strings.IndexAny(statement, " \t\n"); end >= 0 {
		return statement[:end], statement[end:]
	}
	return statement, ""
}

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
