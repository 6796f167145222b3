package suite

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault/suggest"
)

// parser reads nodes, and keeps the first mistake. After one, what it returns does not matter.
type parser struct {
	err         error
	saved       map[string]*test // the step that last saved each variable
	expressions expressions
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// keys checks that n is a map with no key but these.
func (p *parser) keys(n *node, what string, known []string) {
	if n.kind != mapNode {
		p.fail(mistake(n.line, "%s must be a map, with keys such as %s", what, known[0]))
	}
	for _, f := range n.fields {
		if !slices.Contains(known, f.name) {
			hint := "choose from " + strings.Join(known, ", ")
			if suggest.Nearest(f.name, known) != "" {
				hint = suggest.Hint(f.name, known)
			}
			p.fail(mistake(f.line, "unknown key %q in %s", f.name, what).WithHint("%s", hint))
			return
		}
	}
}

// text returns a scalar that is not empty, as it was written.
func (p *parser) text(n *node, key string) string {
	switch {
	case n == nil:
		return ""
	case n.kind != scalarNode:
		p.fail(mistake(n.line, "%s must be text", key).WithHint("put quotes around text that starts with { or ["))
	case n.text == "":
		p.fail(mistake(n.line, "%s is empty", key).WithHint("give it a value, in quotes if it starts with #"))
	}
	return n.text
}

// texts returns one scalar, or a list of them.
func (p *parser) texts(n *node, key string) []*node {
	if n == nil {
		return nil
	}
	list := n.items
	if n.kind != listNode {
		list = []*node{n}
	} else if len(list) == 0 {
		p.fail(mistake(n.line, "%s is an empty list", key))
	}
	for _, item := range list {
		if key != "server" || item.tag != stringTag || n == item { // a program may take an empty argument
			p.text(item, key)
		}
	}
	return list
}

// settings returns a map of scalars.
func (p *parser) settings(n *node, key string) []field {
	if n == nil || n.isNull() {
		return nil
	}
	if n.kind != mapNode {
		p.fail(mistake(n.line, "%s must be a map, as in {NAME: value}", key))
	}
	for _, f := range n.fields {
		if f.value.tag != stringTag {
			p.text(f.value, key+" "+f.name)
		}
	}
	return n.fields
}

func (p *parser) number(n *node, key string, fallback int) int {
	if n == nil {
		return fallback
	}
	number, err := strconv.Atoi(n.text)
	if err != nil || number < 1 {
		p.fail(mistake(n.line, "%s must be a whole number above zero", key))
	}
	return number
}

func (p *parser) boolean(n *node, key string, fallback bool) bool {
	if n == nil {
		return fallback
	}
	value := yamlScalar(n.text).Raw()
	if value != "true" && value != "false" {
		p.fail(mistake(n.line, "%s must be true or false", key))
	}
	return value == "true"
}

// references checks the variables under n, and returns them.
func (p *parser) references(n *node) []use {
	const escape = "write $${ for the text ${"
	var uses []use
	for _, u := range usesIn(n) {
		switch name, isEnv := strings.CutPrefix(u.name, envPrefix); {
		case !isName(name):
			p.fail(mistake(u.line, "a variable is written as ${name} or ${env:NAME}").WithHint(escape))
		case !isEnv && p.saved[name] == nil && p.err == nil:
			hint := "save it in an earlier step, read the environment with " + reference(envPrefix+name) + ", or " + escape
			if nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(p.saved))); nearest != "" {
				hint = "did you mean " + reference(nearest) + "?"
			}
			p.fail(mistake(u.line, "no earlier step saves %s", reference(name)).WithHint("%s", hint))
		}
		u.from = p.saved[u.name]
		uses = append(uses, u)
	}
	return uses
}

// jq checks an expression before its variables have values.
func (p *parser) jq(n *node) {
	if _, err := p.expressions.compile(variables(nil).jq(n.text)); err != nil {
		p.fail(mistake(n.line, "%v", err))
	}
}
