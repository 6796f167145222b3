package hosts

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

var yamlHeading = lazy.Regexp(`^\s+(?:"([^"]*)"|'([^']*)'|([^:#]+)):\s*(?:#.*)?$`)

func parseYAML(data []byte) (rawjson.Value, error) {
	var file yaml.Node
	if err := yaml.Unmarshal(data, &file); err != nil {
		return rawjson.Value{}, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(file.Content) == 0 {
		return rawjson.EmptyObject, nil
	}
	var converter yamlConverter
	root := converter.convert(file.Content[0], 0)
	switch {
	case converter.count > mostSettings:
		return rawjson.Value{}, errTooManySettings
	case root.IsSet() && !root.IsObject():
		return rawjson.Value{}, errors.New("it is not a mapping of names and values")
	}
	return root, nil
}

// yamlConverter turns YAML into JSON. Scalars stay text, so that 007 and 1.50 reach a server as they are written.
type yamlConverter struct{ count int }

func (c *yamlConverter) convert(node *yaml.Node, depth int) rawjson.Value {
	c.count++
	switch {
	case depth > deepestField, c.count > mostSettings, node.ShortTag() == "!!null":
		return rawjson.Null
	case node.Kind == yaml.AliasNode:
		return c.convert(node.Alias, depth)
	case node.Kind == yaml.MappingNode:
		var members []rawjson.Member
		for i := 0; i+1 < len(node.Content); i += 2 {
			members = append(members, rawjson.Field(node.Content[i].Value, c.convert(node.Content[i+1], depth+1)))
		}
		return rawjson.Object(members...)
	case node.Kind == yaml.SequenceNode:
		var items []rawjson.Value
		for _, item := range node.Content {
			items = append(items, c.convert(item, depth+1))
		}
		return rawjson.Array(items...)
	}
	return rawjson.String(node.Value)
}
