package suite

import (
	"math/big"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// json returns the value that n stands for where a schema describes it.
func (v variables) json(n *yaml.Node, s schema.Schema) rawjson.Value {
	if n == nil {
		return rawjson.Value{}
	}
	switch n.Kind {
	case yaml.SequenceNode:
		schemaAt := s.ItemsByPlace()
		items := make([]rawjson.Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = v.json(item, schemaAt(i))
		}
		return rawjson.Array(items...)
	case yaml.MappingNode:
		var members []rawjson.Member
		for key, value := range fields(n) {
			property, _ := s.Property(key.Value)
			members = append(members, rawjson.Field(key.Value, v.json(value, property)))
		}
		return rawjson.Object(members...)
	}
	return v.scalar(n, s)
}

func (v variables) scalar(n *yaml.Node, s schema.Schema) rawjson.Value {
	switch parts := splitTemplate(n.Value); {
	case len(parts) == 1 && parts[0].isEnv():
		return coerce(v[parts[0].text].Text(), s)
	case len(parts) == 1 && parts[0].isVariable:
		return v[parts[0].text]
	case isString(n) || strings.Contains(n.Value, "${"):
		return rawjson.String(v.text(n.Value))
	case isNull(n):
		return rawjson.Null
	case isTagged(n):
		return yamlScalar(n.Value).Or(rawjson.String(n.Value))
	}
	if value := literal(n.Value); fits(value, s) {
		return value
	}
	if value := yamlScalar(n.Value); value.Exists() && !fits(rawjson.String(n.Value), s) && fits(value, s) {
		return value
	}
	return coerce(n.Value, s)
}

// coerce leaves text that does not fit as it is, for validation or the server to refuse.
func coerce(text string, s schema.Schema) rawjson.Value {
	if value, err := s.Coerce(text); err == nil {
		return value
	}
	return literal(text)
}

// literal reads a plain scalar without a schema. Only what JSON too would take
// for a number is one, and it keeps every digit.
func literal(text string) rawjson.Value {
	switch text {
	case "true", "True", "TRUE":
		return rawjson.True
	case "false", "False", "FALSE":
		return rawjson.False
	}
	if text != "" && strings.ContainsRune("-0123456789", rune(text[0])) {
		if number, err := rawjson.Parse(text); err == nil {
			return number
		}
	}
	return rawjson.String(text)
}

// yamlScalar reads the booleans and numbers of YAML, in every spelling. A
// leading zero is padding and not octal. It returns nothing for other text.
func yamlScalar(text string) rawjson.Value {
	if value := literal(text); !value.IsString() {
		return value
	}
	switch strings.ToLower(text) {
	case "yes", "on":
		return rawjson.True
	case "no", "off":
		return rawjson.False
	}
	base := 0
	if !strings.ContainsAny(text, "xob") {
		base = 10
		text = strings.ReplaceAll(text, "_", "")
	}
	if n, ok := new(big.Int).SetString(text, base); ok {
		return rawjson.MustParse(n.String())
	}
	return rawjson.Value{}
}

// fits reports whether a scalar is of a type that the schema takes, and among its choices.
func fits(value rawjson.Value, s schema.Schema) bool {
	if choices := s.Choices(); choices != nil {
		return slices.ContainsFunc(choices, func(c schema.Choice) bool { return c.Value.Equal(value) })
	}
	types := s.Types()
	isWhole := value.Kind() == rawjson.KindNumber && !strings.ContainsAny(value.Raw(), ".eE")
	return types == nil || slices.Contains(types, value.Kind()) ||
		isWhole && slices.Contains(types, schema.TypeInteger)
}

func itemsOf(array rawjson.Value) []rawjson.Value { return slices.Collect(array.Items()) }
