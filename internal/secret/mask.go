package secret

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

// span is a place in a text where a secret stands.
type span struct {
	start, end int
	standIn    string
}

// Mask replaces each secret in text, and the start of one that an excerpt has cut short.
func Mask(text string) string { return replace(text, find(text)) }

func replace(text string, spans []span) string {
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
			if !isWordLike(m.Name) { // a password such as "name" must not undo the shape of a message
				m.Name = Mask(m.Name)
			}
			members = append(members, rawjson.Field(m.Name, MaskJSON(m.Value)))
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
			if n := overlap(text[:cut], s.text); n >= shortestSecret {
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

// overlap returns how much of the start of value the text ends in.
func overlap(text, value string) int {
	for n := min(len(value)-1, len(text)); n > 0; n-- {
		if strings.HasSuffix(text, value[:n]) {
			return n
		}
	}
	return 0
}

// Stream masks text that arrives in pieces, where one secret may be spread over several. The zero value is ready.
type Stream struct{ held string }

// Add returns as much of the text as is safe to show. It holds back an end that may be the start of a secret.
func (s *Stream) Add(piece string) string {
	text := s.held + piece
	safe := len(text) - unfinished(text)
	for moved := true; moved; { // a secret may end with what another starts with
		moved = false
		for _, found := range find(text) {
			if found.start < safe && safe < found.end {
				safe, moved = found.start, true
			}
		}
	}
	s.held = text[safe:]
	return Mask(text[:safe])
}

// Flush returns what is held, at the end of the text.
func (s *Stream) Flush() string {
	rest := Mask(s.held)
	s.held = ""
	return rest
}

// unfinished returns the length of the longest end of a text that a secret starts with.
func unfinished(text string) (longest int) {
	known.RLock()
	defer known.RUnlock()
	for _, s := range known.spellings {
		longest = max(longest, overlap(text, s.text))
	}
	return longest
}

// spellingsOf returns a value as it is, and as JSON, Python, a URL or a log of single lines would write it.
func spellingsOf(value string) []string {
	inJSON := func(text string) string {
		quoted := rawjson.String(text).Raw()
		return quoted[1 : len(quoted)-1]
	}
	spellings := []string{strings.TrimSpace(value)}
	if strings.ContainsFunc(value, needsEscaping) {
		once := inJSON(value)
		forHTML := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(once)
		for _, text := range []string{once, forHTML, inASCII(once), strings.ReplaceAll(once, "/", `\/`)} {
			spellings = append(spellings, text, inJSON(text))
		}
		inQuery := url.QueryEscape(value)
		spellings = append(spellings, value, display.EscapeLine(value),
			strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value),
			inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(value),
			(&url.URL{Path: value}).EscapedPath())
	}
	const shortestLine = 6
	for line := range strings.Lines(value) {
		if line := strings.TrimSpace(line); len(line) >= shortestLine {
			spellings = append(spellings, line)
		}
	}
	slices.Sort(spellings)
	return slices.DeleteFunc(slices.Compact(spellings), func(text string) bool { return text == "" })
}

func needsEscaping(r rune) bool { return r > unicode.MaxASCII || !isWordRune(r) }

func isWordRune(r rune) bool {
	return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// inASCII escapes the inside of a JSON string as Python does.
func inASCII(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= unicode.MaxASCII {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// isWordLike keeps a password such as "postgres" from garbling a tool named postgres_query.
func isWordLike(text string) bool {
	const short, longestWord = 5, 11
	isLetters := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return len(text) <= short || isLetters && len(text) <= longestWord
}
