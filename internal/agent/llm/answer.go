package llm

import (
	"strings"
	"unicode"
)

// reasoningTags are the pairs that models put round their reasoning, where the server does not take it out.
var reasoningTags = [][2]string{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
}

// answer is the content of a reply, which is shown as it grows. A block of reasoning at its start is set apart.
type answer struct {
	show        func(string)
	onReasoning func()

	content   strings.Builder // all of it, as the model wants it back
	reasoning strings.Builder
	text      strings.Builder

	held    string // may be the start of a tag, since a chunk can end anywhere
	closing string // the tag that ends the open block
}

func (a *answer) say(piece string) {
	a.content.WriteString(piece)
	a.held += piece
	for a.text.Len() == 0 {
		if a.closing != "" && !a.readReasoning() {
			return
		}
		start := strings.TrimLeftFunc(a.held, unicode.IsSpace)
		for _, tags := range reasoningTags {
			if rest, opens := strings.CutPrefix(start, tags[0]); opens {
				a.held, a.closing = rest, tags[1]
				a.noteReasoning()
			} else if strings.HasPrefix(tags[0], start) {
				return
			}
		}
		if a.closing == "" {
			break
		}
	}
	a.release()
}

// noteReasoning passes on the first sign of reasoning, unless text is being shown already.
func (a *answer) noteReasoning() {
	if a.onReasoning != nil && a.text.Len() == 0 {
		a.onReasoning()
	}
	a.onReasoning = nil
}

// readReasoning takes what is held into the open block, and reports whether that has ended.
func (a *answer) readReasoning() bool {
	inside, after, ended := strings.Cut(a.held, a.closing)
	if ended {
		a.closing = ""
	} else {
		certain := max(0, len(a.held)-len(a.closing))
		inside, after = a.held[:certain], a.held[certain:]
	}
	a.reasoning.WriteString(inside)
	a.held = after
	return ended
}

// release shows what is held.
func (a *answer) release() {
	text := a.held
	a.held = ""
	if a.text.Len() == 0 && a.content.Len() > len(text) { // a block came before
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	a.text.WriteString(text)
	if text != "" && a.show != nil {
		a.show(text)
	}
}

// finish gives a reply its text and its reasoning.
func (a *answer) finish(reply *Reply) {
	if a.closing != "" {
		a.reasoning.WriteString(a.held)
	} else {
		a.release()
	}
	text := a.text.String()
	reply.Reasoning += a.reasoning.String()
	// Some chat templates write the opening tag into the prompt, so only the closing one comes.
	before, after, closed := strings.Cut(text, "</think>\n\n")
	if closed && !strings.Contains(before, "<think>") && !strings.Contains(before, "```") {
		reply.Reasoning += before
		text = after
	}
	if text != "" {
		reply.Parts = []Part{{Text: text}}
	}
}
