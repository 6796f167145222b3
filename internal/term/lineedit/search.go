package lineedit

import (
	"strings"
	"unicode/utf8"
)

// search is Ctrl-R: the newest entry that holds the query, in any letter case.
type search struct {
	entries []string
	query   string
	at      int // of the match; len(entries) before there is one
	failed  bool
}

func newSearch(entries []string) *search { return &search{entries: entries, at: len(entries)} }

func (s *search) match() string {
	if s.at == len(s.entries) {
		return ""
	}
	return s.entries[s.at]
}

// find looks at the entries before this one, for a match other than skip.
func (s *search) find(before int, skip string) {
	query := strings.ToLower(s.query)
	for i := before - 1; i >= 0; i-- {
		if s.entries[i] != skip && strings.Contains(strings.ToLower(s.entries[i]), query) {
			s.at = i
			s.failed = false
			return
		}
	}
	s.failed = true
}

func (s *search) frame() frame {
	label := "search"
	if s.failed {
		label = "no match for"
	}
	return frame{prompt: "(" + label + " '" + s.query + "') ", before: s.match()}
}

// searchKey reports whether the key was the search's. Any other takes the match, and acts on it.
func (e *entry) searchKey(k key) bool {
	s := e.search
	switch k.code {
	case "":
		s.query += k.text
		s.find(min(s.at+1, len(s.entries)), "")
	case keyBackspace:
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.query = s.query[:len(s.query)-size]
		s.find(len(s.entries), "")
	case ctrlR:
		s.find(s.at, s.match())
	case ctrlG, keyEscape:
		e.search = nil
	default:
		e.search = nil
		if s.match() != "" {
			e.buffer.set(s.match())
		}
		// Enter runs only a line that was asked for.
		return k.code == keyEnter && (s.failed || s.match() == "")
	}
	return true
}
