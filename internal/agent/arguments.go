package agent

import (
	"slices"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// restore turns a model's arguments into those that the server's own schema describes.
func (t *Tool) restore(arguments rawjson.Value) rawjson.Value {
	members := slices.Clone(arguments.Members())
	for i, m := range members {
		if name, renamed := t.fitted.Renamed[m.Name]; renamed {
			members[i].Name = name
		}
	}
	const deepest = 32
	return retype(rawjson.Object(members...), schema.New(t.InputSchema()), deepest).Compact()
}

// retype undoes two habits of models, where nothing is lost by it: they put
// numbers and even objects in quotes, and they write null for a field left out.
// It also keeps only the last of two fields of one name, so that what is
// approved cannot be read in two ways.
func retype(v rawjson.Value, s schema.Schema, depth int) rawjson.Value {
	types := s.Types()
	if v.IsString() && types != nil && !slices.Contains(types, rawjson.KindString) {
		if parsed, err := rawjson.Parse(v.Text()); err == nil && parsed.IsSet() {
			v = parsed
		}
	}
	switch {
	case depth == 0:
	case v.IsArray():
		items, itemSchema := slices.Collect(v.Items()), s.Items()
		for i, item := range items {
			items[i] = retype(item, itemSchema, depth-1)
		}
		return rawjson.Array(items...)
	case v.IsObject():
		return retypeFields(v, s, depth)
	}
	return v
}

func retypeFields(object rawjson.Value, s schema.Schema, depth int) rawjson.Value {
	members, places := slices.Clone(object.Members()), map[string]int{}
	for i, m := range members {
		if earlier, repeated := places[m.Name]; repeated {
			members[earlier].Value = rawjson.Value{}
		}
		places[m.Name] = i
		field, _ := s.Property(m.Name)
		if types := field.Types(); !m.Value.IsSet() && types != nil && !slices.Contains(types, rawjson.KindNull) {
			members[i].Value = rawjson.Value{}
		} else {
			members[i].Value = retype(m.Value, field, depth-1)
		}
	}
	return rawjson.Object(members...)
}
