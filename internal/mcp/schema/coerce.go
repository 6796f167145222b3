package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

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
