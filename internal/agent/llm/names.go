package llm

import (
	"fmt"
	"strings"
)

// maxNameLength is the longest name of a tool or an argument that every provider takes.
const maxNameLength = 64

// Names is a set of names that are taken.
type Names map[string]bool

// IsName reports whether every provider accepts a name.
func IsName(name string) bool { return Names{}.Claim(name) == name }

// Claim takes and returns a name that every provider accepts, as near to the one wanted as may be.
func (n Names) Claim(wanted string) string {
	stem := strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, wanted)
	if stem == "" || stem[0] == '-' || '0' <= stem[0] && stem[0] <= '9' {
		stem = "_" + stem
	}
	name := stem[:min(len(stem), maxNameLength)]
	// Counting on from the size of the set keeps many like names from costing a search each.
	for number := 2; n[name]; number = max(number+1, len(n)) {
		suffix := fmt.Sprintf("_%d", number)
		name = stem[:min(len(stem), maxNameLength-len(suffix))] + suffix
	}
	n[name] = true
	return name
}

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}
