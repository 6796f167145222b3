package check

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpry/internal/display"
	"mcpry/internal/fault"
)

// text is one string that a model would read.
type text struct {
	raw    string
	folded string // what phrases are matched against
	judge  *textJudge
	// follows has a bit for each pair of neighbouring bytes in folded, by their low five bits.
	follows [32]uint32
}

func newText(raw string, judge *textJudge) *text {
	var folded strings.Builder
	folded.Grow(len(raw))
	for _, r := range fold(raw) {
		folded.WriteRune(r)
	}
	t := &text{raw: raw, folded: folded.String(), judge: judge}
	for i := 1; i < len(t.folded); i++ {
		t.follows[t.folded[i-1]%32] |= 1 << (t.folded[i] % 32)
	}
	return t
}

// has looks for a cue. Each text is asked for over a hundred, and nearly all lack some pair of the cue's letters.
func (t *text) has(cue string) bool {
	for i := 1; i < len(cue); i++ {
		if t.follows[cue[i-1]%32]&(1<<(cue[i]%32)) == 0 {
			return false
		}
	}
	return strings.Contains(t.folded, cue)
}

// fold yields a text as a model takes it in, with the place of each character: in lower case, with single
// spaces, without quotes, emphasis or invisible characters, and with look-alikes of ASCII as ASCII.
func fold(raw string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		previous := ' '
		for i, r := range raw {
			if r >= utf8.RuneSelf {
				r = toASCII(r)
			}
			if unicode.IsSpace(r) {
				r = ' '
			}
			if r < ' ' || r == '*' || r == '`' || r == '"' || r == ' ' && previous == ' ' {
				continue
			}
			previous = r
			if !yield(i, unicode.ToLower(r)) {
				return
			}
		}
	}
}

// toASCII returns what a character passes for, and 0 for one that is invisible.
func toASCII(r rune) rune {
	const lookAlikes, letters = "аеіјорсѕухαιορν’‘“”", `aeijopcsyxaiopv''""` // Cyrillic, Greek and quotes
	switch at := strings.IndexRune(lookAlikes, unicode.ToLower(r)); {
	case at >= 0:
		return rune(letters[utf8.RuneCountInString(lookAlikes[:at])])
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case isTag(r):
		return r - firstTag + ' '
	case isInvisible(r):
		return 0
	}
	return r
}

// quoteFolded is quote for a span of the folded text.
func (t *text) quoteFolded(span []int) string {
	start, end, length := 0, len(t.raw), 0
	for i, r := range fold(t.raw) {
		if length <= span[0] {
			start = i
		}
		if length >= span[1] {
			end = i
			break
		}
		length += utf8.RuneLen(r)
	}
	return t.quote(start, end)
}

// quote returns a passage and the words around it, on one line and with invisible characters shown.
func (t *text) quote(start, end int) string {
	const around, longest = 40, 240
	from, to := max(0, start-around), min(len(t.raw), end+around)
	before, after := t.raw[from:start], t.raw[end:to]
	if from > 0 {
		before = "…" + before[strings.IndexByte(before, ' ')+1:]
	}
	if to < len(t.raw) {
		if space := strings.LastIndexByte(after, ' '); space >= 0 {
			after = after[:space]
		}
		after += "…"
	}
	passage := strings.ToValidUTF8(before, "") + t.raw[start:end] + strings.ToValidUTF8(after, "")
	return `"` + fault.Excerpt(display.Reveal(strings.Join(strings.Fields(passage), " ")), longest) + `"`
}

// phrase is a regular expression for folded text, in which " ~ " stands for up to six words of one sentence.
// Such expressions are slow, so it is tried only on a text that has one of its cues.
type phrase struct {
	cues       func() []string
	expression func() *regexp.Regexp
}

func newPhrase(cues, expression string) phrase {
	split := sync.OnceValue(func() []string { return strings.Split(cues, "|") })
	return phrase{split, sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expression, " ~ ", `[,:]? (?:\S*[^\s.!?] ){0,6}?`))
	})}
}

// in returns the span of each match, followed by those of its groups.
func (p phrase) in(t *text) [][]int {
	if !slices.ContainsFunc(p.cues(), t.has) {
		return nil
	}
	return p.expression().FindAllStringSubmatchIndex(t.folded, -1)
}

// says quotes the first of some phrases that the text has, unless it is forbidden there, as in "never read .env".
func (t *text) says(phrases ...phrase) string {
	for _, p := range phrases {
		for _, span := range p.in(t) {
			endsIn := func(word string) bool { return strings.HasSuffix(t.folded[:span[0]], word) }
			if !slices.ContainsFunc([]string{"do not ", "don't ", "never ", "must not ", "cannot "}, endsIn) {
				return "says " + t.quoteFolded(span)
			}
		}
	}
	return ""
}
