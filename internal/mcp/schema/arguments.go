package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/rawjson"
)

// ErrMissing marks arguments that lack a required one.
var ErrMissing = errors.New("missing required argument")

// CheckArguments holds what a person typed against the schema. It is stricter
// than Validate in one way: an undeclared name is taken for a typing mistake.
// Formats are left to the server, and so is all but names, types and choices where the schema cannot be compiled.
func (s Schema) CheckArguments(arguments rawjson.Value) error {
	if err := s.findMistake(arguments, ""); err != nil {
		return err
	}
	validator, err := validators.get(source{text: s.node.Raw(), forArguments: true})
	if err != nil {
		return nil //nolint:nilerr // a schema that cannot be used stops no call
	}
	violation := validator.breach(arguments)
	if violation == nil {
		return nil
	}
	mistake := fault.Usage.Errorf("%s: %s", argumentName(violation.Path), violation.Reason)
	if strings.Contains(violation.Reason, fitsNoForm) {
		mistake.Hint = "where one form takes a string, name=5 is sent as one; name:=5 is the number"
	}
	return mistake
}

// findMistake finds what has a better message than a validator gives: a wrong
// type or choice, a missing name and an unknown one.
func (s Schema) findMistake(v rawjson.Value, path string) error {
	if !s.node.IsObject() {
		return nil
	}
	if path != "" && !hasType(v, s.Types()) {
		return fault.Usage.Errorf("%s: %w", argumentName(path), mismatch(s, v))
	}
	if choices := s.Choices(); choices != nil && !isAmong(v, choices) {
		texts := ChoiceTexts(choices)
		err := fault.Usage.Errorf("%s: expected one of %s, got %s",
			argumentName(path), fault.Excerpt(strings.Join(texts, ", "), 200), excerpt(v))
		if nearest := suggest.Nearest(v.Text(), texts); nearest != "" {
			err.Hint = suggest.Hint(nearest, texts)
		}
		return err
	}
	if v.IsArray() {
		items := s.Items()
		for i, item := range slices.Collect(v.Items()) {
			if err := items.findMistake(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	}
	if v.IsObject() {
		return s.findFieldMistake(v.Indexed(), path)
	}
	return nil
}

func (s Schema) findFieldMistake(object rawjson.Value, path string) error {
	if path != "" {
		path += "."
	}
	for _, m := range object.Members() {
		field, declared := s.Property(m.Name)
		if !declared && !s.mayHave(m.Name) {
			return fault.Usage.Errorf("unknown argument %s", path+m.Name).
				WithHint("%s", suggest.Hint(m.Name, names(s.Properties())))
		}
		if err := field.findMistake(m.Value, path+m.Name); err != nil {
			return err
		}
	}
	missing := s.Missing(object)
	if len(missing) == 0 {
		return nil
	}
	described, wanted := make([]string, len(missing)), make([]string, len(missing))
	for i, p := range missing {
		described[i] = fmt.Sprintf("%s%s (%s)", path, p.Name, p.TypeName())
		wanted[i] = path + p.Name + "=..."
	}
	err := fault.Usage.Errorf("%w %s", ErrMissing, strings.Join(described, ", "))
	if strings.Contains(path, "[") { // no word reaches into an array
		item := strings.TrimSuffix(path, ".")
		return err.WithHint("add %s to the JSON of %s", strings.Join(names(missing), ", "), item)
	}
	return err.WithHint("add %s", strings.Join(wanted, " "))
}

func argumentName(path string) string {
	if path == "" {
		return "arguments"
	}
	return "argument " + path
}
