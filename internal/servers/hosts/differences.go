package hosts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpry/internal/secret"
)

// Differences returns what tells apart the entries whose masked command line or URL is the same.
// A value that may be secret is given a number, which is equal for equal values.
func Differences(entries []*Entry) map[*Entry][]string {
	alike := map[string][]*Entry{}
	for _, e := range entries {
		if e.Err == nil {
			summary := e.Masked().Summary()
			alike[summary] = append(alike[summary], e)
		}
	}
	differences := map[*Entry][]string{}
	for _, group := range alike {
		byLabel := map[string][]trait{}
		for _, e := range group {
			for _, t := range e.traits() {
				t.of = e
				byLabel[t.label] = append(byLabel[t.label], t)
			}
		}
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			traits := byLabel[label]
			numbers := numberValues(traits)
			if len(numbers) == 1 && len(traits) == len(group) {
				continue
			}
			for _, t := range traits {
				if t.isSecret {
					t.value = fmt.Sprintf("%s#%d", secret.Masked, numbers[t.value])
				}
				differences[t.of] = append(differences[t.of], label+t.value)
			}
		}
	}
	return differences
}

// trait is one thing in an entry that its summary does not show.
type trait struct {
	of       *Entry
	label    string
	value    string
	isSecret bool
}

func (e *Entry) traits() []trait {
	words := spellWords(append(slices.Clone(e.Command), e.URL))
	traits := []trait{{label: "masked part ", value: strings.Join(words, "\x00"), isSecret: true}}
	add := func(label, name string, value Text) {
		if value != nil {
			text := spellInFull(value)
			isSecret := maskValue(value) != text && !secret.IsSetting(name, text)
			traits = append(traits, trait{label: label, value: text, isSecret: isSecret})
		}
	}
	for name, value := range e.Env {
		add(name+"=", name, value)
	}
	for name, value := range e.Headers {
		add(name+": ", name, value)
	}
	add("client ", "", e.OAuth.ClientID)
	if e.Command != nil {
		folder := cmp.Or(maskWords([]Text{e.Cwd})[0], e.Folder)
		traits = append(traits, trait{label: "in ", value: Abbreviate(folder)})
	}
	if e.EnvFiles != nil {
		traits = append(traits, trait{label: "loads ", value: strings.Join(maskWords(e.EnvFiles), " ")})
	}
	return traits
}

func numberValues(traits []trait) map[string]int {
	numbers := map[string]int{}
	for _, t := range traits {
		numbers[t.value] = cmp.Or(numbers[t.value], len(numbers)+1)
	}
	return numbers
}
