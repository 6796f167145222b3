package hosts

import (
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/mcp/filter"
	"mcpry/internal/secret"
)

// View is a definition as text to show. References stay unfilled.
type View struct {
	Command  string            `json:"command,omitzero"`
	Args     []string          `json:"args,omitempty"`
	Cwd      string            `json:"cwd,omitzero"`
	EnvFiles []string          `json:"envFiles,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	URL      string            `json:"url,omitzero"`
	Headers  map[string]string `json:"headers,omitempty"`
	Members  []string          `json:"members,omitempty"`
	Tools    filter.Rules      `json:"tools,omitzero"`
	Keep     bool              `json:"keep,omitzero"`
}

// Masked shows a definition without its credentials. Any value of a variable or header may be one.
func (d Definition) Masked() View {
	view := d.view(speller{maskWords, maskURL, func(_ string, value Text) string { return maskValue(value) }})
	for _, word := range d.Members {
		view.Members = append(view.Members, strings.Join(secret.MaskArgs(strings.Split(word, " ")), " "))
	}
	return view
}

// speller turns each kind of text in a definition into one to show.
type speller struct {
	words   func([]Text) []string
	url     func(Text) string
	setting func(name string, value Text) string
}

func (d Definition) view(spell speller) View {
	settings := func(texts map[string]Text) map[string]string {
		shown := map[string]string{}
		for name, text := range texts {
			shown[name] = spell.setting(name, text)
		}
		return shown
	}
	v := View{
		Cwd:      spell.words([]Text{d.Cwd})[0],
		EnvFiles: spell.words(d.EnvFiles),
		Env:      settings(d.Env),
		URL:      spell.url(d.URL),
		Headers:  settings(d.Headers),
		Tools:    d.Tools,
		Keep:     d.Keep,
	}
	if command := spell.words(d.Command); len(command) > 0 {
		v.Command, v.Args = command[0], command[1:]
	}
	return v
}

// Summary is the command line or the URL.
func (v View) Summary() string {
	if v.Members != nil {
		return "a group of " + strings.Join(v.Members, ", ")
	}
	if v.Command == "" {
		return v.URL
	}
	words := append([]string{v.Command}, v.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Describe returns the lines by which to judge an entry: what runs, and which
// of the user's values go where. Unless in full, credentials are masked.
func (e *Entry) Describe(inFull bool) []string {
	spell := speller{maskWords, maskURL, maskForApproval}
	if inFull {
		spell = speller{spellWords, spellInFull, func(_ string, value Text) string { return spellInFull(value) }}
	}
	v := e.view(spell)
	var lines []string
	line := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-9s", label)+fmt.Sprintf(format, args...))
	}
	reads := func(t Text, format string, args ...any) {
		for _, part := range t.references() {
			if part.IsLikelyText() && !inFull {
				part.Value = secret.Masked
			}
			line("reads", "%s into %s", part.Source(), fmt.Sprintf(format, args...))
		}
	}
	if e.URL != nil {
		line("contacts", "%s", v.Summary())
	} else {
		line("runs", "%s", v.Summary())
		if v.Cwd == "" {
			v.Cwd = Abbreviate(e.Folder)
		}
		line("in", "%s", v.Cwd)
	}
	for _, file := range v.EnvFiles {
		line("loads", "%s", file)
	}
	for _, name := range sortedNames(e.Env) {
		line("sets", "%s=%s", name, v.Env[name])
	}
	for _, name := range sortedNames(e.Headers) {
		line("sends", "%s: %s", name, v.Headers[name])
	}
	if e.OAuth.ClientID != nil {
		line("logs in", "as the client %s", spell.words([]Text{e.OAuth.ClientID})[0])
	}
	if e.OAuth.Scopes != nil {
		line("asks for", "%s", strings.Join(e.OAuth.Scopes, " "))
	}
	if e.OAuth.RedirectURI != nil {
		line("returns", "to %s", spell.url(e.OAuth.RedirectURI))
	}
	if !e.Tools.IsZero() {
		line("offers", "%s", strings.Join(DescribeTools(e.Tools), ", "))
	}
	reads(e.OAuth.references(), "the login")
	reads(e.URL, "the URL")
	reads(slices.Concat(e.Command...), "the command")
	reads(slices.Concat(e.Cwd, slices.Concat(e.EnvFiles...)), "a path")
	for _, name := range sortedNames(e.Env) {
		reads(e.Env[name], "%s", name)
	}
	for _, name := range sortedNames(e.Headers) {
		reads(e.Headers[name], "the header %s", name)
	}
	return lines
}

// Source says in words where a reference gets its value.
func (p Part) Source() string { return "the " + string(p.Kind) + " " + p.Value }

func spellWords(texts []Text) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = spellInFull(text)
	}
	return words
}

func spellInFull(text Text) string {
	return text.Expand(func(part Part) string {
		if part.Kind == Input && part.Default != nil {
			part.Value += ":-" + *part.Default
		}
		return ownNotation.spell(Text{part})
	})
}
