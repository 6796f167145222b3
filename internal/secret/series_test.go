package secret

import (
	"fmt"
	"testing"
)

func TestSeriesForgetsOnlyItsOwnOldValues(t *testing.T) {
	const lasting, shared = "series.refresh/token", "series.given/elsewhere"
	token := func(i int) string { return fmt.Sprintf("series.access/%d.end", i) }
	Add(shared)
	var series Series
	series.Add(shared, "")
	var sizes []int
	for i := range 10 * seriesLength {
		series.Add(token(i), lasting)
		sizes = append(sizes, len(known.spellings))
	}
	last := len(sizes) - 1
	if sizes[last] != sizes[seriesLength] {
		t.Errorf("the set grew from %d spellings to %d", sizes[seriesLength], sizes[last])
	}
	for value, hidden := range map[string]bool{
		lasting: true, shared: true, token(last): true, token(last - seriesLength/2): true, token(0): false,
	} {
		if got := Mask(value); (got == Masked) != hidden {
			t.Errorf("%s shows as %s", value, got)
		}
	}
}
