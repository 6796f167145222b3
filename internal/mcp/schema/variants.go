package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Variant is one of the forms that a union allows. Its Schema includes the fields that all the forms share.
type Variant struct {
	Schema
	Label string         // as in kind=card; without a tag, its title, its required fields or its type
	Tag   rawjson.Member // the field that tells the variants apart, and its value here; zero if there is none
}

// HasFields reports whether s describes an object with named fields, or an array of such objects.
func (s Schema) HasFields() bool { return len(s.fields().list)+len(s.Items().fields().list) > 0 }

// Variants returns the forms of a union, other than null. It returns nil for any other schema, and for a union
// without fields, such as integer|string, which Types and Choices describe whole. The caller must not change them.
func (s Schema) Variants() []Variant {
	if read := s.fields().variants; read != nil {
		return read()
	}
	return nil
}

func (s Schema) readVariants() (variants []Variant) {
	var forms []Schema
	var shared []rawjson.Value
	for _, p := range s.parts() {
		alternatives := p.alternativesButNull()
		if p.certain && len(alternatives) > 1 {
			if forms != nil { // two unions at once have no one list of forms
				return nil
			}
			forms = alternatives
		}
		if p.certain {
			shared = append(shared, rawjson.Object(slices.DeleteFunc(slices.Clone(p.node.Members()), isUnshared)...))
		}
	}
	uses := map[string]int{}
	for _, form := range forms {
		whole := s.joined("allOf", append([]rawjson.Value{form.node}, shared...))
		label := whole.label()
		uses[label]++
		if uses[label] > 1 { // a person chooses a variant by its label
			label = fmt.Sprintf("%s (%d)", label, uses[label])
		}
		variants = append(variants, Variant{Schema: whole, Label: label})
	}
	if !slices.ContainsFunc(variants, Variant.HasFields) {
		return nil
	}
	declared := s.Keyword("discriminator").Get("propertyName").Text()
	for _, name := range append([]string{declared}, names(s.Properties())...) {
		if tagged := withTag(variants, name); tagged != nil {
			return tagged
		}
	}
	return variants
}

// isUnshared reports whether a keyword of a union describes the union itself, or leads to another of its parts.
func isUnshared(m rawjson.Member) bool {
	role := KeywordNamed(m.Name).Role
	return role != Assertion && role != Inner && m.Name != "then" && m.Name != "else" && m.Name != "dependentSchemas"
}

func (s Schema) label() string {
	telling := s.Missing(rawjson.EmptyObject)
	if len(telling) == 0 {
		telling = s.Properties()
	}
	described := s.TypeName()
	if len(telling) > 0 {
		described = "object with " + fault.Excerpt(strings.Join(names(telling), ", "), 60)
	}
	return cmp.Or(s.Keyword("title").Text(), described)
}

// withTag returns the variants with a field as their tag, if each that is an object has values of its own there.
func withTag(variants []Variant, name string) (tagged []Variant) {
	taken := map[string]bool{}
	for _, v := range variants {
		field, _ := v.Property(name)
		choices := field.Choices()
		if choices != nil {
			v.Tag = rawjson.Field(name, choices[0].Value)
			v.Label = name + "=" + strings.Join(ChoiceTexts(choices), "|")
		} else if hasType(rawjson.EmptyObject, v.Types()) {
			return nil
		}
		for _, text := range ChoiceTexts(choices) {
			if taken[text] {
				return nil
			}
			taken[text] = true
		}
		tagged = append(tagged, v)
	}
	return tagged
}

// tag returns the name of the field that tells a union's variants apart, or "".
func (s Schema) tag() (name string) {
	for _, v := range s.Variants() {
		name = cmp.Or(name, v.Tag.Name)
	}
	return name
}

// missingTag returns a union's tag if every variant requires it and an object lacks it. Until it is given, nobody
// can say what else is missing.
func (s Schema) missingTag(object rawjson.Value) (tag Property, isMissing bool) {
	name := s.tag()
	isOptional := func(v Variant) bool { return v.Tag.Name != "" && !slices.Contains(names(v.Missing(object)), name) }
	if name == "" || slices.ContainsFunc(s.Variants(), isOptional) {
		return tag, false
	}
	field, _ := s.Property(name)
	return Property{Schema: field, Name: name, Required: true}, true
}

// Narrow returns the variant that a value's tag names. Without one it returns s, and so it never guesses.
func (s Schema) Narrow(value rawjson.Value) Schema {
	for _, v := range s.Variants() {
		field, _ := v.Property(v.Tag.Name)
		if v.Tag.Name != "" && isAmong(value.Get(v.Tag.Name), field.Choices()) {
			return v.Schema
		}
	}
	return s
}

// VariantOf returns the index of the variant that a value belongs to, even if it is not yet whole: the one that
// its tag names, or else the one of its type that it strays from least. It returns -1 if there is none.
func (s Schema) VariantOf(value rawjson.Value) int {
	named := s.Narrow(value)
	best, least := -1, 0
	for i, v := range s.Variants() {
		if v.memo == named.memo {
			return i
		}
		strays := len(v.Missing(value))
		for _, m := range value.Members() {
			if _, declared := v.Property(m.Name); !declared {
				strays += maxSteps // a field that is not there yet says less than one that cannot be
			}
		}
		if hasType(value, v.Types()) && (best < 0 || strays < least) {
			best, least = i, strays
		}
	}
	return best
}
