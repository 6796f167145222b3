// Package suggest finds the name that a person probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the edit distance, whose cost is quadratic.
const longestName = 200

// Nearest returns the name closest to typed, or "" when none is close.
func Nearest(typed string, names []string) string {
	if typed == "" || len(typed) > longestName {
		return ""
	}
	typed = strings.ToLower(typed)
	allowed := min(len(typed)-1, max(2, len(typed)/3))
	best, bestDistance := "", allowed+1
	for _, name := range names {
		if len(name) > longestName {
			continue
		}
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) >= 3 && strings.Contains(lower, typed) {
			distance = min(distance, allowed)
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}

// Hint says "did you mean" where a name is close, and otherwise lists the
// first few. It is "" when there are no names.
func Hint(typed string, names []string) string {
	const shown = 8
	switch nearest := Nearest(typed, names); {
	case nearest != "":
		return fmt.Sprintf("did you mean %s?", nearest)
	case len(names) == 0:
		return ""
	case len(names) > shown:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return "choose from " + strings.Join(names, ", ")
}
