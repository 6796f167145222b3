package suite

import (
	"fmt"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

// comparison finds every place where an answer is not what a test expects.
type comparison struct {
	what  string // starts each message
	line  int
	exact bool // an object may have no fields beside those expected
}

func (c comparison) failure(path, how, expected, actual string) Failure {
	message := strings.TrimSpace(c.what+" "+path) + " " + how
	return Failure{Line: c.line, Message: message, Expected: expected, Actual: actual}
}

// differences compares two values at a jq path. A list must have the same length and order, and an empty object
// matches only itself.
func (c comparison) differences(want, got rawjson.Value, path string) (failures []Failure) {
	differs := func(how string) { failures = append(failures, c.failure(path, how, want.Raw(), got.Raw())) }
	switch {
	case want.IsObject() && got.IsObject() && want.Len() > 0:
		unmatched := map[string]rawjson.Value{}
		for _, m := range got.Members() {
			unmatched[m.Name] = m.Value
		}
		for _, m := range want.Members() {
			if member := unmatched[m.Name]; member.Exists() {
				failures = append(failures, c.differences(m.Value, member, path+jqField(m.Name))...)
			} else {
				differs("has no field " + m.Name)
			}
			delete(unmatched, m.Name)
		}
		for _, m := range got.Members() {
			if c.exact && unmatched[m.Name].Exists() {
				failures = append(failures, c.failure(path, "differs by the field "+m.Name, "", m.Value.Raw()))
			}
		}
	case want.IsArray() && got.IsArray():
		wanted, items := itemsOf(want), itemsOf(got)
		if len(wanted) != len(items) {
			differs(fmt.Sprintf("has %s, not %d", display.Count(len(items), "item"), len(wanted)))
			break
		}
		for i := range wanted {
			failures = append(failures, c.differences(wanted[i], items[i], fmt.Sprintf("%s[%d]", path, i))...)
		}
	case want.IsString() && got.IsString() && strings.Contains(want.Text(), "\n"):
		return c.ofText(want.Text(), got.Text(), path)
	case !want.Equal(got):
		differs("differs")
	}
	return failures
}

// ofText shows the first line that differs, since every line after a missing one would differ too.
func (c comparison) ofText(want, text, path string) []Failure {
	if want == text {
		return nil
	}
	wantLines, lines := strings.Split(want, "\n"), strings.Split(text, "\n")
	for i := range min(len(wantLines), len(lines)) {
		if wantLines[i] != lines[i] && len(wantLines) > 1 && len(lines) > 1 {
			how := fmt.Sprintf("differs at its line %d", i+1)
			return []Failure{c.failure(path, how, showText(wantLines[i]), showText(lines[i]))}
		}
	}
	return []Failure{c.failure(path, "differs", showText(want), showText(text))}
}
