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
// Where the schema cannot be compiled, only the commonest mistakes are found.
func (s Schema) CheckArguments(arguments rawjson.Value) error {
	if err := s.findMistake(arguments, ""); err != nil {
		return err
	}
	if !s.hasConstraints() {
		return nil
	}
	validator, err := s.Compile()
	if err == nil {
		err = validator.Validate(arguments)
	}
	if violation, ok := errors.AsType[*Violation](err); ok {
		mistake := fault.Usage.Errorf("%s: %s", argumentName(violation.Path), violation.Reason)
		if strings.HasPrefix(violation.Reason, fitsNoForm) {
			mistake.Hint = "where one form takes a string, name=5 is sent as one; name:=5 is the number"
		}
		return mistake
	}
	return nil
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
		items, i := s.Items(), 0
		for item := range v.Items() {
			if err := items.findMistake(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
			i++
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
		if !declared {
			if known := names(s.Properties()); len(known) > 0 && !s.allowsMore() && !s.requires(m.Name) {
				return fault.Usage.Errorf("unknown argument %s", path+m.Name).WithHint("%s", suggest.Hint(m.Name, known))
			}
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
		return err.WithHint("add %s to the JSON of %s", strings.Join(names(missing), ", "), strings.TrimSuffix(path, "."))
	}
	return err.WithHint("add %s", strings.Join(wanted, " "))
}

func (s Schema) requires(name string) bool {
	return slices.ContainsFunc(s.parts(), func(p part) bool { return slices.Contains(p.node.Get("required").Texts(), name) })
}

// hasConstraints reports whether the schema says more than findMistake checks.
// Most do not, and compiling one costs more than the rest of a call.
func (s Schema) hasConstraints() bool {
	if s.node.Raw() == "false" {
		return true
	}
	return slices.ContainsFunc(s.node.Members(), func(keyword rawjson.Member) bool {
		switch keyword.Name {
		case "type", "title", "description", "default", "examples", "$schema":
			return false
		case "required":
			return slices.ContainsFunc(keyword.Value.Texts(), func(name string) bool { return !s.node.Get("properties", name).Exists() })
		case "additionalProperties":
			return keyword.Value.Raw() != "false" || s.node.Get("properties").Len() == 0
		case "properties":
			return slices.ContainsFunc(keyword.Value.Members(), func(m rawjson.Member) bool { return s.At(m.Value).hasConstraints() })
		}
		return true
	})
}

func argumentName(path string) string {
	if path == "" {
		return "arguments"
	}
	return "argument " + path
}
