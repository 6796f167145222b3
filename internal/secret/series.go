package secret

import (
	"slices"
	"sync"
)

// Series holds credentials that replace one another, such as the tokens of a login. A proxy that refreshes for
// weeks would otherwise search all its output for thousands of dead ones. The zero value is ready for use.
type Series struct {
	mu     sync.Mutex
	values []string // oldest first
}

// seriesLength leaves a wide margin, since a server may repeat a token some time after it was replaced.
const seriesLength = 64

// Add marks values as secret until many newer ones have followed. Adding one again makes it the newest.
func (s *Series) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		i := slices.Index(s.values, value)
		switch {
		case i >= 0:
			s.values = append(slices.Delete(s.values, i, i+1), value)
		case value != "" && !isKnown(value): // one that another part of the program added is not ours to forget
			s.values = append(s.values, value)
		}
		Add(value)
	}
	for len(s.values) > seriesLength {
		forget(s.values[0])
		s.values = slices.Delete(s.values, 0, 1)
	}
}

func isKnown(value string) bool {
	known.RLock()
	defer known.RUnlock()
	return known.values[value]
}

func forget(value string) {
	known.Lock()
	defer known.Unlock()
	if !known.values[value] {
		return
	}
	delete(known.values, value)
	for _, text := range spellingsOf(value) {
		// Another value may be spelt the same, and keeps its own entry.
		if i := slices.IndexFunc(known.spellings, func(s spelling) bool { return s.text == text }); i >= 0 {
			known.spellings = slices.Delete(known.spellings, i, i+1)
		}
	}
}
