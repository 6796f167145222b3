package schema

import (
	"iter"
	"slices"

	"mcpry/internal/rawjson"
)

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
			if fails(candidate) {
				sample, shrunk = candidate, true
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
