package prompt

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// askFields asks for what each field lacks, and adds it to object. prefix is that object's dotted name and a dot.
func askFields(d *term.Dialog, prefix string, object rawjson.Value, fields []schema.Property) (rawjson.Value, error) {
	for _, field := range fields {
		name := field.Name
		field.Name = prefix + name
		value, err := complete(d, field, object.Get(name))
		if err != nil {
			return object, err
		}
		object = object.With(name, value)
	}
	return object, nil
}

// complete asks for a value that is absent, or for the required parts of one that is given in part.
func complete(d *term.Dialog, field schema.Property, value rawjson.Value) (_ rawjson.Value, err error) {
	const deepest = 8 // an object may require itself
	isNew := !value.Exists()
	if field.Variants() != nil && (field.Required || !isNew) {
		field.Schema, value, err = chooseVariant(d, field, value)
	}
	byParts := field.HasFields() && field.Required && strings.Count(field.Name, ".") < deepest
	switch {
	case err != nil:
		return value, err
	case !value.Exists() && !byParts:
		return askField(d, field, field.TypeName())
	case value.IsArray(), !value.Exists() && field.Items().HasFields():
		return completeItems(d, field, value)
	case value.Exists() && !value.IsObject():
		return value, nil
	}
	fields := field.Properties()
	if !isNew || len(field.Missing(rawjson.EmptyObject)) > 0 { // with none required, all are offered
		fields = field.Unfinished(value)
	}
	return askFields(d, field.Name+".", value.Or(rawjson.EmptyObject), fields)
}

// chooseVariant returns the variant of a value, and for an absent one asks which it is to be.
func chooseVariant(d *term.Dialog, field schema.Property, value rawjson.Value) (schema.Schema, rawjson.Value, error) {
	variants := field.Variants()
	if value.Exists() {
		return field.Narrow(value), value, nil
	}
	var labels []string
	for _, variant := range variants {
		labels = append(labels, variant.Label)
	}
	field.Schema = schema.New(rawjson.Object(rawjson.Field("enum", rawjson.From(labels))))
	label, err := askField(d, field, "which form")
	if err != nil {
		return field.Schema, value, err
	}
	chosen := variants[slices.Index(labels, label.Text())]
	if chosen.Tag.Name != "" {
		value = rawjson.Object(chosen.Tag)
	}
	return chosen.Schema, value, nil
}

// completeItems completes each item of an array. For an absent array it asks for items until there are enough.
func completeItems(d *term.Dialog, field schema.Property, array rawjson.Value) (rawjson.Value, error) {
	items, schemaAt := slices.Collect(array.Items()), field.ItemsByPlace()
	for i := 0; i < len(items) || !array.Exists(); i++ {
		item := schema.Property{Schema: schemaAt(i), Name: field.Name + "." + strconv.Itoa(i), Required: true}
		if i == len(items) && int64(i) >= max(field.Keyword("minItems").Int(), 1) {
			isWanted, err := d.Confirm("  Add %s?", term.Cyan.Of(item.Name))
			if !isWanted {
				return rawjson.Array(items...), err
			}
		}
		if i == len(items) {
			items = append(items, rawjson.Value{})
		}
		value, err := complete(d, item, items[i])
		if err != nil {
			return array, err
		}
		items[i] = value
	}
	return rawjson.Array(items...), nil
}

// askField asks until the value is valid. kind says what to type.
func askField(d *term.Dialog, field schema.Property, kind string) (rawjson.Value, error) {
	if about := cmp.Or(field.Description(), field.Keyword("title").Text()); about != "" {
		d.Paragraph(quoted, term.Dim, about)
	}
	choices := field.Choices()
	if several := field.Items().Choices(); several != nil {
		choices, kind = several, "any of these, with commas"
	}
	for i, text := range schema.ChoiceTexts(choices) {
		d.Printf("    %d) %s  %s\n", i+1, text, term.Dim.Of(choices[i].Title))
	}
	if field.HasFields() {
		d.Printf("  %s\n", term.Dim.Of("as JSON, such as "+fault.Excerpt(field.Example().Raw(), 300)))
	}
	name, fallback := field.Name, ""
	if field.Required {
		name += "*"
	}
	if field.Default().IsSet() {
		fallback = " [" + field.Default().Text() + "]"
	}
	for {
		text, err := d.Ask("  %s (%s)%s: ", term.Cyan.Of(name), kind, fallback)
		if err != nil {
			return rawjson.Value{}, err
		}
		if text == "" && (fallback != "" || !field.Required) {
			return session.DefaultOf(field), nil
		}
		value, err := readField(field, text)
		if err == nil {
			return value, nil
		}
		d.Printf("  %s\n", term.Red.Of(err.Error()))
	}
}

func readField(field schema.Property, text string) (rawjson.Value, error) {
	if text == "" {
		return rawjson.Value{}, errors.New("a value is required")
	}
	texts := []string{pick(field.Choices(), text)}
	if choices := field.Items().Choices(); choices != nil {
		texts = strings.Split(text, ",")
		for i := range texts {
			texts[i] = pick(choices, strings.TrimSpace(texts[i]))
		}
	}
	return field.Read(texts...)
}

// pick turns the number of a choice into its text, unless the number is itself a choice.
func pick(choices []schema.Choice, text string) string {
	texts := schema.ChoiceTexts(choices)
	if n, err := strconv.Atoi(text); err == nil && 1 <= n && n <= len(texts) && !slices.Contains(texts, text) {
		return texts[n-1]
	}
	return text
}
