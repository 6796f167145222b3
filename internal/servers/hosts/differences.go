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
		byLabel := map[string]map[*Entry]trait{}
		for _, e := range group {
			for _, t := range e.traits() {
				if byLabel[t.label] == nil {
					byLabel[t.label] = map[*Entry]trait{}
				}
				byLabel[t.label][e] = t
			}
		}
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			for e, phrase := range tellApart(group, byLabel[label]) {
				differences[e] = append(differences[e], phrase)
			}
		}
	}
	return differences
}

// trait is one thing in an entry that its summary does not show.
type trait struct {
	label    string
	value    string
	isSecret bool
}

func (e *Entry) traits() []trait {
	words := spellWords(append(slices.Clone(e.Command), e.URL))
	traits := []trait{{"masked part ", strings.Join(words, "\x00"), true}}
	add := func(label, name string, value Text) {
		if value != nil {
			isSecret := maskValue(value) != spellInFull(value) && !secret.IsSetting(name, spellInFull(value))
			traits = append(traits, trait{label, spellInFull(value), isSecret})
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

// tellApart returns a phrase for each entry that has a trait, unless the whole group has it alike.
func tellApart(group []*Entry, traits map[*Entry]trait) map[*Entry]string {
	numbers := map[string]int{}
	phrases := map[*Entry]string{}
	for _, e := range group {
		t, has := traits[e]
		if !has {
			continue
		}
		numbers[t.value] = cmp.Or(numbers[t.value], len(numbers)+1)
		phrases[e] = t.label + t.value
		if t.isSecret {
			phrases[e] = fmt.Sprintf("%s%s#%d", t.label, secret.Masked, numbers[t.value])
		}
	}
	if len(numbers) == 1 && len(traits) == len(group) {
		return nil
	}
	return phrases
}
