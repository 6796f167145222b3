package skill

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
)

// compareFrontMatter names the first field in which a SKILL.md differs from its entry.
func compareFrontMatter(text string, promised rawjson.Value) error {
	source, found := cutFrontMatter(text)
	if !found {
		return errors.New("it does not start with front matter between two lines of ---")
	}
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(source), &fields); err != nil {
		return fmt.Errorf("its front matter cannot be read: %s", excerpt(err.Error()))
	}
	if name, differs := firstDifference(fields, promised); differs {
		return fmt.Errorf("its front matter differs from the entry's in the field %q", excerpt(name))
	}
	return nil
}

func cutFrontMatter(text string) (_ string, found bool) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\r\n") == "---" }
	opening, rest, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	if !isFence(opening) {
		return "", false
	}
	end := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			return rest[:end], true
		}
		end += len(line)
	}
	return "", false
}

func firstDifference(fields map[string]any, object rawjson.Value) (name string, differs bool) {
	unmatched := maps.Clone(fields)
	for _, member := range object.Members() {
		value, isThere := unmatched[member.Name]
		if !isThere || !isSame(value, member.Value) {
			return member.Name, true
		}
		delete(unmatched, member.Name)
	}
	if len(unmatched) > 0 {
		return slices.Min(slices.Collect(maps.Keys(unmatched))), true
	}
	return "", false
}

// isSame reports whether JSON renders a value that was read from YAML.
func isSame(value any, rendered rawjson.Value) bool {
	switch value := value.(type) {
	case map[string]any:
		_, differs := firstDifference(value, rendered)
		return rendered.IsObject() && !differs
	case map[any]any: // JSON makes text of every key
		fields := map[string]any{}
		for key, field := range value {
			fields[fmt.Sprint(key)] = field
		}
		return len(fields) == len(value) && isSame(fields, rendered)
	case []any:
		return rendered.IsArray() && slices.EqualFunc(value, slices.Collect(rendered.Items()), isSame)
	case time.Time: // one server leaves a date as it was written, and another adds the time of day
		var other time.Time
		return rendered.IsString() && yaml.Unmarshal([]byte(rendered.Text()), &other) == nil && other.Equal(value)
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) { // JSON has neither
			return false
		}
	}
	return rawjson.From(value).Equal(rendered)
}
