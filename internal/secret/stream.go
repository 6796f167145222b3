package secret

import "strings"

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
		for n := min(len(s.text)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, s.text[:n]) {
				longest = n
			}
		}
	}
	return longest
}
