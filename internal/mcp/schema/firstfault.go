package schema

import (
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// firstFault checks the items of an array and the undeclared fields of an object, in the library's place. The
// library would keep an error for each that fails, and for each branch of a union in it. Only the first is ever
// reported, so this looks no further.
type firstFault struct {
	items    *jsonschema.Schema
	tuple    int // how many items have schemas of their own
	others   *jsonschema.Schema
	declared map[string]*jsonschema.Schema
}

// takeFirstFault takes those keywords out of a subschema, and returns nil if it has none.
func takeFirstFault(s *jsonschema.Schema) jsonschema.SchemaExt {
	f := firstFault{items: s.Items2020, tuple: len(s.PrefixItems), declared: s.Properties}
	s.Items2020 = nil
	if items, ok := s.Items.(*jsonschema.Schema); ok { // before 2020-12
		f.items = items
		s.Items = nil
	}
	if others, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(s.PatternProperties) == 0 {
		f.others = others
		s.AdditionalProperties = true
	}
	if f.items == nil && f.others == nil {
		return nil
	}
	return f
}

func (f firstFault) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if items, ok := value.([]any); ok && f.items != nil {
		ctx.AddErr(f.inItems(ctx, items))
	}
	if fields, ok := value.(map[string]any); ok && f.others != nil {
		ctx.AddErr(f.inFields(ctx, fields))
	}
}

func (f firstFault) inItems(ctx *jsonschema.ValidatorContext, items []any) (first error) {
	for i := f.tuple; i < len(items); i++ {
		ctx.EvaluatedItem(i)
		if first == nil {
			first = ctx.Validate(f.items, items[i], []string{strconv.Itoa(i)})
		}
	}
	return first
}

// inFields finds the fault with the lowest name, whatever order the map has.
func (f firstFault) inFields(ctx *jsonschema.ValidatorContext, fields map[string]any) (first error) {
	var firstName string
	for name, field := range fields {
		if f.declared[name] != nil || first != nil && shortFirst(name, firstName) > 0 {
			continue
		}
		if err := ctx.Validate(f.others, field, []string{name}); err != nil {
			first, firstName = err, name
		}
	}
	return first
}
