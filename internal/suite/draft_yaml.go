package suite

import (
	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
)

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
