package suite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/fault"
)

// The limits of a test file.
const (
	maxFileSize  = 32 << 20
	maxValues    = 1 << 20 // the library takes hundreds of bytes for each
	maxDepth     = 200
	maxExpansion = 32 << 20 // what aliases may add, in bytes
	nodeWeight   = 32       // what a node counts for beside its text
)

const stringTag = "!!str"

var scalarTags = []string{stringTag, "!!int", "!!float", "!!bool", "!!null"}

// parseYAML reads one document, and resolves its aliases and merges. That of an empty file is null.
// A scalar's Value stays the text that was written, since only a schema can say what 01234 or no means.
func parseYAML(data []byte) (*yaml.Node, error) {
	if mostValues(data) > maxValues {
		return nil, fault.Usage.Errorf("it holds too many values").WithHint("split it into several files")
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	root := plainNode("")
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxMistake(data, err)
		}
		next := document.Content[0]
		_, err := (&resolver{anchors: map[*yaml.Node]size{}}).resolve(next, 1)
		switch {
		case err != nil:
			return nil, err
		case isNull(root):
			root = next
		case !isNull(next):
			return nil, mistake(next.Line, "a second YAML document starts here").
				WithHint("give each document a file of its own")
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
		return mistake(lineAt(data, cause.Mark.Index), "this is not UTF-8 text: %s", cause.Message).
			WithHint("save the file as UTF-8")
	}
	lines := strings.Split(string(data), "\n")
	number := min(max(cause.Mark.Line, 1), len(lines))
	line := lines[number-1]
	noBreakSpace := bytes.Index(data, []byte(":\u00a0"))
	invalid := mistake(number, "this is not YAML: %s", cause.Message)
	switch {
	case strings.Contains(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t"):
		invalid.Hint = "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		invalid.Hint = "remove the lines of ``` that came with it"
	case noBreakSpace >= 0:
		invalid.Hint = fmt.Sprintf("line %d has a no-break space after its colon; type a plain one",
			lineAt(data, noBreakSpace))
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

// resolver puts each anchor's node in place of its aliases. The node is shared, so a file that would explode is
// measured and not expanded.
type resolver struct {
	anchors  map[*yaml.Node]size // those that are complete
	expanded int
}

// size is that of a node once every alias in it is written out.
type size struct{ weight, height int }

func (r *resolver) resolve(n *yaml.Node, depth int) (size, error) {
	total, isComplete := r.anchors[n.Alias]
	r.expanded += total.weight
	switch {
	case r.expanded > maxExpansion:
		return total, mistake(n.Line, "the aliases expand to more than %s", display.Size(maxExpansion))
	case depth+total.height > maxDepth:
		return total, tooDeep(n.Line)
	case isComplete:
		return total, nil
	case n.Kind == yaml.AliasNode:
		return total, mistake(n.Line, "the alias *%s is inside its own anchor", n.Value)
	case isTagged(n) && (n.Kind != yaml.ScalarNode || !slices.Contains(scalarTags, n.ShortTag())):
		return total, mistake(n.Line, "the YAML tag %s is not supported", n.ShortTag()).
			WithHint("put quotes around text that starts with !")
	}
	total.weight = nodeWeight + len(n.Value)
	for i, child := range n.Content {
		inner, err := r.resolve(child, depth+1)
		if err != nil {
			return total, err
		}
		total = size{total.weight + inner.weight, max(total.height, inner.height+1)}
		n.Content[i] = cmp.Or(child.Alias, child)
	}
	if n.Anchor != "" {
		r.anchors[n] = total
	}
	if n.Kind == yaml.MappingNode {
		return total, merge(n)
	}
	return total, nil
}

func tooDeep(line int) error {
	return mistake(line, "this is nested more than %d levels deep", maxDepth)
}

// merge checks a map's keys, and replaces << with the fields that it brings. The map's own keys win.
func merge(n *yaml.Node) error {
	var content, sources []*yaml.Node
	lines := map[string]int{}
	for key, value := range fields(n) {
		switch {
		case key.Kind != yaml.ScalarNode:
			return mistake(key.Line, "a key must be text").WithHint("put quotes around a value that starts with { or [")
		case key.Value == "<<" && key.Style == 0:
			sources = append(sources, items(value)...)
		case lines[key.Value] != 0:
			return mistake(key.Line, "%s is given twice; the first is on line %d", key.Value, lines[key.Value])
		default:
			content = append(content, key, value)
			lines[key.Value] = key.Line
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return mistake(source.Line, "<< merges only maps")
		}
		for key, value := range fields(source) {
			if lines[key.Value] == 0 {
				content = append(content, key, value)
				lines[key.Value] = key.Line
			}
		}
	}
	n.Content = content
	return nil
}

// fields yields the keys and values of a map, and nothing for any other node. Nil is a key that was not given.
func fields(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; isMap(n) && i < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

// get returns a map's value for a key, or nil.
func get(n *yaml.Node, name string) *yaml.Node {
	for key, value := range fields(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// items returns those of a list. Any other value counts as a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

func isMap(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

func isTagged(n *yaml.Node) bool { return n.Style&yaml.TaggedStyle != 0 }

// isString reports whether quotes or a tag make a scalar a string, whatever it looks like.
func isString(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style != 0 && (!isTagged(n) || n.ShortTag() == stringTag)
}

// isNull reports whether a value is null, or was not given.
func isNull(n *yaml.Node) bool {
	return n == nil ||
		n.Kind == yaml.ScalarNode && !isString(n) && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, n.Value)
}

// textNode is a scalar that reads back as this text, whatever the schema.
func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: text}
	if text == "<<" || yamlScalar(text).Exists() || display.EscapeLine(text) != text {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// put adds a key to a map, unless its value is nil.
func put(mapping *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	if value != nil {
		mapping.Content = append(mapping.Content, textNode(key), value)
	}
	return mapping
}

func newMap() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// plainNode is a number or a boolean.
func plainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func flowList() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle} }

func unlessEmpty(n *yaml.Node) *yaml.Node {
	if len(n.Content) == 0 {
		return nil
	}
	return n
}

func dump(document *yaml.Node) ([]byte, error) {
	return yaml.Dump(document, yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
}
