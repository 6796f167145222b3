package view

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/secret"
)

func reportOf(cases ...Case) CIReport {
	return CIReport{Command: "check", Summary: "1 error", Groups: []CaseGroup{{"server.py", cases}}}
}

func TestMarkdownKeepsAServersTextInsideCode(t *testing.T) {
	got := reportOf(
		Case{Name: "fine", Status: CasePassed},
		Case{Name: "advice", Status: CaseNoted, Message: "@everyone"},
		Case{Name: "`<b>`\n# x", Status: CaseFailed, Message: "bad", Details: "```\n![](x.png)\r\x1b[2J\n"},
	).Markdown()
	want := MarkdownStart + "### mcpry check\n\n1 error.\n\n" +
		"**Failed:** `` `<b>`\\n# x `` in `server.py`\n\n``````text\nbad\n```\n![](x.png)\\r\\x1b[2J\n``````\n\n" +
		"**Noted:** `advice` in `server.py`\n\n```text\n@everyone\n```\n"
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMarkdownKeepsFailuresWhenItIsFull(t *testing.T) {
	notes := slices.Repeat([]Case{{Name: "note", Status: CaseNoted, Details: strings.Repeat("x", 500)}}, 1000)
	got := string(reportOf(append(notes, Case{Name: "last", Status: CaseFailed})...).Markdown())
	if len(got) > 65_536 || !strings.Contains(got, "**Failed:** `last`") || !strings.Contains(got, "no room for 89") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-100:])
	}
}

func TestReportsMaskSecrets(t *testing.T) {
	const token = "report-token-4711"
	secret.Add(token)
	report := reportOf(Case{Name: token, Status: CaseFailed, Message: token, Details: token, File: token})
	report.Groups[0].Name = token
	if both := string(report.JUnit()) + string(report.Markdown()); strings.Contains(both, token) {
		t.Error(both)
	}
}

func TestJUnitCountsANoteAsPassed(t *testing.T) {
	text := reportOf(Case{Status: CaseNoted, Message: "a <b>"}, Case{Status: CaseFailed}, Case{Status: CaseNotRun},
		Case{Status: CaseSkipped}, Case{Status: CasePassed}).JUnit()
	var got junitReport
	if err := xml.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	if got.junitTotals != (junitTotals{"mcpry", 5, 1, 1, 1, "0.000"}) || got.Suites[0].Cases[0].Output != "a <b>" {
		t.Errorf("%s", text)
	}
}
