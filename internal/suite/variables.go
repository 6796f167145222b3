package suite

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
)

const envPrefix = "env:"

// variables holds the values of ${name} and ${env:NAME}, by what is between the braces.
type variables map[string]rawjson.Value

// part is a piece of a scalar: literal text, or the name of a variable.
type part struct {
	text       string
	isVariable bool
}

func (p part) isEnv() bool { return p.isVariable && strings.HasPrefix(p.text, envPrefix) }

// splitTemplate finds the variables in text. Before a brace, $$ stands for a dollar sign.
func splitTemplate(text string) []part {
	var parts []part
	for text != "" {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return append(parts, part{text: text})
		}
		plain := strings.TrimRight(before, "$")
		dollars := len(before) - len(plain) + 1
		plain += strings.Repeat("$", dollars/2)
		if dollars%2 == 0 {
			parts = append(parts, part{text: plain + "{"})
			text = after
			continue
		}
		if plain != "" {
			parts = append(parts, part{text: plain})
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			name = "" // which is no name, and so is refused
		}
		parts = append(parts, part{name, true})
		text = rest
	}
	return parts
}

// escapeTemplate returns what a file must say for this very text.
func escapeTemplate(text string) string {
	pieces := strings.Split(text, "${")
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = beforeVariable(piece) + "$"
	}
	return strings.Join(pieces, "${")
}

// beforeVariable doubles the dollar signs that end text, for ${ to follow it.
func beforeVariable(text string) string { return text + text[len(strings.TrimRight(text, "$")):] }

func reference(name string) string { return "${" + name + "}" }

// text fills in the variables of a template.
func (v variables) text(template string) string { return v.fill(template, rawjson.Value.Text) }

// fill is text with each value written by a function.
func (v variables) fill(template string, write func(rawjson.Value) string) string {
	var b strings.Builder
	for _, p := range splitTemplate(template) {
		if p.isVariable {
			b.WriteString(write(v[p.text]))
		} else {
			b.WriteString(p.text)
		}
	}
	return b.String()
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func endsName(r rune) bool { return !isNameRune(r) && r != '-' }

func isName(name string) bool { return name != "" && !strings.ContainsFunc(name, endsName) }

// usesIn returns the variables in the values under some nodes.
func usesIn(nodes ...*yaml.Node) (uses []use) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		for _, p := range splitTemplate(n.Value) {
			if p.isVariable {
				uses = append(uses, use{name: p.text, line: n.Line})
			}
		}
		for i, child := range n.Content {
			if !isMap(n) || i%2 == 1 {
				uses = append(uses, usesIn(child)...)
			}
		}
	}
	return uses
}

// use is a variable at one place in a file.
type use struct {
	name string
	line int
	from *test // the step that saves it; nil for one from the environment
}

func isWholeVariable(n *yaml.Node) bool {
	parts := splitTemplate(n.Value)
	return len(parts) == 1 && parts[0].isVariable
}

// regexp compiles a pattern in which each variable stands for its very text.
func (v variables) regexp(template string) (*regexp.Regexp, error) {
	literally := func(value rawjson.Value) string { return "(?:" + regexp.QuoteMeta(value.Text()) + ")" }
	return regexp.Compile(v.fill(template, literally))
}
