package schema

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

// Verdict is what a schema says of a sample.
type Verdict int

// The verdicts.
const (
	Valid Verdict = iota
	// Untidy input breaks the schema in a way that servers often overlook: it
	// has an undeclared field, or null for an optional one.
	Untidy
	Invalid
)

// Sample is a generated input.
type Sample struct {
	Value   rawjson.Value
	Verdict Verdict
	Reason  string // why it is not valid
}

// Sampler generates inputs for one schema of an object.
type Sampler struct {
	schema    Schema
	validator *Validator // nil where the schema cannot be compiled
}

// Sampler prepares a whole schema for generating inputs.
func (s Schema) Sampler() Sampler {
	validator, _ := s.Compile()
	return Sampler{s, validator}
}

// Samples returns up to limit distinct inputs, the same for the same seed: the
// plainest, then that one with a single part at or past an edge, then full ones.
func (p Sampler) Samples(seed uint64, limit int) []Sample {
	const attempts, fullOnes = 8, 5
	random := rand.New(rand.NewPCG(seed, 0))
	plainest := p.schema.generate(random, false)
	for i := 0; i < attempts && p.judge(variant{value: plainest}).Verdict != Valid; i++ {
		plainest = p.schema.generate(random, i > 0)
	}
	variants := (&varier{random, 4 * limit}).inside(p.schema, plainest, 0)
	for room := max(limit-1-fullOnes, 0); len(variants) > room; {
		i := random.IntN(len(variants))
		variants = slices.Delete(variants, i, i+1)
	}
	variants = slices.Insert(variants, 0, variant{value: plainest})
	for range fullOnes {
		variants = append(variants, variant{value: p.schema.generate(random, true)})
	}

	var samples []Sample
	seen := map[string]bool{}
	for _, v := range variants {
		judgeable := p.validator != nil || !v.untidy
		if judgeable && v.value.IsObject() && !seen[v.value.Raw()] && len(samples) < limit {
			seen[v.value.Raw()] = true
			samples = append(samples, p.judge(v))
		}
	}
	return samples
}

// judge leaves the verdict to the schema, since a value made to be wrong may be allowed after all.
func (p Sampler) judge(v variant) Sample {
	err := p.schema.findMistake(v.value, "")
	if p.validator != nil {
		violation := p.validator.breach(v.value)
		if violation == nil {
			return Sample{Value: v.value}
		}
		if err == nil {
			err = violation
		}
	}
	switch {
	case err == nil:
		return Sample{Value: v.value}
	case v.untidy:
		return Sample{v.value, Untidy, err.Error()}
	}
	return Sample{v.value, Invalid, err.Error()}
}

// variant is a value with one part changed.
type variant struct {
	value  rawjson.Value
	untidy bool
}

type varier struct {
	random *rand.Rand
	room   int
}

// inside varies the fields of an object, or the first item of an array.
func (w *varier) inside(s Schema, value rawjson.Value, depth int) (variants []variant) {
	if items := slices.Collect(value.Items()); len(items) > 0 {
		for _, v := range w.at(s.Items(), items[0], depth+1) {
			items[0] = v.value
			variants = append(variants, variant{rawjson.Array(items...), v.untidy})
		}
	}
	if !value.IsObject() {
		return variants
	}
	for _, p := range s.Properties() {
		if w.room <= 0 {
			break
		}
		field := value.Get(p.Name)
		if p.Required {
			variants = append(variants, variant{value: value.With(p.Name, rawjson.Value{})})
		} else {
			field = p.generate(w.random, false)
			variants = append(variants, variant{value: value.With(p.Name, field)})
		}
		for _, v := range w.at(p.Schema, field, depth+1) {
			untidy := v.untidy || !p.Required && !v.value.IsSet()
			variants = append(variants, variant{value.With(p.Name, v.value), untidy})
		}
	}
	return append(variants, variant{value.With("mcpry_undeclared", rawjson.True), true})
}

// at varies one value: to its edges, past them, to another type, and inside.
func (w *varier) at(s Schema, value rawjson.Value, depth int) (variants []variant) {
	if depth > deepestValue {
		return nil
	}
	// No lenient parser takes these for the right type, as it would "1" for 1.
	otherType := rawjson.String("amber")
	if value.IsString() {
		otherType = rawjson.Object(rawjson.Field("amber", rawjson.Int(1)))
	}
	for _, edge := range append(s.edges(value), otherType, rawjson.Null) {
		variants = append(variants, variant{value: edge})
	}
	w.room -= len(variants)
	return append(variants, w.inside(s, value, depth)...)
}

// edges returns values of the same type as value, on and just past the schema's limits.
func (s Schema) edges(value rawjson.Value) (edges []rawjson.Value) {
	const choicesTried, long = 8, 1000
	if choices := s.Choices(); choices != nil {
		for _, choice := range choices[:min(len(choices), choicesTried)] {
			edges = append(edges, choice.Value)
		}
		return append(edges, rawjson.String("no such choice"))
	}
	switch value.Kind() {
	case rawjson.KindBool:
		edges = append(edges, rawjson.True, rawjson.False)
	case rawjson.KindNumber:
		usual := []float64{0, -1, 0.5}
		for _, n := range s.around(usual, "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum") {
			edges = append(edges, number(n))
		}
	case rawjson.KindString:
		edges = append(edges, rawjson.String("é世界🙂"), rawjson.String(`a "b" \ c`))
		for _, n := range s.around([]float64{0, long}, "minLength", "maxLength") {
			if 0 <= n && n <= longestText {
				edges = append(edges, rawjson.String(strings.Repeat("a", int(n))))
			}
		}
	case rawjson.KindArray:
		first := slices.Collect(value.Items())[:min(1, value.Len())]
		for _, n := range s.around([]float64{0, 2}, "minItems", "maxItems") {
			if 0 <= n && n <= longestArray {
				edges = append(edges, rawjson.Array(slices.Repeat(first, int(n))...))
			}
		}
	default:
	}
	return edges
}

// around adds each stated limit, and its neighbour on the far side, to some usual numbers.
func (s Schema) around(usual []float64, limits ...string) []float64 {
	for _, keyword := range limits {
		if limit := s.Keyword(keyword); limit.Kind() == rawjson.KindNumber {
			outwards := 1.0
			if strings.Contains(strings.ToLower(keyword), "min") {
				outwards = -1
			}
			usual = append(usual, limit.Float(), limit.Float()+outwards)
		}
	}
	return usual
}

// Shrink returns the smallest sample that it finds for which fails still
// holds, within a number of tries. A valid sample stays valid. Any other has
// just one part wrong already, and is returned as it is.
func (p Sampler) Shrink(sample Sample, tries int, fails func(Sample) bool) Sample {
	for shrunk := sample.Verdict == Valid; shrunk; {
		shrunk = false
		for value := range smaller(sample.Value) {
			candidate := p.judge(variant{value: value})
			if candidate.Verdict != Valid {
				continue
			}
			tries--
			if tries < 0 {
				return sample
			}
			shrunk = fails(candidate)
			if shrunk {
				sample = candidate
				break
			}
		}
	}
	return sample
}

// smaller yields values with one part of v left out or cut down, the largest cuts first.
func smaller(v rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if text := []rune(v.Text()); v.IsString() && len(text) > 1 {
			half := len(text) / 2
			if yield(rawjson.String(string(text[:half]))) {
				yield(rawjson.String(string(text[half:])))
			}
			return
		}
		members := v.Members()
		for item := range v.Items() {
			members = append(members, rawjson.Member{Value: item})
		}
		for i := range members {
			if !yield(replaced(v, members, i, rawjson.Value{})) {
				return
			}
		}
		for i, m := range members {
			for part := range smaller(m.Value) {
				if !yield(replaced(v, members, i, part)) {
					return
				}
			}
		}
	}
}

// replaced returns an object or array with its ith member changed, or left out if part is absent.
func replaced(v rawjson.Value, members []rawjson.Member, i int, part rawjson.Value) rawjson.Value {
	if v.IsObject() {
		return v.With(members[i].Name, part)
	}
	items := slices.Collect(v.Items())
	items[i] = part
	return rawjson.Array(items...)
}
