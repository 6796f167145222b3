package diff

import (
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

const excerptLength = 80

// phrase is a part of a message in two lengths: whole for programs, and brief for people. A cut is marked.
type phrase struct{ whole, brief string }

func (p phrase) String() string { return p.whole }

// say formats a message, in which an argument may be a phrase.
func say(format string, args ...any) phrase {
	briefArgs := slices.Clone(args)
	for i, arg := range args {
		if p, ok := arg.(phrase); ok {
			briefArgs[i] = p.brief
		}
	}
	return phrase{fmt.Sprintf(format, args...), fmt.Sprintf(format, briefArgs...)}
}

// quote returns a value, with this much of its text as the brief form.
func quote(v rawjson.Value, text string) phrase {
	brief := fault.Excerpt(text, excerptLength)
	if v.IsString() {
		brief = `"` + brief + `"`
	}
	return phrase{v.OneLine(), brief}
}

// textOf returns a value as people read it: a string without its escapes, and on one line.
func textOf(v rawjson.Value) string {
	if !v.IsString() {
		return v.OneLine()
	}
	if words := strings.Fields(v.Text()); len(words) > 1 {
		return strings.Join(words, " ")
	}
	return v.Text()
}

// describe words the change of one value. Of two long ones, the brief form shows only where they differ.
func describe(name string, before, after rawjson.Value) phrase {
	was, is := textOf(before), textOf(after)
	switch {
	case !before.Exists():
		return say("%s added: %s", name, quote(after, is))
	case !after.Exists():
		return say("%s removed; it was %s", name, quote(before, was))
	case max(len(was), len(is)) > excerptLength:
		was, is = differingParts([]rune(was), []rune(is))
	}
	message := say("%s changed from %s to %s", name, quote(before, was), quote(after, is))
	if was == is && before.Kind() == after.Kind() {
		message.brief = name + " changed only in its white space"
	}
	return message
}

// differingParts cuts off what two texts start and end with alike, but for a few words.
func differingParts(a, b []rune) (string, string) {
	const context = 20
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	lead, trail := string(a[max(head-context, 0):head]), string(a[len(a)-tail:][:min(tail, context)])
	if head > context {
		lead = "…" + lead[strings.IndexByte(lead, ' ')+1:]
	}
	if tail > context {
		if space := strings.LastIndexByte(trail, ' '); space >= 0 {
			trail = trail[:space]
		}
		trail += "…"
	}
	return lead + string(a[head:len(a)-tail]) + trail, lead + string(b[head:len(b)-tail]) + trail
}

func showChoices(choices []choice) phrase {
	texts := make([]string, len(choices))
	for i, c := range choices {
		texts[i] = c.json.Raw()
	}
	slices.Sort(texts)
	return showList(slices.Compact(texts))
}

func showList(texts []string) phrase {
	const shown = 8
	brief := fault.Excerpt(strings.Join(texts[:min(shown, len(texts))], ", "), 2*excerptLength)
	if len(texts) > shown {
		brief = fmt.Sprintf("%s and %d more", brief, len(texts)-shown)
	}
	return phrase{strings.Join(texts, ", "), brief}
}

func typeChange(before, after kinds) phrase { return say("type changed from %s to %s", before, after) }

func unclassified(change phrase) phrase {
	return say("%s; this cannot be classified, so it counts as breaking", change)
}
