// Package secret keeps the one set of values that no output of this run may show.
//
// Whoever first handles a credential adds it: Add for one that is certain, such as a token, and AddGiven and its
// kin for what the user gives to a server, which is judged by its name and its looks. Whoever writes text out
// calls Mask or MaskJSON: the terminal, the tap, recordings, reports and saved files. The set is global because a
// secret is one wherever it turns up, and a set that had to be passed along would leak wherever someone forgot to.
//
// MaskArgs, MaskURL and MaskArgument also hide by place and form, for text whose secrets may never have been added.
package secret

import (
	"slices"
	"sync"
)

// Masked stands in for a credential.
const Masked = "***"

const shortestSecret = 4 // masking every "x" would wreck the output, and protect nothing

// spelling is one way that a secret may be written.
type spelling struct {
	value   string
	text    string
	standIn string
	isWord  bool // it could be part of an innocent word, so it counts only on its own
}

var known struct {
	sync.RWMutex
	spellings []spelling
}

// Add marks values as secret for the rest of the run.
func Add(values ...string) {
	for _, value := range values {
		if len(value) >= shortestSecret {
			AddAs(value, Masked)
		}
	}
}

// AddAs is Add with another stand-in, such as the name of the variable that holds the value.
// A value keeps the first stand-in that it gets.
func AddAs(value, standIn string) {
	known.Lock()
	defer known.Unlock()
	if slices.ContainsFunc(known.spellings, spells(value)) {
		return
	}
	for _, text := range spellingsOf(value) {
		known.spellings = append(known.spellings, spelling{value, text, standIn, isWordLike(text)})
	}
}

func spells(value string) func(spelling) bool {
	return func(s spelling) bool { return s.value == value }
}

// Values returns the secrets so far, for another process of the same user that must mask them too.
func Values() (values []string) {
	known.RLock()
	defer known.RUnlock()
	for _, s := range known.spellings {
		values = append(values, s.value)
	}
	return slices.Compact(values)
}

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
	return slices.ContainsFunc(known.spellings, spells(value))
}

func forget(value string) {
	known.Lock()
	defer known.Unlock()
	known.spellings = slices.DeleteFunc(known.spellings, spells(value))
}
