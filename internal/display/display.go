// Package display words values for people, in any medium: a count with its noun, a size, a shell line. Its
// escapes make visible what could drive a terminal or hide from a reader. It writes nothing itself.
package display

import (
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
)

// Size returns a number of bytes in a unit that suits it.
func Size(bytes int) string {
	const unit = 1024
	switch {
	case bytes < unit:
		return fmt.Sprintf("%d B", bytes)
	case bytes < unit*unit:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/unit)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/unit/unit)
}

// Duration returns a time to about three digits.
func Duration(d time.Duration) string {
	precision := time.Microsecond
	for d >= 1000*precision && precision < time.Second {
		precision *= 10
	}
	return d.Round(precision).String()
}

// Count returns "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Quote joins words for a POSIX shell. It prefers quotes to backslashes, which are harder to read.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if shellquote.Join(word) != word || strings.HasPrefix(word, "#") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
