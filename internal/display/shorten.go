package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpry/internal/fault"
)

// Headline returns the start of a description, for one row of a list. It marks what it leaves out.
func Headline(text string) string {
	line, _, hasMore := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.TrimSpace(line)
	if hasMore {
		line += " …"
	}
	return fault.Excerpt(line, 80)
}

// FirstSentence returns a description's first sentence on one line, cut between words to about limit bytes.
// It ends in … unless it is the whole description.
func FirstSentence(text string, limit int) string {
	text = strings.TrimSpace(text)
	end := sentenceEnd(text)
	sentence := strings.Join(strings.Fields(text[:end]), " ")
	if len(sentence) > limit {
		if space := strings.LastIndexByte(sentence[:limit+1], ' '); space > limit/2 {
			limit = space
		}
		return fault.Excerpt(sentence, limit)
	}
	if end < len(text) {
		return sentence + " …"
	}
	return sentence
}

// sentenceEnd finds the first stop or line break that no small letter follows, or else the first empty line.
func sentenceEnd(text string) int {
	for i, r := range text {
		if strings.ContainsRune("。！？", r) {
			return i + utf8.RuneLen(r)
		}
		isStop := i > 0 && strings.IndexByte(".!?", text[i-1]) >= 0 && unicode.IsSpace(r) &&
			!strings.HasSuffix(text[:i], "e.g.") && !strings.HasSuffix(text[:i], "i.e.")
		if !isStop && r != '\n' {
			continue
		}
		next, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[i+1:], " \t\r"))
		if !unicode.IsLower(next) {
			return i
		}
	}
	return len(text)
}

// StartAndEnd keeps at most limit bytes of a text, half from each end, with a line between them that says how
// much is missing. It cuts between lines where that costs little, and never inside a character.
func StartAndEnd(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := limit / 2
	start := strings.ToValidUTF8(text[:half], "")
	end := strings.ToValidUTF8(text[len(text)-half:], "")
	if i := strings.LastIndexByte(start, '\n'); i > half*3/4 {
		start = start[:i]
	}
	if i := strings.IndexByte(end, '\n'); 0 <= i && i < half/4 {
		end = end[i+1:]
	}
	return fmt.Sprintf("%s\n[… %s cut …]\n%s", start, Size(len(text)-len(start)-len(end)), end)
}
