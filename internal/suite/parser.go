package suite

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
)

// lineError is a mistake at a line of a test file.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return e.message }

func mistake(line int, format string, args ...any) *fault.Error {
	return &fault.Error{Kind: fault.Usage, Err: &lineError{line, fmt.Sprintf(format, args...)}}
}

// parser reads nodes, and keeps the first mistake. After one, what it returns does not matter.
type parser struct {
	err         error
	saved       map[string]*test       // the step that last saved each variable
	expressions map[string]*expression // by their text, since to compile costs more than a call

	snapshotNames map[string]int // how many tests have asked for each
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// keys checks that n is a map with no key but these.
func (p *parser) keys(n *yaml.Node, what string, known []string) {
	if n.Kind != yaml.MappingNode {
		p.fail(mistake(n.Line, "%s must be a map, with keys such as %s", what, known[0]))
	}
	for key := range fields(n) {
		if !slices.Contains(known, key.Value) {
			hint := "choose from " + strings.Join(known, ", ")
			if suggest.Nearest(key.Value, known) != "" {
				hint = suggest.Hint(key.Value, known)
			}
			p.fail(mistake(key.Line, "unknown key %q in %s", key.Value, what).WithHint("%s", hint))
			return
		}
	}
}

// text returns a scalar that is not empty, as it was written.
func (p *parser) text(n *yaml.Node, key string) string {
	switch {
	case n == nil:
		return ""
	case n.Kind != yaml.ScalarNode:
		p.fail(mistake(n.Line, "%s must be text", key).WithHint("put quotes around text that starts with { or ["))
	case n.Value == "":
		p.fail(mistake(n.Line, "%s is empty", key).WithHint("give it a value, in quotes if it starts with #"))
	}
	return n.Value
}

// texts returns one scalar, or a list of them.
func (p *parser) texts(n *yaml.Node, key string) []*yaml.Node {
	if n != nil && len(items(n)) == 0 {
		p.fail(mistake(n.Line, "%s is an empty list", key))
	}
	for _, item := range items(n) {
		if key != "server" || !isString(item) || n == item { // a program may take an empty argument
			p.text(item, key)
		}
	}
	return items(n)
}

// settings returns a map of scalars.
func (p *parser) settings(n *yaml.Node, what string) *yaml.Node {
	if !isNull(n) && !isMap(n) {
		p.fail(mistake(n.Line, "%s must be a map, as in {NAME: value}", what))
	}
	for key, value := range fields(n) {
		if !isString(value) {
			p.text(value, what+" "+key.Value)
		}
	}
	return n
}

func (p *parser) number(n *yaml.Node, key string, fallback int) int {
	if n == nil {
		return fallback
	}
	number, err := strconv.Atoi(n.Value)
	if err != nil || number < 1 {
		p.fail(mistake(n.Line, "%s must be a whole number above zero", key))
	}
	return number
}

func (p *parser) boolean(n *yaml.Node, key string, fallback bool) bool {
	if n == nil {
		return fallback
	}
	value := yamlScalar(n.Value).Raw()
	if value != "true" && value != "false" {
		p.fail(mistake(n.Line, "%s must be true or false", key))
	}
	return value == "true"
}

// references checks the variables under some nodes, and returns them.
func (p *parser) references(nodes ...*yaml.Node) []use {
	const escape = "write $${ for the text ${"
	var uses []use
	for _, u := range usesIn(nodes...) {
		switch name, isEnv := strings.CutPrefix(u.name, envPrefix); {
		case !isName(name):
			p.fail(mistake(u.line, "a variable is written as ${name} or ${env:NAME}").WithHint(escape))
		case !isEnv && p.saved[name] == nil && p.err == nil:
			hint := fmt.Sprintf("save it in an earlier step, read the environment with ${env:%s}, or %s", name, escape)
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

// jq compiles an expression, which needs no values for its variables yet.
func (p *parser) jq(n *yaml.Node) {
	if p.expressions[n.Value] == nil {
		compiled, err := compileExpression(n.Value)
		if err != nil {
			p.fail(mistake(n.Line, "%v", err))
		}
		p.expressions[n.Value] = compiled
	}
}
