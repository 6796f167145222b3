package repl

import (
	"slices"
	"strings"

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
