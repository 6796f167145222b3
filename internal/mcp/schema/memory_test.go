package schema

import (
	"fmt"
	"strings"
	"testing"
)

// Under these keywords the library keeps an error for each branch of each part that fails.
func TestFailingUnionsAreRefusedBeforeTheyFillMemory(t *testing.T) {
	branches, items, fields := make([]string, 1000), make([]string, 20000), make([]string, 20000)
	for i := range branches {
		branches[i] = fmt.Sprintf(`{"type":"object","required":["kind"],"properties":{"kind":{"const":%d}}}`, i)
	}
	for i := range items {
		items[i] = `{"kind":"none"}`
		fields[i] = fmt.Sprintf(`"n%d":%s`, i, items[i])
	}
	union := `{"anyOf":[` + strings.Join(branches, ",") + `]}`
	array, object := "["+strings.Join(items, ",")+"]", "{"+strings.Join(fields, ",")+"}"
	for _, c := range []struct{ schema, value, want string }{
		{`{"patternProperties":{"^n":` + union + `}}`, object, "breaks"},
		{`{"unevaluatedProperties":` + union + `}`, object, "too costly"},
		{`{"contains":` + union + `}`, array, "too costly"},
	} {
		verdict(c.schema, "0") // compiles it
		var got string
		if bytes := bytesAllocated(func() { got = verdict(c.schema, c.value) }); got != c.want || bytes > 200<<20 {
			t.Errorf("%.30s: got %q after %.0f MiB, want %q", c.schema, got, bytes/(1<<20), c.want)
		} else {
			t.Logf("%.30s: %.0f MiB", c.schema, bytes/(1<<20))
		}
	}
}

func TestLongValuesThatFitAreNotHeldAgainstTheLimit(t *testing.T) {
	const schema = `{"items":{"anyOf":[{"type":"string"},{"type":"null"},{"type":"integer"}]}}`
	if got := verdict(schema, "["+strings.Repeat("1,", maxHeld/2)+"1]"); got != "fits" {
		t.Errorf("got %q", got)
	}
}
