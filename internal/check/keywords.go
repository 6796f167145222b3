package check

import (
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// dialect is a version of JSON Schema, as far as the versions differ on what is valid.
type dialect int

const (
	anyDialect dialect = iota // none is declared or implied, so what any allows will do
	draft4
	draft7 // also 6 and 2019-09
	draft2020
	foreignDialect
)

func dialectOf(declared rawjson.Value, revision mcp.Revision) dialect {
	switch uri := declared.Text(); {
	case !declared.IsString() && revision >= firstDialect, strings.Contains(uri, "json-schema.org/draft/2020-12"):
		return draft2020
	case !declared.IsString():
		return anyDialect
	case strings.Contains(uri, "json-schema.org/draft-04"):
		return draft4
	case strings.Contains(uri, "json-schema.org/draft-06"), strings.Contains(uri, "json-schema.org/draft-07"),
		strings.Contains(uri, "json-schema.org/draft/2019-09"):
		return draft7
	}
	return foreignDialect
}

func isTypeName(v rawjson.Value) bool { return v.IsString() && schema.IsType(v.Text()) }

func isSetOf(v rawjson.Value, fits func(rawjson.Value) bool) bool {
	var texts []string
	for item := range v.Items() {
		if !fits(item) {
			return false
		}
		texts = append(texts, item.Text())
	}
	slices.Sort(texts)
	return v.IsArray() && len(slices.Compact(texts)) == len(texts)
}

// keywordShapes returns the shape of each holding in one dialect. That of HoldsAnything is nil. The
// libraries that validate schemas stop at the first fault, so check has shapes of its own.
func keywordShapes(d dialect) map[schema.Holding]shape {
	subschema := plain("a schema", schema.IsSchema)
	distinctNames := plain("an array of distinct names", func(v rawjson.Value) bool {
		return isSetOf(v, rawjson.Value.IsString)
	})
	list := func(v rawjson.Value) []flaw {
		if v.IsArray() && v.Len() == 0 {
			return []flaw{{"", "is empty; it must have a schema"}}
		}
		return arrayOf(subschema)(v)
	}
	items := plain("one schema; 2020-12 spells a tuple as prefixItems", schema.IsSchema)
	return map[schema.Holding]shape{
		schema.HoldsTypes: plain("string, number, integer, boolean, array, object or null, or a list of these",
			func(v rawjson.Value) bool {
				return isTypeName(v) || isSetOf(v, isTypeName) && v.Len() > 0
			}),
		schema.HoldsSchema:     subschema,
		schema.HoldsSchemaList: list,
		schema.HoldsSchemaMap:  mapOf(subschema),
		schema.HoldsNames:      distinctNames,
		schema.HoldsItemSchemas: func(v rawjson.Value) []flaw {
			switch {
			case !v.IsArray():
				return subschema(v)
			case d == draft2020:
				return items(v)
			}
			return list(v)
		},
		schema.HoldsDependencies: mapOf(plain("a schema or an array of names", func(v rawjson.Value) bool {
			return schema.IsSchema(v) || distinctNames(v) == nil
		})),
		schema.HoldsText:   anyText(),
		schema.HoldsBool:   anyBool(),
		schema.HoldsNumber: anyNumber(),
		schema.HoldsCount:  anyCount(),
		schema.HoldsArray:  anyArray(),
		schema.HoldsStep: plain("a number above 0", func(v rawjson.Value) bool {
			return isNumber(v) && !strings.HasPrefix(v.Raw(), "-") && v.Float() != 0
		}),
		schema.HoldsOpenBound: func(v rawjson.Value) []flaw {
			if d == draft4 || d == anyDialect && isBool(v) {
				return anyBool()(v)
			}
			return anyNumber()(v)
		},
	}
}

// flawsOf judges one keyword of a schema in this document's dialect.
func (d *document) flawsOf(keyword rawjson.Member) []flaw {
	if d.keywords[d.dialect] == nil {
		d.keywords[d.dialect] = keywordShapes(d.dialect)
	}
	// To an older dialect, a later keyword is unknown, and may hold anything.
	later := d.dialect != draft2020 &&
		slices.Contains([]string{"prefixItems", "unevaluatedItems", "unevaluatedProperties",
			"dependentSchemas", "minContains", "maxContains", "contentSchema", "$anchor"}, keyword.Name)
	fits := d.keywords[d.dialect][schema.KeywordNamed(keyword.Name).Holds]
	if fits == nil || later || d.dialect == foreignDialect ||
		d.dialect == draft2020 && keyword.Name == "additionalItems" {
		return nil
	}
	return fits(keyword.Value)
}
