package schema

import (
	"cmp"
	"maps"
	"slices"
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
	patterns map[jsonschema.Regexp]*jsonschema.Schema
	meter    *meter
	declared map[string]*jsonschema.Schema
}

// takeFirstFault takes those keywords out of a subschema, and returns nil if it has none.
func takeFirstFault(s *jsonschema.Schema, m *meter) jsonschema.SchemaExt {
	f := firstFault{items: s.Items2020, tuple: len(s.PrefixItems), declared: s.Properties, meter: m}
	s.Items2020 = nil
	if items, ok := s.Items.(*jsonschema.Schema); ok { // before 2020-12
		f.items = items
		s.Items = nil
	}
	if others, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
		f.others = others
		s.AdditionalProperties = true
	}
	f.patterns = maps.Clone(s.PatternProperties)
	for pattern := range f.patterns { // the library still has to know which names are taken
		s.PatternProperties[pattern] = &jsonschema.Schema{Bool: new(true)}
	}
	if f.items == nil && f.others == nil && f.patterns == nil {
		return nil
	}
	return f
}

func (f firstFault) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if items, ok := value.([]any); ok && f.items != nil {
		ctx.AddErr(f.inItems(ctx, items))
	}
	if fields, ok := value.(map[string]any); ok && (f.others != nil || f.patterns != nil) {
		ctx.AddErr(f.inFields(ctx, fields))
	}
}

func (f firstFault) inItems(ctx *jsonschema.ValidatorContext, items []any) (first error) {
	for i := f.tuple; i < len(items); i++ {
		ctx.EvaluatedItem(i)
		if first == nil {
			first = f.inPart(ctx, f.items, items[i], strconv.Itoa(i))
		}
	}
	return first
}

// inFields finds the fault with the lowest name, whatever order the map has.
func (f firstFault) inFields(ctx *jsonschema.ValidatorContext, fields map[string]any) (first error) {
	var firstName string
	for name, field := range fields {
		if first != nil && shortFirst(name, firstName) > 0 {
			continue
		}
		for _, s := range f.schemasOf(name) {
			if err := f.inPart(ctx, s, field, name); err != nil {
				first, firstName = err, name
			}
		}
	}
	return first
}

// schemasOf returns the schemas that a field's name selects, in a fixed order.
func (f firstFault) schemasOf(name string) (schemas []*jsonschema.Schema) {
	for pattern, s := range f.patterns {
		if pattern.MatchString(name) {
			schemas = append(schemas, s)
		}
	}
	if schemas == nil && f.others != nil && f.declared[name] == nil {
		return []*jsonschema.Schema{f.others}
	}
	slices.SortFunc(schemas, func(a, b *jsonschema.Schema) int { return cmp.Compare(a.Location, b.Location) })
	return schemas
}

func (f firstFault) inPart(ctx *jsonschema.ValidatorContext, s *jsonschema.Schema, part any, step string) error {
	held := f.meter.held
	err := ctx.Validate(s, part, []string{step})
	if err == nil { // the errors of the branches that it tried are garbage now
		f.meter.held = held
	}
	return err
}
