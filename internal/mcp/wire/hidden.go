package wire

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// NewMasker returns what masks these credentials wherever a text repeats them.
func NewMasker(values ...string) *strings.Replacer {
	const shortest = 8 // masking "1" or "true" would wreck every message
	var pairs []string
	for _, value := range slices.Backward(slices.Sorted(slices.Values(values))) { // before any that it starts with
		if len(value) >= shortest {
			pairs = append(pairs, value, Masked, (&url.URL{Path: value}).EscapedPath(), Masked)
		}
	}
	return strings.NewReplacer(pairs...)
}

// hidden holds the values that are known to be credentials.
var hidden struct {
	sync.Mutex
	values map[string]bool
	masker atomic.Pointer[strings.Replacer]
}

// Hide marks values as credentials for the rest of the run. It is for those
// that no name gives away, such as a variable filled into the path of a URL.
func Hide(values ...string) {
	hidden.Lock()
	defer hidden.Unlock()
	if hidden.values == nil {
		hidden.values = map[string]bool{}
	}
	known := len(hidden.values)
	for _, value := range values {
		hidden.values[value] = true
	}
	if len(hidden.values) > known {
		hidden.masker.Store(NewMasker(slices.Collect(maps.Keys(hidden.values))...))
	}
}

// HideArgs hides the arguments that MaskArgs would, since a program that
// rejects one often prints it.
func HideArgs(args []string) {
	var secrets []string
	for i, masked := range MaskArgs(args) {
		if shown, ok := strings.CutSuffix(masked, Masked); ok && strings.HasPrefix(args[i], shown) {
			secrets = append(secrets, strings.TrimSpace(args[i][len(shown):]))
		}
		secrets = append(secrets, passwords(args[i])...)
	}
	Hide(secrets...)
}

// MaskHidden masks each value that was given to Hide.
func MaskHidden(text string) string {
	if masker := hidden.masker.Load(); masker != nil {
		return masker.Replace(text)
	}
	return text
}
