package lineedit

import (
	"errors"
	"strings"
	"unicode/utf8"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Word is a word of a line, without its quotes, and the bytes that it came from.
type Word struct {
	Text       string
	Start, End int
}

// Split breaks a line into words as a shell does, but expands nothing. JSON
// needs no quotes at the start of a word, or after its first "=". A backslash
// is kept unless it escapes something, so C:\me\.ssh and \d+\.\d+ stay whole.
func Split(line string) ([]string, error) {
	words, err := Words(line)
	if err != nil {
		return nil, err
	}
	return Texts(words), nil
}

// Words is Split with positions. On an error, the last word is the unfinished one.
func Words(line string) ([]Word, error) {
	var s splitter
	s.scan(line)
	err := s.unclosed()
	s.endWord(len(line))
	return s.words, err
}

// Texts returns the words' texts.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// CompleteWord serves Options.Complete for a line of words. It gives find the
// finished words and the one being typed, and escapes what it returns.
func CompleteWord(line string, find func(words []string, typed string) []Candidate) (wordStart int, _ []Candidate) {
	words, _ := Words(line) // an open quote is the word being typed
	typed := Word{Start: len(line)}
	if last := len(words) - 1; last >= 0 && words[last].End == len(line) {
		words, typed = words[:last], words[last]
	}
	candidates := find(Texts(words), typed.Text)
	for i := range candidates {
		candidates[i].Value = escape(candidates[i].Value)
	}
	return typed.Start, candidates
}

// escape returns what Split reads as this one word. It uses backslashes, so
// that words which start alike still do.
func escape(word string) string {
	if !strings.ContainsAny(word, " \t'\"\\{[") {
		return word
	}
	var b strings.Builder
	for i, r := range word {
		startsJSON := (r == '{' || r == '[') && (i == 0 || i == strings.IndexByte(word, '=')+1)
		if startsJSON || strings.ContainsRune(" \t'\"\\", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Unfinished returns a function for Options.Incomplete: it reports whether a
// next line could close the JSON or the quote that the text leaves open.
func Unfinished() func(text string) bool { return rescanning((*splitter).continues) }

// InsideJSON returns a function that reports whether a text ends between the brackets of JSON, quoted or not.
func InsideJSON() func(text string) bool { return rescanning((*splitter).insideJSON) }

// rescanning returns a function that scans only what was added to its text since its last call.
func rescanning(judge func(*splitter) bool) func(text string) bool {
	s := new(splitter)
	return func(text string) bool {
		if !strings.HasPrefix(text, s.line) {
			s = new(splitter)
		}
		s.scan(text)
		return judge(s)
	}
}

// splitter is the state of a scan, which can go on when the line grows.
type splitter struct {
	line  string
	words []Word

	inWord bool
	start  int
	text   []byte
	value  int // where the text after the word's first "=" starts, or 0

	escaped bool // after a backslash
	quote   rune // the open quote of the shell
	depth   int  // of open JSON brackets
	inText  bool // inside a JSON string
	opened  int  // where the open quote or JSON starts
}

func (s *splitter) scan(line string) {
	at := len(s.line)
	s.line = line
	for at < len(line) {
		r, size := utf8.DecodeRuneInString(line[at:])
		if s.step(r, at) {
			s.text = append(s.text, line[at:at+size]...)
		}
		at += size
	}
}

// step reports whether the character belongs to the word's text.
func (s *splitter) step(r rune, at int) bool {
	switch {
	case s.depth > 0 || s.inText:
		s.stepJSON(r)
		return true
	case s.escaped:
		s.escaped = false
		if r == '\n' {
			s.inWord = len(s.text) > 0 || s.quote != 0
			return false
		}
		isSyntax := strings.ContainsRune(" \t'&", r) || (r == '{' || r == '[') && s.startsValue(at-1)
		if r != '"' && r != '\\' && (s.quote != 0 || !isSyntax) {
			s.text = append(s.text, '\\')
		}
		return true
	case s.quote != 0:
		s.escaped = r == '\\' && s.quote == '"'
		if r == s.quote {
			s.quote = 0
		}
		return s.quote != 0 && !s.escaped
	case r == ' ' || r == '\t' || r == '\n' || r == '\r':
		s.endWord(at)
		return false
	}
	if !s.inWord {
		s.inWord = true
		s.start = at
	}
	s.opened = at
	switch {
	case (r == '{' || r == '[') && s.startsValue(at),
		r == '"' && at == s.value && strings.HasSuffix(s.line[:at], ":="):
		s.stepJSON(r)
	case r == '\'' || r == '"':
		s.quote = r
		return false
	case r == '\\':
		s.escaped = true
		return false
	case r == '=' && s.value == 0:
		s.value = at + 1
	}
	return true
}

func (s *splitter) stepJSON(r rune) {
	switch {
	case s.escaped:
		s.escaped = false
	case s.inText:
		s.escaped = r == '\\'
		s.inText = r != '"'
	case r == '"':
		s.inText = true
	case r == '{' || r == '[':
		s.depth++
	case r == '}' || r == ']':
		s.depth--
	}
}

func (s *splitter) startsValue(at int) bool { return at == s.start || at == s.value }

func (s *splitter) endWord(at int) {
	if s.inWord {
		s.words = append(s.words, Word{string(s.text), s.start, at})
	}
	s.inWord = false
	s.text = s.text[:0]
	s.value = 0
}

// continues is false for what no next line can mend, and for an apostrophe
// inside a word, so that one mistake does not swallow the lines after it.
func (s *splitter) continues() bool {
	const checkedSize = 8 << 10 // beyond it, a check at every line would be slow
	switch {
	case s.inText:
		return false
	case s.depth > 0:
		return len(s.line)-s.opened > checkedSize || s.syntaxError().Incomplete
	case s.quote != 0:
		return s.startsValue(s.opened)
	}
	return s.escaped
}

func (s *splitter) insideJSON() bool {
	if s.quote == 0 {
		return s.depth > 0
	}
	quoted := s.line[s.opened+1:]
	return strings.HasPrefix(quoted, "{") || strings.HasPrefix(quoted, "[")
}

// syntaxError says what is wrong with the JSON that is still open.
func (s *splitter) syntaxError() *rawjson.SyntaxError {
	_, err := rawjson.Parse(s.line[s.opened:])
	syntax, _ := errors.AsType[*rawjson.SyntaxError](err)
	return syntax
}

func (s *splitter) unclosed() error {
	switch {
	case s.depth > 0 || s.inText:
		return fault.Usage.Errorf("%w", s.syntaxError()).WithDetails(fault.Excerpt(s.line[s.opened:], 200)).
			WithHint("close each bracket and quote; text that is not JSON goes in quotes")
	case s.quote != 0:
		before := s.line[:s.opened]
		column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return fault.Usage.Errorf("the %c at column %d is never closed", s.quote, column).
			WithHint(`close it, or write \%c for the character itself`, s.quote)
	case s.escaped:
		return fault.Usage.Errorf("the line ends in a backslash").WithHint(`write \\ for the character itself`)
	}
	return nil
}
