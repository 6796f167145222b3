package suite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/fault"
)

// parseYAML reads one document. That of an empty file is null.
func parseYAML(data []byte) (*node, error) {
	if mostValues(data) > maxValues {
		return nil, fault.Usage.Errorf("it holds too many values").WithHint("split it into several files")
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	root := &node{line: 1}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxMistake(data, err)
		}
		next, err := (&composer{anchored: map[*yaml.Node]*node{}}).compose(document.Content[0], 1)
		switch {
		case err != nil:
			return nil, err
		case root.isNull():
			root = next
		case !next.isNull():
			return nil, mistake(next.line, "a second YAML document starts here").WithHint("give each document a file of its own")
		}
	}
}

// mostValues counts the signs of which each item or field of YAML needs one.
func mostValues(data []byte) (n int) {
	for _, sign := range ",:-?[{" {
		n += bytes.Count(data, []byte{byte(sign)})
	}
	return n
}

// syntaxMistake recognises the usual causes. It does not quote the line, which may hold a credential.
func syntaxMistake(data []byte, err error) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return mistake(1, "this is not YAML: %v", err)
	}
	if strings.Contains(cause.Message, "max depth") {
		return tooDeep(cause.Mark.Line)
	}
	if cause.Stage == yaml.ReaderStage {
		return mistake(lineAt(data, cause.Mark.Index), "this is not UTF-8 text: %s", cause.Message).WithHint("save the file as UTF-8")
	}
	lines := strings.Split(string(data), "\n")
	number := min(max(cause.Mark.Line, 1), len(lines))
	line, invalid := lines[number-1], mistake(number, "this is not YAML: %s", cause.Message)
	switch {
	case strings.Contains(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t"):
		invalid.Hint = "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		invalid.Hint = "remove the lines of ``` that came with it"
	case bytes.Contains(data, []byte(":\u00a0")):
		invalid.Hint = fmt.Sprintf("line %d has a no-break space after its colon; type a plain one", lineAt(data, bytes.Index(data, []byte(":\u00a0"))))
	case strings.Contains(line, "${") && strings.Contains(cause.ContextMsg, "flow"):
		invalid.Hint = `inside { } or [ ], put a variable in quotes, as in {city: "${town}"}; it keeps its type`
	case cause.ContextMark.Line > 0 && cause.ContextMark.Line != number:
		invalid.Hint = fmt.Sprintf("check the indentation, quotes and brackets from line %d on", cause.ContextMark.Line)
	default:
		invalid.Hint = `put quotes around a value that has ": " in it, or starts with a sign such as * or @`
	}
	return invalid
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

// composer turns the library's tree into nodes. An anchored value is built
// once and shared, so a file that would explode is measured and not expanded.
type composer struct {
	anchored map[*yaml.Node]*node // nil while it is being built
	expanded int
}

func (c *composer) compose(source *yaml.Node, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, tooDeep(source.Line)
	}
	if source.Kind == yaml.AliasNode {
		return c.alias(source, depth)
	}
	if source.Anchor != "" {
		c.anchored[source] = nil
	}
	n := &node{line: source.Line, text: source.Value, weight: nodeWeight + len(source.Value)}
	if source.Style&yaml.TaggedStyle != 0 {
		if n.tag = source.ShortTag(); source.Kind != yaml.ScalarNode || !slices.Contains(scalarTags, n.tag) {
			return nil, mistake(n.line, "the YAML tag %s is not supported", n.tag).WithHint("put quotes around text that starts with !")
		}
	} else if source.Kind == yaml.ScalarNode && source.Style != 0 {
		n.tag = stringTag
	}
	children := make([]*node, len(source.Content))
	for i, content := range source.Content {
		child, err := c.compose(content, depth+1)
		if err != nil {
			return nil, err
		}
		children[i], n.weight, n.height = child, n.weight+child.weight, max(n.height, child.height+1)
	}
	var err error
	switch source.Kind {
	case yaml.SequenceNode:
		n.kind, n.items = listNode, children
	case yaml.MappingNode:
		n.kind = mapNode
		n.fields, err = pairUp(children)
	}
	if source.Anchor != "" {
		c.anchored[source] = n
	}
	return n, err
}

func (c *composer) alias(source *yaml.Node, depth int) (*node, error) {
	n := c.anchored[source.Alias]
	if n == nil {
		return nil, mistake(source.Line, "the alias *%s is inside its own anchor", source.Value)
	}
	if c.expanded += n.weight; c.expanded > maxExpansion {
		return nil, mistake(source.Line, "the aliases expand to more than %s", display.Size(maxExpansion))
	}
	if depth+n.height > maxDepth {
		return nil, tooDeep(source.Line)
	}
	return n, nil
}

func tooDeep(line int) error {
	return mistake(line, "this is nested more than %d levels deep", maxDepth)
}

// pairUp makes fields of keys and values. A map's own keys win over those that << merges in.
func pairUp(children []*node) ([]field, error) {
	fields, lines := make([]field, 0, len(children)/2), map[string]int{}
	var merged []*node
	for pair := range slices.Chunk(children, 2) {
		key, value := pair[0], pair[1]
		switch isMerge := key.text == "<<" && key.tag == ""; {
		case key.kind != scalarNode:
			return nil, mistake(key.line, "a key must be text").WithHint("put quotes around a value that starts with { or [")
		case isMerge && value.kind == listNode:
			merged = append(merged, value.items...)
		case isMerge:
			merged = append(merged, value)
		case lines[key.text] != 0:
			return nil, mistake(key.line, "%s is given twice; the first is on line %d", key.text, lines[key.text])
		default:
			fields, lines[key.text] = append(fields, field{key.text, key.line, value}), key.line
		}
	}
	for _, source := range merged {
		if source.kind != mapNode {
			return nil, mistake(source.line, "<< merges only maps")
		}
		for _, f := range source.fields {
			if lines[f.name] == 0 {
				fields, lines[f.name] = append(fields, f), f.line
			}
		}
	}
	return fields, nil
}
