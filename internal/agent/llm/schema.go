package llm

import (
	"regexp"
	"slices"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Bounds on a fitted schema. What lies past them is left unconstrained.
const (
	maxSchemaDepth = 16
	maxSchemaNodes = 5000
)

// FittedSchema is the copy of a tool's schema that a model sees.
type FittedSchema struct {
	JSON rawjson.Value
	// Renamed holds the true name of each argument that the provider would refuse.
	Renamed map[string]string
}

// FitSchema repairs a tool's input schema for the model's provider, which would
// otherwise refuse the whole request. It only ever loosens the schema, so
// arguments must still be checked against the original. A plain one keeps
// little more than names, types and descriptions.
func (m *Model) FitSchema(original rawjson.Value, plain bool) FittedSchema {
	f := &fitter{root: schema.New(original), room: maxSchemaNodes, keptAs: map[string]string{}, names: Names{}}
	f.plain = plain || m.isFamily("gemini")
	// Other servers turn a schema into a grammar, or drop what they do not know.
	f.isFull = !f.plain && (m.atVendor || m.api != Chat)
	fitted := FittedSchema{Renamed: map[string]string{}}
	var properties []rawjson.Member
	var required []string
	declared := f.root.Properties() // sees through a combinator at the root, which no provider takes
	taken := Names{}
	for _, p := range declared {
		taken[p.Name] = true
	}
	restrictsNames := m.api == Anthropic || m.isFamily("claude") || m.isFamily("gemini")
	for _, p := range declared {
		name := p.Name
		if restrictsNames && !isArgumentName(name) {
			name = taken.Claim(name)
			fitted.Renamed[name] = p.Name
		}
		properties = append(properties, field(name, f.fit(p.JSON(), 1)))
		if p.Required {
			required = append(required, name)
		}
	}
	more := f.otherFields(f.root.JSON(), 1)
	fitted.JSON = typed("object",
		descriptionOf(f.root.JSON()),
		field("properties", object(properties...)),
		when(required != nil, field("required", each(required, rawjson.String))),
		more,
		f.definitions())
	return fitted
}

func isArgumentName(name string) bool {
	isRefused := func(r rune) bool { return !isNameRune(r) && r != '.' }
	return name != "" && len(name) <= maxNameLength && !strings.ContainsFunc(name, isRefused)
}

func descriptionOf(node rawjson.Value) rawjson.Member {
	description := node.Get("description")
	return when(description.IsString(), optional("description", description.Text()))
}

type fitter struct {
	root    schema.Schema
	plain   bool // only what Gemini's subset of OpenAPI has
	isFull  bool // references and any pattern may stay
	room    int
	inlined []string          // the references being written out
	kept    []string          // the references that stay, in the order found
	keptAs  map[string]string // their names under $defs
	names   Names
}

// fit returns a valid schema that allows at least what node does.
func (f *fitter) fit(node rawjson.Value, depth int) rawjson.Value {
	f.room--
	if !node.IsObject() || depth > maxSchemaDepth || f.room < 0 {
		return rawjson.EmptyObject
	}
	node = node.Indexed()
	if ref := node.Get("$ref"); ref.Exists() {
		return f.reference(ref.Text(), node.With("$ref", rawjson.Value{}), depth)
	}
	if all := slices.Collect(node.Get("allOf").Items()); len(all) == 1 {
		return f.fit(overlay(all[0], node.With("allOf", rawjson.Value{})), depth+1)
	}
	types := fitTypes(node)
	members := f.typeMembers(types)
	for _, m := range node.Members() {
		members = append(members, f.keyword(m))
	}
	members = append(members, f.otherFields(node, depth))
	if len(types) == 0 && node.Get("items").Exists() {
		members = append(members, text("type", "array"))
		types = []string{"array"}
	}
	if slices.Contains(types, "array") {
		members = append(members, field("items", f.fit(itemsOf(node), depth+1)))
	}
	return object(slices.Concat(members, f.choices(node, types), f.fields(node, depth), f.combinators(node, depth))...)
}

// overlay returns base with the members of top added or put in their place.
func overlay(base, top rawjson.Value) rawjson.Value {
	isReplaced := func(m rawjson.Member) bool { return top.Get(m.Name).Exists() }
	kept := slices.DeleteFunc(slices.Clone(base.Members()), isReplaced)
	return object(append(kept, top.Members()...)...)
}

// reference keeps a reference where the provider follows them, and otherwise writes it out once.
func (f *fitter) reference(ref string, beside rawjson.Value, depth int) rawjson.Value {
	target, found := f.root.Resolve(ref)
	switch {
	case !found:
		return f.fit(beside, depth)
	case f.isFull && target.JSON().IsObject() && !target.JSON().Get("$ref").Exists():
		if f.keptAs[ref] == "" {
			f.keptAs[ref] = f.names.Claim(ref[strings.LastIndexByte(ref, '/')+1:])
			f.kept = append(f.kept, ref)
		}
		return object(text("$ref", "#/$defs/"+f.keptAs[ref]), descriptionOf(beside))
	case slices.Contains(f.inlined, ref):
		return f.fit(overlay(object(field("type", target.JSON().Get("type"))), beside), depth)
	}
	f.inlined = append(f.inlined, ref)
	defer func() { f.inlined = f.inlined[:len(f.inlined)-1] }()
	return f.fit(overlay(target.JSON(), beside), depth)
}

// definitions returns the targets of the references that were kept, which may add more.
func (f *fitter) definitions() rawjson.Member {
	var definitions []rawjson.Member
	for i := 0; i < len(f.kept); i++ {
		target, _ := f.root.Resolve(f.kept[i])
		definitions = append(definitions, field(f.keptAs[f.kept[i]], f.fit(target.JSON(), 1)))
	}
	return when(definitions != nil, field("$defs", object(definitions...)))
}

// fitTypes returns a node's types, or none if any of them is misspelt.
func fitTypes(node rawjson.Value) []string {
	types := node.Get("type").Texts()
	if name := node.Get("type"); name.IsString() {
		types = []string{name.Text()}
	}
	if len(types) > 0 && node.Get("nullable").Bool() { // OpenAPI's way to allow null
		types = append(types, "null")
	}
	var valid []string
	for _, name := range types {
		if !schema.IsType(name) {
			return nil
		}
		if !slices.Contains(valid, name) {
			valid = append(valid, name)
		}
	}
	return valid
}

func (f *fitter) typeMembers(types []string) []rawjson.Member {
	others := slices.DeleteFunc(slices.Clone(types), func(name string) bool { return name == "null" })
	switch {
	case len(types) == 1:
		return []rawjson.Member{text("type", types[0])}
	case len(types) == 0:
		return nil
	case !f.plain:
		return []rawjson.Member{field("type", each(types, rawjson.String))}
	case slices.Contains(others, "array"): // the one that has items
		others = []string{"array"}
	}
	return []rawjson.Member{
		text("type", others[0]),
		when(slices.Contains(types, "null"), field("nullable", rawjson.True)),
	}
}

// itemsOf returns the schema of an array's items. Those of a tuple may be any of its members, or what follows them.
func itemsOf(node rawjson.Value) rawjson.Value {
	tuple, rest := node.Get("prefixItems"), node.Get("items")
	if rest.IsArray() { // as draft 7 writes it
		tuple, rest = rest, node.Get("additionalItems")
	}
	if !tuple.IsArray() {
		return rest
	}
	forms := slices.Collect(tuple.Items())
	if rest.IsObject() {
		forms = append(forms, rest)
	}
	return object(field("anyOf", rawjson.Array(forms...)))
}

// keyword returns a keyword that needs no context, if it is well formed and the provider takes it.
func (f *fitter) keyword(m rawjson.Member) rawjson.Member {
	isNumber := m.Value.Kind() == rawjson.KindNumber
	switch m.Name {
	case "description", "title":
		return when(m.Value.IsString(), m)
	case "default":
		return m
	case "minimum", "maximum":
		return when(isNumber && !f.plain, m)
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return when(isNumber && f.isFull && (m.Name != "multipleOf" || m.Value.Float() > 0), m)
	case "minLength", "maxLength", "minItems", "maxItems":
		const longestRepeat = 1000 // llama.cpp refuses a grammar with a much longer one
		isCount := isNumber && strings.Trim(m.Value.Raw(), "0123456789") == ""
		return when(isCount && !f.plain && (f.isFull || m.Value.Int() <= longestRepeat), m)
	case "examples":
		return when(m.Value.IsArray() && !f.plain, m)
	case "format":
		return when(m.Value.IsString() && (!f.plain || m.Value.Text() == "date-time"), m)
	case "pattern":
		return when(m.Value.IsString() && !f.plain && f.takesPattern(m.Value.Text()), m)
	}
	return rawjson.Member{}
}

// otherFields returns additionalProperties. Once patternProperties is dropped, it would bind their fields too.
func (f *fitter) otherFields(node rawjson.Value, depth int) rawjson.Member {
	others := node.Get("additionalProperties")
	if f.plain || !schema.IsSchema(others) || node.Get("patternProperties").Exists() {
		return rawjson.Member{}
	}
	if others.IsObject() {
		others = f.fit(others, depth+1)
	}
	return field("additionalProperties", others)
}

func (f *fitter) takesPattern(pattern string) bool {
	isAnchored := strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$")
	if !f.isFull && (!isAnchored || strings.Contains(pattern, `\`)) || strings.Contains(pattern, `\p`) {
		return false
	}
	_, err := regexp.Compile(pattern)
	return err == nil
}

// choices returns const and enum as an enum. Gemini takes one of strings only.
func (f *fitter) choices(node rawjson.Value, types []string) []rawjson.Member {
	values := slices.Collect(node.Get("enum").Items())
	if constant := node.Get("const"); constant.Exists() {
		values = []rawjson.Value{constant}
	}
	isOther := slices.ContainsFunc(values, func(v rawjson.Value) bool { return !v.IsString() }) ||
		len(types) > 0 && types[0] != "string"
	if len(values) == 0 || f.plain && isOther {
		return nil
	}
	if !f.plain && node.Get("nullable").Bool() && !slices.ContainsFunc(values, rawjson.Null.Equal) {
		values = append(values, rawjson.Null)
	}
	return []rawjson.Member{
		when(f.plain && len(types) == 0, text("type", "string")),
		field("enum", rawjson.Array(values...)),
	}
}

// fields returns an object's properties, and the required names among them.
func (f *fitter) fields(node rawjson.Value, depth int) []rawjson.Member {
	if !node.Get("properties").IsObject() {
		return nil
	}
	isRequired := map[string]bool{}
	for _, name := range node.Get("required").Texts() {
		isRequired[name] = true
	}
	var properties []rawjson.Member
	var required []string
	for _, m := range node.Get("properties").Members() {
		properties = append(properties, field(m.Name, f.fit(m.Value, depth+1)))
		if isRequired[m.Name] {
			required = append(required, m.Name)
			delete(isRequired, m.Name)
		}
	}
	return []rawjson.Member{
		field("properties", object(properties...)),
		when(required != nil, field("required", each(required, rawjson.String))),
	}
}

// combinators returns oneOf as anyOf, since loosened alternatives may overlap.
func (f *fitter) combinators(node rawjson.Value, depth int) []rawjson.Member {
	fitAll := func(name string, list rawjson.Value) rawjson.Member {
		nodes := slices.Collect(list.Items())
		fitted := each(nodes, func(n rawjson.Value) rawjson.Value { return f.fit(n, depth+1) })
		return when(len(nodes) > 0, field(name, fitted))
	}
	members := []rawjson.Member{fitAll("anyOf", node.Get("anyOf").Or(node.Get("oneOf")))}
	if !f.plain {
		members = append(members, fitAll("allOf", node.Get("allOf")))
	}
	return members
}
