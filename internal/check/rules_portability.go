package check

import (
	"slices"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// These are valid JSON Schema that some host or model cannot take. The limits come from vendors' documents and from
// errors that their users reported. A date says when a limit was last seen in force.

var rootCombinator = &Rule{
	Name: "root-combinator", Level: Warning,
	Summary: "An inputSchema has oneOf, anyOf, allOf, not, if, enum or const at its root",
	Breaks:  "Anthropic (2026-08) and OpenAI (2026) refuse the request, VS Code deletes the keyword, and Codex can lose the parameters (2026-10). Claude Code now rewrites such a schema",
	Fix:     "List all parameters at the root and say in words which go together, or move the choice into one parameter",
	Hosts:   []string{anthropic, bedrock, codex, openAI, vsCode},

	subschema: func(s *schemaNode, report reporter) {
		if !s.isRoot() || !s.doc.input {
			return
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "if", "enum", "const"} {
			if s.has(keyword) {
				report("."+keyword, "is at the root")
			}
		}
	},
}

var rootProperties = &Rule{
	Name: "root-properties", Level: Warning,
	Summary: "An inputSchema has no properties",
	Breaks:  "OpenAI refuses the request (2026-03), unless the host adds the field, as Codex and VS Code do",
	Fix:     `Add "properties":{}`,
	Hosts:   []string{openAI},

	subschema: func(s *schemaNode, report reporter) {
		if s.isRoot() && s.doc.input && !s.has("properties") {
			report(".properties", "is missing")
		}
	},
}

var arrayItems = &Rule{
	Name: "array-items", Level: Warning,
	Summary: "An array has no single schema for its items, or another type has items",
	Breaks:  "VS Code fails on an array without items, and Gemini refuses the request for each of these (2026-08)",
	Fix:     "Give every array one items schema, and nothing else any",
	Hosts:   []string{gemini, vsCode},

	subschema: func(s *schemaNode, report reporter) {
		switch isArray, items := s.mayBe(rawjson.KindArray), s.Get("items"); {
		case !s.doc.input:
		case isArray && !items.Exists() && !s.has("$ref"):
			report(".items", "is missing")
		case !s.doc.hosts.hasAny(gemini):
		case items.IsArray() && s.doc.dialect != draft2020:
			report(".items", "is a tuple")
		case items.Exists() && !isArray && s.has("type"):
			report(".items", "is on the type %s", show(s.Get("type")))
		}
	},
}

// takesBoolean reports whether true or false is the usual value of a keyword.
func takesBoolean(keyword string) bool {
	return strings.HasPrefix(keyword, "additional") || strings.HasPrefix(keyword, "unevaluated")
}

var booleanSchema = &Rule{
	Name: "boolean-schema", Level: Warning,
	Summary: "true or false stands for a schema",
	Breaks:  "Where it is a property's, Claude Code drops all of the server's tools (2026-09)",
	Fix:     `Write the value's type, or {"not":{}} for false`,
	Hosts:   []string{claudeCode},

	subschema: func(s *schemaNode, report reporter) {
		if !isBool(s.Value) || takesBoolean(s.place.Keyword) {
			return
		}
		if s.place.Keyword != "properties" {
			report = s.doc.reporterAt(Note)
		}
		report("", "is %s", s.Raw())
	},
}

var untypedSchema = &Rule{
	Name: "untyped-schema", Level: Note,
	Summary: "A schema allows any value at all",
	Breaks:  "Models guess the type, and often send JSON in a string; Inspector's --strict warns",
	Fix:     `Write the value's type, such as "type":"object" for free-form data`,

	subschema: func(s *schemaNode, report reporter) {
		constrains := func(keyword rawjson.Member) bool {
			switch keyword.Name {
			case "const", "enum", "format", "pattern", "uniqueItems", "dependentRequired",
				"contentEncoding", "contentMediaType", "$ref", "$dynamicRef", "$recursiveRef":
				return true
			case "if":
				return s.has("then") || s.has("else")
			case "$defs", "definitions", "then", "else":
				return false
			}
			harmless := []schema.Holding{schema.HoldsAnything, schema.HoldsText, schema.HoldsBool, schema.HoldsArray}
			return !slices.Contains(harmless, schema.KeywordNamed(keyword.Name).Holds)
		}
		// malformed-item reports the type of a root.
		if s.IsObject() && s.place.Keyword != "not" && s.place.Keyword != "inputSchema" &&
			!slices.ContainsFunc(s.Members(), constrains) {
			report("", "has no type or other constraint")
		}
	},
}

var typeList = &Rule{
	Name: "type-list", Level: Note,
	Summary: "A type is a list",
	Breaks:  "Hosts that pass schemas unrepaired to Gemini's older parameters field (2026-09); Gemini CLI does not use that field",
	Fix:     "Use one type and leave the parameter optional, or use anyOf",
	Hosts:   []string{gemini},

	subschema: func(s *schemaNode, report reporter) {
		if !s.Get("type").IsArray() {
			return
		}
		if !s.doc.input { // which no model is sent
			report = s.doc.reporterAt(Note)
		}
		report(".type", "is a list")
	},
}

var geminiKeyword = &Rule{
	Name: "gemini-keyword", Level: Note,
	Summary: "An inputSchema has const, propertyNames, or an enum of other than strings",
	Breaks:  "Hosts that pass schemas unrepaired to Gemini's older parameters field (2026-09); Gemini CLI does not use that field",
	Fix:     "Use an enum of strings, or minimum and maximum",
	Hosts:   []string{gemini},

	subschema: func(s *schemaNode, report reporter) {
		if !s.doc.input {
			return
		}
		for _, keyword := range s.Members() {
			if keyword.Name == "const" || keyword.Name == "propertyNames" {
				report("."+keyword.Name, "is not a keyword that Gemini knows")
			}
		}
		for choice := range s.Get("enum").Items() {
			if !choice.IsString() {
				report(".enum", "has a value that is no string")
				return
			}
		}
	},
}

var fragileRef = &Rule{
	Name: "fragile-ref", Level: Note,
	Summary: "A $ref has more than description and default beside it, or is to JSON Schema's own schema",
	Breaks:  "Hosts that pass schemas unrepaired to Gemini's older parameters field (2026-05)",
	Fix:     "Move the other keywords into the definition, or inline it",
	Hosts:   []string{gemini},

	subschema: func(s *schemaNode, report reporter) {
		ref := s.Get("$ref")
		if !ref.IsString() {
			return
		}
		if isMetaSchema(ref.Text()) {
			report(".$ref", "is %s, which is outside the schema", show(ref))
		}
		for _, keyword := range s.Members() {
			if s.doc.input && !slices.Contains([]string{"$ref", "description", "default"}, keyword.Name) {
				report(".$ref", "has %s beside it", brief(keyword.Name))
				return
			}
		}
	},
}

var outputSchemaForm = &Rule{
	Name: "output-schema-form", Level: Warning,
	Summary: "An outputSchema is not of an object, or declares an older dialect",
	Breaks:  "Hosts on the TypeScript SDK 1.x fail the whole list on another type (2026-09); Claude Desktop refuses every call under draft-07 (2026-09)",
	Fix:     `Leave $schema out, and wrap a value of another type in "type":"object"`,

	subschema: func(s *schemaNode, report reporter) {
		if !s.isRoot() || s.doc.input {
			return
		}
		if declared := s.Get("type"); declared.Text() != "object" && s.doc.revision.Stateless() {
			report(".type", "is %s", show(declared))
		}
		if (s.doc.dialect == draft7 || s.doc.dialect == draft4) && s.doc.hosts.hasAny(claudeDesktop) {
			report(".$schema", "is %s", show(s.Get("$schema")))
		}
	},
}
