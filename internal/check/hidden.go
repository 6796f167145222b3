package check

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpry/internal/rawjson"
)

// reportHidden looks at every string and name in a value, since a model is shown them all.
func reportHidden(v rawjson.Value, path []string, report reporter) {
	if len(path) > 2*deepestSchema || !mayHide(v.Raw()) {
		return
	}
	if v.IsString() {
		if found := findHidden(v.Text()); found != "" {
			report(strings.Join(path, ""), "has %s", found)
		}
	}
	i := 0
	for item := range v.Items() {
		reportHidden(item, append(path, fmt.Sprintf("[%d]", i)), report)
		i++
	}
	for _, m := range v.Members() {
		reportHidden(rawjson.String(m.Name), append(path, "."+brief(m.Name)), report)
		if m.Name != "pattern" { // which may name such characters to forbid them
			reportHidden(m.Value, append(path, "."+brief(m.Name)), report)
		}
	}
}

// mayHide tells most JSON texts apart at a glance: plain ASCII without the escapes of control characters.
func mayHide(raw string) bool {
	for i := 0; i < len(raw); i++ {
		if raw[i] > '~' || raw[i] == '\\' && i+1 < len(raw) && strings.IndexByte("ubf", raw[i+1]) >= 0 {
			return true
		}
	}
	return false
}

// findHidden names the first hidden character of a text, and counts the rest.
func findHidden(text string) string {
	const flagBase, longestFlag = '🏴', 7
	var first, previous rune
	count, flagTags := 0, 0
	for _, r := range text {
		isTag := r >= 0xE0020 && r <= 0xE007F
		switch {
		case r == flagBase:
			flagTags = longestFlag
		case isTag && flagTags > 0:
			flagTags--
		case isInvisible(r) && !isNeededAfter(previous, r):
			count++
			if count == 1 {
				first = r
			}
		default:
			flagTags = 0
		}
		previous = r
	}
	switch count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%U", first)
	}
	return fmt.Sprintf("%U and %d more", first, count-1)
}

func isSelector(r rune) bool { return unicode.Is(unicode.Variation_Selector, r) }

func isInvisible(r rune) bool {
	isFormat := unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	return isFormat || isSelector(r) || unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r)
}

// isNeededAfter allows what emoji and many scripts need: one joiner, mark or selector after a character of their own.
func isNeededAfter(previous, r rune) bool {
	const leftToRight, rightToLeft, emojiStyle = '\u200e', '\u200f', '\ufe0f'
	switch {
	case r == previous:
		return false
	case r == emojiStyle:
		return true
	case previous < utf8.RuneSelf:
		return false
	case isSelector(r):
		return !isSelector(previous)
	}
	return unicode.Is(unicode.Join_Control, r) || r == leftToRight || r == rightToLeft
}
