package check

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

var invalidSchema = &Rule{
	Name: "invalid-schema", Level: Error,
	Summary: "A schema is not valid in its dialect of JSON Schema",
	Breaks:  "Anthropic and VS Code refuse it, and with a provider one bad tool fails the whole request",
	Fix:     "Give the keyword a value of the kind that JSON Schema defines",

	subschema: func(s *schemaNode, report reporter) {
		for _, keyword := range s.Members() {
			// malformed-item reports the type of a root.
			flaws := s.doc.flawsOf(keyword)
			if flaws != nil && (keyword.Name != "type" || !s.isRoot() || !s.doc.input) {
				reportFlaws(report, "."+keyword.Name, flaws)
			}
		}
	},
}

// isMetaSchema reports whether a reference is to JSON Schema's own schema, which validators have built in.
func isMetaSchema(ref string) bool {
	return strings.HasPrefix(ref, "https://json-schema.org/") || strings.HasPrefix(ref, "http://json-schema.org/")
}

var unresolvedRef = &Rule{
	Name: "unresolved-ref", Level: Error,
	Summary: "A $ref leads nowhere, or out of the schema",
	Breaks:  "Clients on the official SDKs, which fetch no reference, and so cannot use the schema",
	Fix:     "Put the definition in this schema's own $defs, or inline it",

	subschema: func(s *schemaNode, report reporter) {
		ref := s.Get("$ref")
		if !ref.IsString() || s.doc.tooManyRefs || isMetaSchema(ref.Text()) || s.doc.resolves(ref.Text()) {
			return
		}
		if !strings.HasPrefix(ref.Text(), "#") { // the specification permits one to another document
			report = s.doc.reporterAt(Warning)
		}
		report(".$ref", "%s is not in this schema", show(ref))
	},
}

var refLoop = &Rule{
	Name: "ref-loop", Level: Error,
	Summary: "References lead in a circle without ever reaching a field or an item",
	Breaks:  "Validators overflow their stack",
	Fix:     "Let a recursive definition refer to itself only under properties or items",

	subschema: func(s *schemaNode, report reporter) {
		if ref := s.Get("$ref"); ref.IsString() && !s.doc.tooManyRefs {
			if s.doc.loops == nil {
				s.doc.loops = map[string]bool{}
			}
			if s.view().Loops(s.doc.loops) {
				report(".$ref", "%s never ends", show(ref))
			}
		}
	},
}

var costlySchema = &Rule{
	Name: "costly-schema", Level: Warning,
	Summary: "A schema nests very deeply, or its references multiply",
	Breaks:  "Clients bound the work that a schema may cost, and refuse it; mcpry judges only part of it",
	Fix:     "Flatten the schema",

	subschema: func(s *schemaNode, report reporter) {
		if !s.isRoot() {
			return
		}
		switch {
		case !s.walk(func(s *schemaNode) bool { return s.depth < deepestSchema }):
			report("", "nests %d schemas deep, or more", deepestSchema)
		case s.doc.tooManyRefs:
			report("", "has too many references for its %s, so they were not followed", display.Size(len(s.Raw())))
		case strings.Contains(s.Raw(), `"$ref"`) && s.doc.Multiplies():
			report("", "has references that multiply past what a validator will follow")
		}
	},
}

var unknownDialect = &Rule{
	Name: "unknown-dialect", Level: Warning,
	Summary: "A schema's $schema names no usual dialect",
	Breaks:  "Clients need support only 2020-12, and must refuse a dialect that they do not know",
	Fix:     "Write 2020-12, and leave $schema out",

	subschema: func(s *schemaNode, report reporter) {
		if s.isRoot() && s.doc.dialect == foreignDialect {
			report(".$schema", "is %s", show(s.Get("$schema")))
		}
	},
}

var badPattern = &Rule{
	Name: "bad-pattern", Level: Warning,
	Summary: "A pattern is not a regular expression that JavaScript can read",
	Breaks:  "Validators in JavaScript hosts throw as they compile the schema",
	Fix:     "Write it in the syntax of ECMA-262",

	subschema: func(s *schemaNode, report reporter) {
		if pattern := s.Get("pattern"); pattern.IsString() {
			problem, known := s.doc.patterns[pattern.Raw()]
			if !known {
				problem = patternProblem(pattern.Text())
				s.doc.patterns[pattern.Raw()] = problem
			}
			if problem != "" {
				report(".pattern", "%s: %s", show(pattern), problem)
			}
		}
	},
}

// patternProblem finds the mistakes that Go's syntax and JavaScript's agree on.
// Go lacks lookarounds and more, so its other complaints prove nothing.
func patternProblem(pattern string) string {
	_, err := syntax.Parse(pattern, syntax.Perl)
	problem, failed := errors.AsType[*syntax.Error](err)
	shared := []syntax.ErrorCode{syntax.ErrMissingBracket, syntax.ErrMissingParen,
		syntax.ErrUnexpectedParen, syntax.ErrTrailingBackslash, syntax.ErrMissingRepeatArgument}
	switch {
	case strings.Contains(pattern, "[]") || strings.Contains(pattern, "[^]"): // whole classes in JavaScript only
	case failed && slices.Contains(shared, problem.Code):
		return problem.Code.String()
	case strings.Contains(pattern, "(?P<"):
		return "a named group is (?<name>...) in JavaScript"
	case strings.HasPrefix(pattern, "(?i)"):
		return "JavaScript has no (?i)"
	}
	return ""
}

var undefinedRequired = &Rule{
	Name: "undefined-required", Level: Warning,
	Summary: "required names a property that the schema does not have",
	Breaks:  "VS Code drops the name, so models cannot know what to send",
	Fix:     "Define the property, or correct the name",

	subschema: func(s *schemaNode, report reporter) {
		required := s.Get("required")
		isFragment := s.place.InPlace() || !s.isRoot() && !s.has("properties")
		takesOthers := s.has("patternProperties") || s.Get("additionalProperties").IsObject()
		if required.Len() == 0 || isFragment || takesOthers || s.hasUnfollowedRefs() {
			return
		}
		defined := map[string]bool{}
		for _, m := range s.Get("properties").Members() {
			defined[m.Name] = true
		}
		isDefined := func(name string) bool { return defined[name] }
		missing := slices.DeleteFunc(required.Texts(), isDefined)
		if len(missing) > 0 {
			for _, p := range s.view().Properties() {
				defined[p.Name] = true
			}
			missing = slices.DeleteFunc(missing, isDefined)
		}
		if len(missing) > 0 {
			report(".required", "names %s", brief(strings.Join(missing, ", ")))
		}
	},
}

var badDefault = &Rule{
	Name: "bad-default", Level: Note,
	Summary: "A default breaks its own schema",
	Breaks:  "Forms and models that send the default have their call refused",
	Fix:     "Correct the default, allow its type, or leave it out",

	subschema: func(s *schemaNode, report reporter) {
		value := s.Get("default")
		if !value.Exists() || s.hasUnfollowedRefs() || value.Kind() == rawjson.KindNull && s.Get("nullable").Bool() {
			return
		}
		if err := s.view().CheckDefault(value); err != nil {
			report(".default", "does not fit: %v", err)
		}
	},
}
