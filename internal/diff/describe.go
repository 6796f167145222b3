package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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

// quote returns a text whose brief form starts at an offset.
func quote(text string, start int) phrase {
	brief := text[start:]
	if start > 0 {
		brief = "…" + brief
	}
	return phrase{text, fault.Excerpt(brief, excerptLength)}
}

// describe words the change of one value. Of two long ones, the brief form shows where they part.
func describe(name string, before, after rawjson.Value) phrase {
	const context = 20
	was, is := before.OneLine(), after.OneLine()
	switch {
	case was == "":
		return say("%s added: %s", name, quote(is, 0))
	case is == "":
		return say("%s removed; it was %s", name, quote(was, 0))
	}
	common := 0
	for common < min(len(was), len(is)) && was[common] == is[common] {
		common++
	}
	start := 0
	if max(len(was), len(is)) > excerptLength {
		start = max(common-context, 0)
	}
	for start > 0 && !utf8.RuneStart(was[start]) {
		start--
	}
	return say("%s changed from %s to %s", name, quote(was, start), quote(is, start))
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
