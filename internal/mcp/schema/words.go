package schema

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
	assignments := make([]assignment, len(words))
	for i, word := range words {
		name, _, ok := strings.Cut(word, "=")
		name = strings.TrimSuffix(strings.TrimSuffix(name, ":"), "@")
		if !ok || name == "" {
			return arguments, p.notAnAssignment(word)
		}
		assignments[i] = assignment{name, word[len(name):]}
	}
	return p.assign(p.Schema, arguments, "", assignments)
}

// assignment is a word, as seen from one of the values that its dotted name leads through.
type assignment struct {
	name string // what is left of the name; empty at the value that it sets
	text string // the operator, and all after it
}

// assign returns a value with assignments made to it and to its parts. path is its own dotted name and a dot.
func (p Parser) assign(s Schema, value rawjson.Value, path string, all []assignment) (_ rawjson.Value, err error) {
	var own, steps []string
	byStep := map[string][]assignment{}
	for _, a := range all {
		if a.name == "" {
			if steps != nil || value.IsObject() {
				return value, wrongAt(path, errors.New("it would replace fields that are already set"))
			}
			own = append(own, a.text)
			continue
		}
		step, rest := s.firstStep(a.name)
		if p.Flat {
			step, rest = a.name, ""
		}
		if byStep[step] == nil {
			steps = append(steps, step)
		}
		byStep[step] = append(byStep[step], assignment{rest, a.text})
	}
	if own != nil {
		value, err = p.combine(s, own)
		if err != nil {
			return value, wrongAt(path, err)
		}
	}
	switch takesItems := path != "" && s.isIndex("0") && !value.IsObject(); {
	case steps == nil:
		return value, nil
	case takesItems && isNumber(steps[0]) && (value.IsArray() || !value.IsSet()):
		return p.assignItems(s, value, path, byStep)
	case takesItems && !hasType(rawjson.EmptyObject, s.Types()) && !p.Lenient:
		return value, fault.Usage.Errorf("argument %s%s: its parent is an array", path, steps[0]).
			WithHint("add an index, as in %s0.%s", path, steps[0])
	case value.IsSet() && !value.IsObject():
		return value, wrongAt(path+steps[0], errors.New("its parent is already set, and is not an object"))
	}
	if tag := s.tag(); byStep[tag] != nil { // it says how to type the other fields, wherever it stands
		field, _ := s.Property(tag)
		named, _ := field.Coerce(strings.TrimPrefix(byStep[tag][0].text, "="))
		s = s.Narrow(value.With(tag, named))
	}
	s = s.Narrow(value)
	var added []rawjson.Member // all at once, since each With copies the object
	for _, name := range steps {
		field, _ := s.Property(name)
		switch part, err := p.assign(field, value.Get(name), path+name+".", byStep[name]); {
		case err != nil:
			return value, err
		case value.Get(name).Exists():
			value = value.With(name, part)
		default:
			added = append(added, rawjson.Field(name, part))
		}
	}
	return rawjson.Object(slices.Concat(value.Members(), added)...), nil
}

func (p Parser) assignItems(
	s Schema, array rawjson.Value, path string, byIndex map[string][]assignment,
) (_ rawjson.Value, err error) {
	items, schemaAt := slices.Collect(array.Items()), s.ItemsByPlace()
	for _, step := range slices.SortedFunc(maps.Keys(byIndex), shortFirst) {
		i, _ := strconv.Atoi(step)
		if !s.isIndex(step) || i > len(items) {
			return array, fault.Usage.Errorf("argument %s%s: the next item is %[1]s%[3]d", path, step, len(items)).
				WithHint("number the items of an array from 0, and leave none out")
		}
		if i == len(items) {
			items = append(items, rawjson.Value{})
		}
		items[i], err = p.assign(schemaAt(i), items[i], path+step+".", byIndex[step])
		if err != nil {
			return array, err
		}
	}
	return rawjson.Array(items...), nil
}

func isNumber(step string) bool {
	return strings.Trim(strings.TrimLeft(step, "+-"), "0123456789") == ""
}

func wrongAt(path string, err error) error {
	return fault.Usage.Errorf("argument %s: %w", strings.TrimSuffix(path, "."), err)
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

// firstStep splits a dotted name at its first dot, unless the schema declares it whole. An index may also be
// in brackets, as errors show it.
func (s Schema) firstStep(name string) (step, rest string) {
	step, rest, _ = strings.Cut(name, ".")
	if _, declared := s.Property(name); declared || step == "" || rest == "" {
		step, rest = name, ""
	}
	if _, declared := s.Property(step); !declared && strings.HasSuffix(step, "]") {
		head, indexes, _ := strings.Cut(step, "[")
		if array, _ := s.Property(head); array.isIndex("0") && indexes != "]" {
			return head, dotted(indexes) + name[len(step):]
		}
	}
	return step, rest
}

// isIndex reports whether a step names an item. Where the schema allows no array, a number is a field's name.
func (s Schema) isIndex(step string) bool {
	i, _ := strconv.Atoi(step)
	isPlain := i >= 0 && strconv.Itoa(i) == step // or 00 would silently replace 0
	return isPlain && (slices.Contains(s.Types(), rawjson.KindArray) || s.Keyword("items").Exists())
}

// Locate follows a dotted name through arguments. It returns the schema there, and what is given there so far.
func (s Schema) Locate(name string, given rawjson.Value) (Schema, rawjson.Value) {
	s = s.Narrow(given)
	if name == "" {
		return s, given
	}
	step, rest := s.firstStep(name)
	part, _ := s.Property(step)
	value := given.Get(step)
	if i, _ := strconv.Atoi(step); s.isIndex(step) {
		part = s.ItemsByPlace()(i)
		if i < given.Len() && given.IsArray() {
			value = slices.Collect(given.Items())[i]
		}
	}
	return part.Locate(rest, value)
}

// combine reads the operators and values given for one name. Several make an array.
func (p Parser) combine(field Schema, texts []string) (rawjson.Value, error) {
	if len(texts) == 1 {
		return p.value(field, texts[0])
	}
	if types := field.Types(); types != nil && !slices.Contains(types, rawjson.KindArray) && !p.Lenient {
		return rawjson.Value{}, errors.New("it is given more than once, but is not an array")
	}
	items, schemaAt := make([]rawjson.Value, len(texts)), field.ItemsByPlace()
	for i, text := range texts {
		var err error
		items[i], err = p.value(schemaAt(i), text)
		if err != nil {
			return rawjson.Value{}, err
		}
	}
	return rawjson.Array(items...), nil
}

func (p Parser) value(field Schema, assigned string) (rawjson.Value, error) {
	operator, text, _ := strings.Cut(assigned, "=")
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
		return rawjson.Value{}, textfile.NotUTF8("the value")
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

// Words is the inverse of Parse: the plainest words that give these arguments.
func (s Schema) Words(arguments rawjson.Value) (words []string) {
	const mostParts = 20 // past so many words, a value reads better as JSON
	s = s.Narrow(arguments)
	for _, m := range arguments.Members() {
		field, _ := s.Property(m.Name)
		gives := func(words []string) bool {
			if len(words) > mostParts {
				return false
			}
			parsed, err := Parser{Schema: s}.Parse(words)
			return err == nil && parsed.Equal(rawjson.Object(m))
		}
		spellings := [][]string{field.spell(m.Name, m.Value), {m.Name + ":=" + m.Value.Compact().Raw()}}
		i := -1
		if !strings.HasPrefix(m.Name, "-") && !hasOperator(m) {
			i = slices.IndexFunc(spellings, gives)
		}
		if i < 0 {
			return []string{arguments.Compact().Raw()}
		}
		words = append(words, spellings[i]...)
	}
	return words
}

func hasOperator(m rawjson.Member) bool { return strings.ContainsAny(m.Name, "=@:") }

// spell words a value a part at a time, as far down as the schema names fields.
func (s Schema) spell(name string, value rawjson.Value) (words []string) {
	switch s = s.Narrow(value); {
	case !s.HasFields() || value.Len() == 0 || slices.ContainsFunc(value.Members(), hasOperator):
		text := value.Compact().Text()
		if typed, _ := s.Coerce(text); typed.Equal(value) && !strings.ContainsFunc(text, unicode.IsControl) {
			return []string{name + "=" + text}
		}
		return []string{name + ":=" + value.Compact().Raw()}
	case value.IsArray():
		schemaAt := s.ItemsByPlace()
		for i, item := range slices.Collect(value.Items()) {
			words = append(words, schemaAt(i).spell(name+"."+strconv.Itoa(i), item)...)
		}
	default:
		for _, m := range value.Members() {
			field, _ := s.Property(m.Name)
			words = append(words, field.spell(name+"."+m.Name, m.Value)...)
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
