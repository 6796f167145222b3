package schema

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// translator rewrites a decoded schema, in place, from what servers write and real clients accept to what the
// meta-schema demands. It knows OpenAPI 3.0's keywords, and forgives slips that change no meaning.
type translator struct {
	dialect      string // the root's $schema
	forArguments bool   // as in source
	sawOldTuple  bool   // "items" held a list, which 2020-12 does not allow
}

// translate takes a schema or a list of them.
func (t *translator) translate(node any) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			t.translate(item)
		}
	}
	schema, ok := node.(map[string]any)
	if !ok {
		return
	}
	for name, value := range schema {
		keyword := KeywordNamed(name)
		list, isList := value.([]any)
		saysNothing := value == nil && name != "const" || name == "required" && isList && len(list) == 0
		switch {
		case keyword.Role == Annotation, saysNothing:
			delete(schema, name)
		case keyword.NamesSchemas():
			named, _ := value.(map[string]any)
			t.translate(slices.Collect(maps.Values(named)))
		case !keyword.HoldsData(): // a reference may lead into an unknown keyword, such as "components"
			t.sawOldTuple = t.sawOldTuple || name == "items" && isList
			t.translate(value)
		case isList && name != "const":
			schema[name] = distinct(list)
		}
	}
	if !strings.Contains(t.dialect, "draft-04") {
		openBound(schema, "exclusiveMinimum", "minimum")
		openBound(schema, "exclusiveMaximum", "maximum")
	}
	if schema["nullable"] == true {
		t.admitNull(schema)
	}
	if ref, ok := schema["$ref"]; ok && len(schema) > 1 && strings.Contains(t.dialect, "draft-0") && !t.forArguments {
		all, _ := schema["allOf"].([]any)
		schema["allOf"] = append(all, map[string]any{"$ref": ref})
		delete(schema, "$ref")
	}
}

// distinct drops the repeated scalars from a list.
func distinct(list []any) []any {
	seen := map[any]bool{}
	return slices.DeleteFunc(list, func(item any) bool {
		switch scalar := item.(type) {
		case map[string]any, []any:
			return false
		case json.Number:
			exact, _ := new(big.Rat).SetString(scalar.String()) // measure has ruled out one that is too large
			item = json.Number(exact.String())
		}
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// openBound turns draft 4's flag on a bound into the later keyword, which holds the bound itself.
func openBound(schema map[string]any, open, closed string) {
	isOpen, isFlag := schema[open].(bool)
	if !isFlag {
		return
	}
	delete(schema, open)
	if bound, ok := schema[closed]; ok && isOpen {
		schema[open] = bound
	}
}

func (t *translator) admitNull(schema map[string]any) {
	switch types := schema["type"].(type) {
	case string:
		schema["type"] = distinct([]any{types, "null"})
	case []any:
		schema["type"] = distinct(append(types, "null"))
	}
	if choices, ok := schema["enum"].([]any); ok && t.forArguments {
		schema["enum"] = distinct(append(choices, nil))
	}
	others := map[string]any{}
	for _, name := range []string{"$ref", "allOf", "anyOf", "oneOf"} {
		if value, ok := schema[name]; ok {
			others[name] = value
			delete(schema, name)
		}
	}
	if len(others) > 0 {
		schema["anyOf"] = []any{map[string]any{"type": "null"}, others}
	}
}
