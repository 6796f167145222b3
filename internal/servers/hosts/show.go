package hosts

import (
	"fmt"
	"slices"
	"strings"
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
}

// Masked shows a definition without its credentials. Any value of a variable
// or header may be one.
func (d Definition) Masked() View {
	return d.view(maskWords, func(_ string, value Text) string { return maskValue(value) })
}

// Summary is the command line or the URL, masked.
func (d Definition) Summary() string { return d.Masked().Summary() }

func (d Definition) view(words func([]Text) []string, value func(name string, value Text) string) View {
	values := func(settings map[string]Text) map[string]string {
		shown := map[string]string{}
		for name, text := range settings {
			shown[name] = value(name, text)
		}
		return shown
	}
	v := View{Cwd: words([]Text{d.Cwd})[0], EnvFiles: words(d.EnvFiles), Env: values(d.Env), URL: words([]Text{d.URL})[0], Headers: values(d.Headers)}
	if command := words(d.Command); len(command) > 0 {
		v.Command, v.Args = command[0], command[1:]
	}
	return v
}

// Summary is the command line or the URL.
func (v View) Summary() string {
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
	v := e.view(maskWords, maskUnlessSteering)
	if inFull {
		v = e.view(spellWords, spellInFull)
	}
	var lines []string
	line := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-9s", label)+fmt.Sprintf(format, args...))
	}
	reads := func(t Text, format string, args ...any) {
		for _, part := range t {
			if part.Kind != Literal {
				line("reads", "%s into %s", part.Source(), fmt.Sprintf(format, args...))
			}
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
		words[i] = spellInFull("", text)
	}
	return words
}

func spellInFull(_ string, text Text) string {
	return text.Expand(func(part Part) string {
		if part.Kind == Input && part.Default != nil {
			part.Value += ":-" + *part.Default
		}
		return ownNotation.spell(Text{part})
	})
}
