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

// askFields asks for each field until its value is valid, and adds them to object.
func askFields(d *term.Dialog, object rawjson.Value, fields []schema.Property) (rawjson.Value, error) {
	for _, field := range fields {
		value, err := askField(d, field)
		if err != nil {
			return object, err
		}
		object = object.With(field.Name, value)
	}
	return object, nil
}

func askField(d *term.Dialog, field schema.Property) (rawjson.Value, error) {
	if about := cmp.Or(field.Description(), field.Keyword("title").Text()); about != "" {
		d.Paragraph(quoted, term.Dim, about)
	}
	choices, kind := field.Choices(), field.TypeName()
	if several := field.Items().Choices(); several != nil {
		choices, kind = several, "any of these, with commas"
	}
	for i, text := range schema.ChoiceTexts(choices) {
		d.Printf("    %d) %s  %s\n", i+1, text, term.Dim.Of(choices[i].Title))
	}
	if len(field.Properties())+len(field.Items().Properties()) > 0 {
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
