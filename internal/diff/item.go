package diff

import (
	"cmp"
	"mime"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// fieldChange is a member of an object, before and after. Null counts as absent.
type fieldChange struct {
	name          string
	before, after rawjson.Value
}

// changedFields returns the members whose text differs, by name.
func changedFields(before, after rawjson.Value) []fieldChange {
	was, is := setMembers(before), setMembers(after)
	var changed []fieldChange
	for _, name := range unionOfKeys(was, is) {
		isSchema := name == "inputSchema" || name == "outputSchema" // which is spared being compared twice
		if a, b := was[name], is[name]; a.Raw() != b.Raw() && (isSchema || !a.Equal(b)) {
			changed = append(changed, fieldChange{name, a, b})
		}
	}
	return changed
}

func setMembers(object rawjson.Value) map[string]rawjson.Value {
	members := make(map[string]rawjson.Value, object.Len())
	for _, m := range object.Members() {
		if m.Value.IsSet() {
			members[m.Name] = m.Value
		}
	}
	return members
}

func (c *changes) item(list *mcp.List, subject string, before, after rawjson.Value) {
	for _, field := range changedFields(before, after) {
		was, is := field.before, field.after
		switch name := field.name; {
		case name == "inputSchema":
			c.schema(subject, input, was, is)
		case name == "arguments" && list == mcp.Prompts:
			c.schema(subject, input, promptSchema(before), promptSchema(after))
		case name == "outputSchema" && was.Exists() && is.Exists():
			c.schema(subject, output, was, is)
		case name == "outputSchema" && is.Exists():
			c.add(false, subject, say("outputSchema added"))
		case name == "outputSchema":
			c.add(true, subject, say("outputSchema removed"))
		case name == "mimeType":
			c.add(was.Exists() && mediaType(was) != mediaType(is), subject, describe(name, was, is))
		case name == "execution":
			c.execution(subject, was, is)
		case name == "annotations" || name == "_meta":
			for _, hint := range changedFields(was, is) {
				if !sameItems(hint.before, hint.after) {
					c.add(false, subject, describe(name+"."+hint.name, hint.before, hint.after))
				}
			}
		case sameItems(was, is):
		case !was.Exists(), slices.Contains([]string{"name", "title", "description", "icons", "size"}, name):
			c.add(false, subject, describe(name, was, is))
		default:
			c.add(true, subject, unclassified(describe(name, was, is)))
		}
	}
}

func (c *changes) schema(subject string, r role, before, after rawjson.Value) {
	for _, f := range compareSchemas(r, before, after) {
		c.add(f.breaking, subject+", "+r.place(f.path), f.message)
	}
}

// execution compares how a tool may be called. Only "optional" suits every caller.
func (c *changes) execution(subject string, before, after rawjson.Value) {
	for _, field := range changedFields(before, after) {
		was, is := cmp.Or(field.before.Text(), "forbidden"), cmp.Or(field.after.Text(), "forbidden")
		if field.name != "taskSupport" {
			c.add(true, subject, unclassified(describe("execution."+field.name, field.before, field.after)))
		} else if was != is {
			c.add(is != "optional", subject, say("taskSupport changed from %s to %s", was, is))
		}
	}
}

// promptSchema is a prompt's schema with all that its arguments say of themselves, such as their titles.
func promptSchema(prompt rawjson.Value) rawjson.Value {
	var properties []rawjson.Member
	for argument := range prompt.Get("arguments").Items() {
		property := argument.With("name", rawjson.Value{}).With("required", rawjson.Value{}).
			With("type", rawjson.String("string"))
		properties = append(properties, rawjson.Field(argument.Get("name").Text(), property))
	}
	return mcp.Item{JSON: prompt}.PromptSchema().With("properties", rawjson.Object(properties...))
}

// sameItems reports whether two arrays differ only in their order.
func sameItems(a, b rawjson.Value) bool {
	return a.IsArray() && b.IsArray() && inAnyOrder(a) == inAnyOrder(b)
}

// inAnyOrder returns one spelling of a value, with the items of an array sorted.
func inAnyOrder(v rawjson.Value) string {
	if !v.IsArray() {
		return v.Canonical().Raw()
	}
	items := slices.Collect(v.Canonical().Items())
	slices.SortFunc(items, func(a, b rawjson.Value) int { return cmp.Compare(a.Raw(), b.Raw()) })
	return rawjson.Array(items...).Raw()
}

// mediaType leaves out parameters such as a charset.
func mediaType(mimeType rawjson.Value) string {
	bare, _, _ := mime.ParseMediaType(mimeType.Text())
	return cmp.Or(bare, mimeType.Text())
}
