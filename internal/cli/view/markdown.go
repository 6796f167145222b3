package view

import (
	"fmt"
	"strings"

	"mcpry/internal/display"
)

// MarkdownStart is how each of our Markdown reports starts.
const MarkdownStart = "<!-- mcpry report -->\n"

// maxMarkdown lets a report fit a comment on GitHub, which takes 65,536 characters.
const maxMarkdown = 60_000

var statusLabels = [...]string{CaseNotRun: "Not run", CaseFailed: "Failed", CaseNoted: "Noted", CaseSkipped: "Skipped"}

// Markdown returns the summary and each case that did not pass, worst first. All text but our own is inside code,
// the one place where it cannot become a link, an image, a mention or HTML.
func (r CIReport) Markdown() []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "%s### mcpry %s\n\n%s.\n", MarkdownStart, r.Command, r.Summary)
	leftOut := 0
	for status := range CasePassed {
		for _, group := range r.Groups {
			for _, c := range group.Cases {
				if c.Status != status {
					continue
				}
				if entry := markdownOf(group.Name, c); text.Len()+len(entry) <= maxMarkdown {
					text.WriteString(entry)
				} else {
					leftOut++
				}
			}
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(&text, "\nThere was no room for %d more; `--json` and `--junit` list all.\n", leftOut)
	}
	return []byte(text.String())
}

func markdownOf(group string, c Case) string {
	const longestDetails = 8000
	entry := fmt.Sprintf("\n**%s:** %s in %s\n", statusLabels[c.Status], codeSpan(c.Name), codeSpan(group))
	details := strings.TrimRight(reportText(c.Details), "\n")
	if message := reportLine(c.Message); !strings.Contains(details, message) {
		details = strings.TrimSuffix(message+"\n"+details, "\n")
	}
	if details == "" {
		return entry
	}
	details = display.StartAndEnd(details, longestDetails)
	fence := fenceFor(details, "```")
	return entry + "\n" + fence + "text\n" + details + "\n" + fence + "\n"
}

func codeSpan(text string) string {
	text = reportLine(text)
	fence := fenceFor(text, "`")
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " " // so that it does not run into the fence
	}
	return fence + text + fence
}

// fenceFor lengthens a run of backticks until nothing in text can close it.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence
}
