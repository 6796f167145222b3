package schema

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

// Parser turns the words of a command line into an object of arguments.
type Parser struct {
	Schema  Schema
	Stdin   io.Reader // what "-" reads; nil where it is taken
	Lenient bool      // text that does not fit its type is sent as a string
	Flat    bool      // a dot is part of a name, as in the keys of _meta
}

// Parse reads name=text, name:=json and name@=file words, after an optional
// JSON object or "-".
func (p Parser) Parse(words []string) (rawjson.Value, error) {
	arguments := rawjson.EmptyObject
	if len(words) > 0 && (words[0] == "-" || strings.HasPrefix(strings.TrimSpace(words[0]), "{")) {
		var err error
		arguments, err = p.JSON(words[0])
		if err != nil {
			return arguments, err
		}
		if !arguments.IsObject() {
			return arguments, fault.Usage.Errorf("the arguments must be a JSON object, not %s", excerpt(arguments))
		}
		words = words[1:]
	}
	var order []string
	byName := map[string][]string{}
	for _, word := range words {
		name, _, ok := strings.Cut(word, "=")
		name = strings.TrimSuffix(strings.TrimSuffix(name, ":"), "@")
		if !ok || name == "" {
			return arguments, p.notAnAssignment(word)
		}
		if byName[name] == nil {
			order = append(order, name)
		}
		byName[name] = append(byName[name], word[len(name):])
	}
	for _, name := range order {
		path, field := p.Schema.Locate(name)
		if p.Flat {
			path = []string{name}
		}
		value, err := p.combine(field, byName[name])
		if err == nil {
			arguments, err = assign(arguments, path, value)
		}
		if err != nil {
			return arguments, fault.Usage.Errorf("argument %s: %w", name, err)
		}
	}
	return arguments, nil
}

// JSON reads a word as JSON, or standard input when the word is "-".
func (p Parser) JSON(word string) (rawjson.Value, error) {
	if word == "-" {
		var err error
		word, err = p.read(word)
		if err != nil {
			return rawjson.Value{}, err
		}
	}
	value, err := rawjson.Parse(word)
	if err != nil {
		return value, fault.Usage.Errorf("%w", err).WithDetails(fault.Excerpt(word, 200))
	}
	return value.Compact(), nil
}

func (p Parser) notAnAssignment(word string) error {
	name := "name"
	if properties := p.Schema.Properties(); len(properties) > 0 {
		name = properties[0].Name
	}
	return fault.Usage.Errorf("%q is not an argument", fault.Excerpt(word, 60)).
		WithHint("write %s=value, with quotes around a value that has spaces, or one JSON object", name)
}

// Locate splits a dotted name into a path, unless the schema declares it whole.
func (s Schema) Locate(name string) ([]string, Schema) {
	field, declared := s.Property(name)
	outer, rest, dotted := strings.Cut(name, ".")
	if declared || !dotted || outer == "" || rest == "" {
		return []string{name}, field
	}
	field, _ = s.Property(outer)
	path, field := field.Locate(rest)
	return append([]string{outer}, path...), field
}

// combine reads the operators and values given for one name. Several make an array.
func (p Parser) combine(field Schema, assignments []string) (rawjson.Value, error) {
	if len(assignments) == 1 {
		return p.value(field, assignments[0])
	}
	if types := field.Types(); types != nil && !slices.Contains(types, rawjson.KindArray) && !p.Lenient {
		return rawjson.Value{}, errors.New("it is given more than once, but is not an array")
	}
	items, schemaAt := make([]rawjson.Value, len(assignments)), field.ItemsByPlace()
	for i, assignment := range assignments {
		var err error
		items[i], err = p.value(schemaAt(i), assignment)
		if err != nil {
			return rawjson.Value{}, err
		}
	}
	return rawjson.Array(items...), nil
}

func (p Parser) value(field Schema, assignment string) (rawjson.Value, error) {
	operator, text, _ := strings.Cut(assignment, "=")
	switch operator {
	case ":":
		return p.JSON(text)
	case "@":
		var err error
		text, err = p.read(text)
		if err != nil {
			return rawjson.Value{}, err
		}
	}
	if !utf8.ValidString(text) {
		return rawjson.Value{}, fault.Usage.Errorf("the value is not UTF-8 text").
			WithHint("convert text to UTF-8, and encode binary data as the tool expects, such as in base64")
	}
	value, err := field.Coerce(text)
	if err != nil && p.Lenient {
		return rawjson.String(text), nil
	}
	if err != nil && strings.Contains(text, ",") && slices.Contains(field.Types(), rawjson.KindArray) {
		err = fault.Usage.Errorf("%w", err).
			WithHint("repeat the name for each item, or write a JSON array such as [1,2]")
	}
	return value, err
}

func (p Parser) read(path string) (string, error) {
	if path != "-" {
		data, err := textfile.Read(path)
		return string(data), err
	}
	if p.Stdin == nil {
		return "", fault.Usage.Errorf("standard input cannot be read here").
			WithHint("write the value out, or use name@=FILE")
	}
	data, err := textfile.ReadAll(p.Stdin)
	return string(data), err
}

func assign(object rawjson.Value, path []string, value rawjson.Value) (rawjson.Value, error) {
	if len(path) == 0 {
		if object.IsObject() {
			return object, errors.New("it would replace fields that are already set")
		}
		return value, nil
	}
	if object.IsSet() && !object.IsObject() {
		return object, errors.New("its parent is already set, and is not an object")
	}
	value, err := assign(object.Get(path[0]), path[1:], value)
	return object.With(path[0], value), err
}

// Words is the inverse of Parse: the plainest words that give these arguments.
func (s Schema) Words(arguments rawjson.Value) []string {
	var words []string
	for _, m := range arguments.Members() {
		gives := func(word string) bool {
			parsed, err := Parser{Schema: s}.Parse([]string{word})
			return err == nil && parsed.Equal(rawjson.Object(m))
		}
		plain, exact := m.Name+"="+m.Value.Text(), m.Name+":="+m.Value.Compact().Raw()
		switch {
		case strings.HasPrefix(m.Name, "-") || strings.ContainsAny(m.Name, "=@:"):
			return []string{arguments.Compact().Raw()}
		case !strings.ContainsFunc(plain, func(r rune) bool { return r < ' ' }) && gives(plain):
			words = append(words, plain)
		case gives(exact):
			words = append(words, exact)
		default:
			return []string{arguments.Compact().Raw()}
		}
	}
	return words
}

// Coerce gives typed text the type that the schema asks for. Wherever a string
// will do, the text stays a string, whatever it looks like.
func (s Schema) Coerce(text string) (rawjson.Value, error) {
	const deepestArray = 8 // an array may be its own item
	return s.coerce(text, deepestArray)
}

func (s Schema) coerce(text string, depth int) (rawjson.Value, error) {
	if choices := s.Choices(); choices != nil {
		if i := slices.Index(ChoiceTexts(choices), text); i >= 0 {
			return choices[i].Value, nil
		}
	}
	types := s.Types()
	if types == nil || slices.Contains(types, rawjson.KindString) {
		return rawjson.String(text), nil
	}
	trimmed := strings.TrimSpace(text)
	parsed, err := rawjson.Parse(trimmed)
	if err != nil {
		parsed = looseScalar(trimmed)
	}
	isArray := slices.Contains(types, rawjson.KindArray)
	switch {
	case parsed.Exists() && hasType(parsed, types):
		return parsed.Compact(), nil
	case err != nil && isArray && (strings.HasPrefix(trimmed, `["`) || strings.HasPrefix(trimmed, `[{`)),
		err != nil && slices.Contains(types, rawjson.KindObject) && strings.HasPrefix(trimmed, "{"):
		return rawjson.Value{}, err
	case isArray && depth > 0:
		item, err := s.Items().coerce(text, depth-1)
		return rawjson.Array(item), err
	}
	return rawjson.Value{}, mismatch(s, rawjson.String(text))
}

// looseScalar reads the spellings of a boolean or number that JSON lacks.
func looseScalar(text string) rawjson.Value {
	switch strings.ToLower(text) {
	case "true", "yes", "y":
		return rawjson.True
	case "false", "no", "n":
		return rawjson.False
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return rawjson.Int(n)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && !math.IsInf(f, 0) {
		return rawjson.From(f)
	}
	return rawjson.Value{}
}

func mismatch(s Schema, got rawjson.Value) error {
	return fmt.Errorf("expected %s, got %s", s.TypeName(), excerpt(got))
}

func excerpt(v rawjson.Value) string { return fault.Excerpt(v.Raw(), 60) }
