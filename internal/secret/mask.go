package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpry/internal/rawjson"
)

// span is a place in a text where a secret stands.
type span struct {
	start, end int
	standIn    string
}

// Mask replaces each secret in text, and the start of one that an excerpt has cut short.
func Mask(text string) string {
	spans := find(text)
	if spans == nil {
		return text
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var masked strings.Builder
	copied := 0
	for _, s := range spans {
		if s.start >= copied {
			masked.WriteString(text[copied:s.start] + s.standIn)
		}
		copied = max(copied, s.end)
	}
	return masked.String() + text[copied:]
}

// MaskJSON is Mask for the strings in a value, which stays valid. One without a secret comes back as it is.
func MaskJSON(v rawjson.Value) rawjson.Value {
	// An escape such as \n may stand right before a word, so here every occurrence counts.
	if !mayHoldSecret(v.Raw()) {
		return v
	}
	switch v.Kind() {
	case rawjson.KindString:
		if masked := Mask(v.Text()); masked != v.Text() {
			return rawjson.String(masked)
		}
	case rawjson.KindObject:
		var members []rawjson.Member
		for _, m := range v.Members() {
			members = append(members, rawjson.Field(Mask(m.Name), MaskJSON(m.Value)))
		}
		return rawjson.Object(members...)
	case rawjson.KindArray:
		var items []rawjson.Value
		for item := range v.Items() {
			items = append(items, MaskJSON(item))
		}
		return rawjson.Array(items...)
	}
	return v
}

func mayHoldSecret(text string) bool {
	known.RLock()
	defer known.RUnlock()
	return slices.ContainsFunc(known.spellings, func(s spelling) bool { return strings.Contains(text, s.text) })
}

func find(text string) (spans []span) {
	known.RLock()
	defer known.RUnlock()
	if known.spellings == nil {
		return nil
	}
	cuts := slices.Concat(occurrences(text, "…"), occurrences(text, " ...")) // ours, and jq's
	for _, s := range known.spellings {
		for _, start := range occurrences(text, s.text) {
			if end := start + len(s.text); !s.isWord || standsAlone(text, start, end) {
				spans = append(spans, span{start, end, s.standIn})
			}
		}
		for _, cut := range cuts {
			if n := overlap(text[:cut], s.text); n > 0 {
				spans = append(spans, span{cut - n, cut, s.standIn})
			}
		}
	}
	return spans
}

func occurrences(text, part string) (starts []int) {
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return starts
		}
		starts = append(starts, from+i)
		from += i + len(part)
	}
}

func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	followsEscape := start >= 2 && text[start-2] == '\\' // as in \n
	return (!isWordRune(before) || followsEscape) && !isWordRune(after)
}

// overlap returns how much of the start of value the text ends in, if that is enough to matter.
func overlap(text, value string) int {
	const shortest = 4
	for n := min(len(value)-1, len(text)); n >= shortest; n-- {
		if strings.HasSuffix(text, value[:n]) {
			return n
		}
	}
	return 0
}
