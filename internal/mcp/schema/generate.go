package schema

import (
	"math"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/rawjson"
)

// Bounds on what is generated, whatever a schema asks for.
const (
	longestText  = 10000
	longestArray = 100
	deepestValue = 6
	bytesPerStep = 50
)

// generator makes values that fit the common keywords. It promises nothing:
// whoever needs a valid value validates it.
type generator struct {
	random *rand.Rand // nil for an example, which takes the first of everything
	rich   bool       // optional fields too
	steps  int
}

// Example returns a small, plain value that fits the common keywords: of an
// object, the required fields only.
func (s Schema) Example() rawjson.Value {
	return (&generator{steps: maxSteps / 10}).value(s, 0) // a schema may require itself
}

// generate returns a new value: with the required fields only, unless it is to be rich.
func (s Schema) generate(random *rand.Rand, rich bool) rawjson.Value {
	return (&generator{random, rich, maxSteps}).value(s, 0)
}

func (g *generator) value(s Schema, depth int) rawjson.Value {
	g.steps--
	if g.steps < 0 {
		return rawjson.Null
	}
	// What the author suggests is likeliest to get past the server's own checks.
	if given := append(slices.Collect(s.Keyword("examples").Items()), s.Default()); given[0].IsSet() && !g.rich {
		return given[0]
	}
	if choices := slices.DeleteFunc(s.Choices(), func(c Choice) bool { return !c.Value.IsSet() }); len(choices) > 0 {
		return pick(g.random, choices).Value
	}
	if variants := s.Variants(); variants != nil {
		g.steps -= len(variants)
		variant := pick(g.random, variants)
		value := g.value(variant.Schema, depth)
		if variant.Tag.Name != "" { // Pydantic needs it even where it has a default
			return value.With(variant.Tag.Name, variant.Tag.Value)
		}
		return value
	}
	saysItself := s.node.Get("properties").Exists() || s.node.Get("type").Exists()
	if alternatives := s.alternativesButNull(); len(alternatives) > 0 && !saysItself {
		return g.value(pick(g.random, alternatives), depth)
	}
	switch kind := s.mainType(); kind {
	case rawjson.KindObject:
		return g.object(s, depth)
	case rawjson.KindArray:
		return g.array(s, depth)
	case rawjson.KindBool:
		return pick(g.random, []rawjson.Value{rawjson.True, rawjson.False})
	case rawjson.KindNumber, TypeInteger:
		return g.number(s, kind)
	case rawjson.KindNull:
		return rawjson.Null
	}
	text := g.text(s)
	g.steps -= len(text) / bytesPerStep
	return rawjson.String(text)
}

func pick[T any](random *rand.Rand, from []T) T {
	if random == nil {
		return from[0]
	}
	return from[random.IntN(len(from))]
}

// mainType returns the first type other than null that a value may have.
func (s Schema) mainType() rawjson.Kind {
	types := s.Types()
	if i := slices.IndexFunc(types, func(k rawjson.Kind) bool { return k != rawjson.KindNull }); i >= 0 {
		return types[i]
	}
	switch {
	case types != nil:
		return rawjson.KindNull
	case s.Keyword("properties").Exists():
		return rawjson.KindObject
	}
	return rawjson.KindString
}

func (g *generator) object(s Schema, depth int) rawjson.Value {
	var fields []rawjson.Member
	for _, p := range s.Properties() {
		if p.Required || g.rich && depth < deepestValue && g.random.IntN(4) > 0 {
			fields = append(fields, rawjson.Field(p.Name, g.value(p.Schema, depth+1)))
		}
	}
	return rawjson.Object(fields...)
}

func (g *generator) array(s Schema, depth int) rawjson.Value {
	var items []rawjson.Value
	for _, slot := range append(s.each("prefixItems"), s.each("items")...) {
		items = append(items, g.value(slot, depth+1))
	}
	usual := 1
	if depth >= deepestValue {
		usual = 0
	} else if g.rich {
		usual += g.random.IntN(3)
	}
	for size := s.size("Items", usual, longestArray); len(items) < size; {
		items = append(items, g.value(s.Items(), depth+1))
	}
	return rawjson.Array(items...)
}

// size moves a usual size to within minItems and maxItems, or their like.
func (s Schema) size(of string, usual, most int) int {
	size := max(int64(usual), s.Keyword("min"+of).Int())
	if limit := s.Keyword("max" + of); limit.Exists() {
		size = min(size, max(limit.Int(), 0))
	}
	return int(min(size, int64(most)))
}

// number stays near 1, since a tool may take it as a count or as seconds.
func (g *generator) number(s Schema, kind rawjson.Kind) rawjson.Value {
	n := 1.0
	if g.rich {
		n += float64(g.random.IntN(3))
	}
	low, high := s.bound("minimum", "exclusiveMinimum", 1), s.bound("maximum", "exclusiveMaximum", -1)
	if low > high { // two open ends, less than 2 apart
		return number((low + high) / 2)
	}
	n = min(max(n, low), high)
	if kind == TypeInteger {
		n = math.Ceil(n)
	}
	if step := s.Keyword("multipleOf").Float(); step > 0 {
		n = math.Ceil(n/step) * step
		if n != math.Trunc(n) {
			n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 15, 64), 64) // 1.2, not 1.2000000000000002
		}
	}
	return number(n)
}

// bound returns one end of a range; inwards is the direction into it.
func (s Schema) bound(closed, open string, inwards float64) float64 {
	if end := s.Keyword(open); end.Kind() == rawjson.KindNumber {
		return end.Float() + inwards
	}
	if end := s.Keyword(closed); end.Kind() == rawjson.KindNumber {
		return end.Float()
	}
	return math.Inf(-int(inwards))
}

func number(n float64) rawjson.Value {
	if math.IsInf(n, 0) || math.IsNaN(n) {
		return rawjson.Int(0)
	}
	return rawjson.MustParse(strconv.FormatFloat(n, 'f', -1, 64))
}

func (g *generator) text(s Schema) string {
	domain := "example.invalid" // a tool that fetches or mails reaches nobody
	if g.random == nil {
		domain = "example.com"
	}
	switch s.Keyword("format").Text() {
	case "date":
		return "2030-01-31"
	case "date-time":
		return "2030-01-31T12:00:00Z"
	case "time":
		return "12:00:00Z"
	case "email":
		return "name@" + domain
	case "uri", "url":
		return "https://" + domain
	case "uuid":
		return "123e4567-e89b-42d3-a456-426614174000"
	}
	pattern, err := syntax.Parse(s.Keyword("pattern").Text(), syntax.Perl)
	if err == nil && pattern.Op != syntax.OpEmptyMatch {
		var text strings.Builder
		g.match(&text, pattern, s.size("Length", 1, longestText))
		return text.String()
	}
	word := pick(g.random, []string{"text", "amber", "birch", "cedar", "delta", "ember", "flint"})
	size := s.size("Length", len(word), longestText)
	return strings.Repeat(word, size/len(word)+1)[:size]
}

// match writes a text that a pattern matches, with open repeats run up to a wanted length.
func (g *generator) match(text *strings.Builder, pattern *syntax.Regexp, wanted int) {
	switch pattern.Op {
	case syntax.OpLiteral:
		text.WriteString(string(pattern.Rune))
	case syntax.OpCharClass:
		text.WriteRune(g.member(pattern.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteByte('a')
	case syntax.OpAlternate:
		g.match(text, pick(g.random, pattern.Sub), wanted)
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range pattern.Sub {
			g.match(text, part, wanted)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		fewest, most := pattern.Min, pattern.Max
		if pattern.Op == syntax.OpPlus {
			fewest = 1
		}
		if pattern.Op != syntax.OpRepeat || most < 0 {
			most = max(fewest, wanted)
		}
		for i := 0; i < most && (i < fewest || text.Len() < wanted) && text.Len() < longestText; i++ {
			before := text.Len()
			g.match(text, pattern.Sub[0], wanted)
			if text.Len() == before {
				break
			}
		}
	default: // anchors, and what may be left out
	}
}

// member picks from a class, given as pairs of ends. It prefers a letter or digit.
func (g *generator) member(class []rune) rune {
	var plain []rune
	for ends := range slices.Chunk(class, 2) {
		for _, r := range "abcdefABCDEF123456789" {
			if ends[0] <= r && r <= ends[1] {
				plain = append(plain, r)
			}
		}
	}
	switch {
	case plain != nil:
		return pick(g.random, plain)
	case len(class) > 0:
		return class[0]
	}
	return 'a' // nothing matches an empty class
}
