// Package secret keeps the one set of values that no output of this run may show.
//
// Whoever first handles a credential adds it: AddGiven for a value that the user gives to a server, AddArgs,
// AddURL and AddHeader for those inside a command line or a request, and Add for one that is certain, such as
// a token. Whoever writes text out calls Mask or MaskJSON: the terminal, the tap, recordings, reports and
// saved files. The set is global because a secret is one wherever it turns up, and a set that had to be
// passed along would leak wherever someone forgot to.
package secret

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

// Masked stands in for a credential.
const Masked = "***"

// spelling is one way that a secret may be written.
type spelling struct {
	text    string
	standIn string
	isWord  bool // it could be part of an innocent word, so it counts only on its own
}

var known struct {
	sync.RWMutex
	values    map[string]bool
	spellings []spelling
}

// Add marks values as secret for the rest of the run.
func Add(values ...string) {
	const shortest = 4 // masking every "x" would wreck the output, and protect nothing
	for _, value := range values {
		if len(value) >= shortest {
			AddAs(value, Masked)
		}
	}
}

// AddAs is Add with another stand-in, such as the name of the variable that holds the value.
// A value keeps the first stand-in that it gets.
func AddAs(value, standIn string) {
	known.Lock()
	defer known.Unlock()
	if known.values == nil {
		known.values = map[string]bool{}
	}
	if known.values[value] {
		return
	}
	known.values[value] = true
	for _, text := range spellingsOf(value) {
		known.spellings = append(known.spellings, spelling{text, standIn, isWordLike(text)})
	}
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
