package suite

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/secret"
)

// vault keeps the credentials of a draft out of its file, by giving each a variable of the environment.
type vault struct {
	known     map[string]string     // by each value that is to be hidden, the name that its variable would get
	variables map[credential]string // those that the file reads
	names     []string              // of those, in order
}

type credential struct{ name, value string }

func newVault() *vault { return &vault{known: map[string]string{}, variables: map[credential]string{}} }

// hide returns the reference that stands for a credential in the file.
func (v *vault) hide(name, value string) string {
	c := credential{strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !isNameRune(r) }), "_"), value}
	if v.variables[c] == "" {
		variable := c.name
		for n := len(v.names) + 1; slices.Contains(v.names, variable); n++ {
			variable = c.name + "_" + strconv.Itoa(n)
		}
		v.variables[c] = variable
		v.names = append(v.names, variable)
		v.known[value] = cmp.Or(v.known[value], c.name)
	}
	return reference(envPrefix + v.variables[c])
}

// variableName names a credential that was in no variable.
func variableName(label string) string {
	return "MCP_" + strings.ToUpper(cmp.Or(strings.Trim(label, "-=:/ "), "secret"))
}

// template returns what the file must say for the text of an argument, with references in place of credentials.
func (v *vault) template(name, text string) string {
	if secret.IsArgument(name, text) {
		return v.hide(variableName(name), text)
	}
	for _, found := range secret.Recognize(text) {
		v.known[found.Within] = cmp.Or(v.known[found.Within], variableName(name))
		v.known[found.Secret] = cmp.Or(v.known[found.Secret], variableName(name))
	}
	pieces, masked := v.split(text), secret.Mask(text)
	cutsASecret := func(p part) bool { return !p.isVariable && !strings.Contains(masked, secret.Mask(p.text)) }
	if masked != text && slices.ContainsFunc(pieces, cutsASecret) {
		return v.hide(variableName(name), text)
	}
	var template strings.Builder
	for i, p := range pieces {
		switch {
		case p.isVariable:
			template.WriteString(v.hide(cmp.Or(v.known[p.text], variableName(name)), p.text))
		case i+1 < len(pieces):
			template.WriteString(beforeVariable(v.hideSecrets(name, p.text)))
		default:
			template.WriteString(v.hideSecrets(name, p.text))
		}
	}
	return template.String()
}

// split cuts a text into what may be shown and what must become a variable. Known values that overlap make one
// piece, since to cut out either would leave a part of the other.
func (v *vault) split(text string) (pieces []part) {
	const shortest = 5 // to be looked for inside other text, as pwd=x is
	hidden := make([]bool, len(text))
	for value := range v.known {
		for end := 0; len(value) >= shortest; {
			offset := strings.Index(text[end:], value)
			if offset < 0 {
				break
			}
			end += offset + len(value)
			for i := end - len(value); i < end; i++ {
				hidden[i] = true
			}
		}
	}
	start := 0
	for i := range hidden {
		if i+1 == len(text) || hidden[i+1] != hidden[i] {
			pieces = append(pieces, part{text[start : i+1], hidden[i]})
			start = i + 1
		}
	}
	return pieces
}

// hideSecrets hides the secrets of the run that the vault was not told of, such as those of --env-file.
func (v *vault) hideSecrets(name, text string) string {
	masked := secret.Mask(text)
	if masked == text {
		return escapeTemplate(text)
	}
	before, _, _ := strings.Cut(masked, secret.Masked)
	rest, isStart := strings.CutPrefix(text, before)
	value, isEnd := strings.CutSuffix(rest, masked[strings.LastIndexByte(masked, '*')+1:])
	if !isStart || !isEnd || value == "" {
		return v.hide(variableName(name), text)
	}
	after := rest[len(value):]
	return beforeVariable(escapeTemplate(before)) + v.hide(variableName(name), value) + escapeTemplate(after)
}

// mayHold reports whether there is any sign of a credential in text.
func (v *vault) mayHold(text string) bool {
	isInText := func(value string) bool { return strings.Contains(text, value) }
	return secret.Mentions(text) || secret.Mask(text) != text || secret.Recognize(text) != nil ||
		slices.ContainsFunc(slices.Collect(maps.Keys(v.known)), isInText)
}
