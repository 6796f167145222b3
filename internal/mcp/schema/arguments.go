package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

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
	violation := s.breachAsArguments(arguments)
	if violation == nil {
		return nil
	}
	mistake := fault.Usage.Errorf("%s: %s", argumentName(violation.Path), violation.Reason)
	if strings.Contains(violation.Reason, fitsNoForm) {
		_, got := locate(arguments.Tree(), violation.flaws[0].path)
		if _, isText := got.(string); isText {
			mistake.Hint = "where one form takes a string, name=5 is sent as one; name:=5 is the number"
		}
	}
	return mistake
}

func (s Schema) breachAsArguments(arguments rawjson.Value) *Violation {
	validator, err := validators.get(source{text: s.node.Raw(), forArguments: true})
	if err != nil {
		return nil //nolint:nilerr // a schema that cannot be used stops no call
	}
	return validator.breach(arguments)
}

// Mistake is what is wrong with one field.
type Mistake struct {
	Path   []string // the names and indexes that lead to it, as in lines, 0, count
	Reason string
}

// Mistakes returns each way in which arguments break a whole schema, for a form to show beside its fields. Of an
// array's items, only the first that is at fault is told. CheckArguments still has the last word.
func (s Schema) Mistakes(arguments rawjson.Value) (mistakes []Mistake) {
	violation := s.breachAsArguments(arguments)
	if violation == nil {
		return nil
	}
	tree := arguments.Tree()
	for _, f := range violation.flaws {
		if required, ok := f.kind.(*kind.Required); ok {
			for _, name := range required.Missing {
				mistakes = append(mistakes, Mistake{append(slices.Clip(f.path), name), "a value is required"})
			}
			continue
		}
		_, got := locate(tree, f.path)
		mistakes = append(mistakes, Mistake{f.path, describe(f.kind, got)})
	}
	return mistakes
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
			argumentName(path), fault.Excerpt(strings.Join(texts, ", "), 600), excerpt(v))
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
		v = v.Indexed()
		return s.Narrow(v).findFieldMistake(v, path)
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
	if tag, isMissing := s.missingTag(object); isMissing {
		choices := fault.Excerpt(strings.Join(ChoiceTexts(tag.Choices()), ", "), 200)
		return fault.Usage.Errorf("%w %s%s (one of %s)", ErrMissing, path, tag.Name, choices).
			WithHint("add %s=...", dotted(path)+tag.Name)
	}
	missing := s.Missing(object)
	if len(missing) == 0 {
		return nil
	}
	described, wanted := make([]string, len(missing)), make([]string, len(missing))
	for i, p := range missing {
		described[i] = fmt.Sprintf("%s%s (%s)", path, p.Name, p.TypeName())
		wanted[i] = dotted(path) + p.firstField() + "=..."
	}
	return fault.Usage.Errorf("%w %s", ErrMissing, strings.Join(described, ", ")).
		WithHint("add %s", strings.Join(wanted, " "))
}

// firstField returns the name to type first for p: its own, or the dotted name of a field within it.
func (p Property) firstField() string {
	name, object := p.Name, p.Schema
	if len(object.Properties()) == 0 {
		name, object = name+".0", p.Items()
	}
	fields := append(object.Unfinished(rawjson.EmptyObject), object.Properties()...)
	if len(fields) == 0 {
		return p.Name
	}
	return name + "." + fields[0].Name
}

// dotted turns a path such as lines[0].label into the way it is typed.
func dotted(path string) string { return strings.NewReplacer("[", ".", "]", "").Replace(path) }

func argumentName(path string) string {
	if path == "" {
		return "arguments"
	}
	return "argument " + path
}
